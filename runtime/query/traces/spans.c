/* Rows are nearly in the order of their starts, so neighbours cover a short span of time. A long
 * row, such as a sleep, puts its neighbours into every window that it crosses; hence small groups.
 */
#include "runtime/query/traces/spans.h"

#include "runtime/query/core/convert.h"
#include "runtime/query/ops/timeline.h"

enum { GROUP_ROWS = 32 };
_Static_assert(TL_BLOCK % GROUP_ROWS == 0, "a group lies in one block");

typedef struct {
    int64_t first, last;
} span;

typedef struct {
    tl_column *ts; /* of the table that it was made for */
    size_t len;
    span groups[];
} tl_spans;

static void destroy(void *block) { tl_unref(((tl_spans *)block)->ts); }

/* A row that has no place in time, or no valid end, is near every window, which then judges it. */
static span span_of(const tl_cell *ts, const tl_cell *dur, size_t count) {
    span all = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < count; i++) {
        int64_t length = dur[i] == TL_NIL ? 0 : dur[i], end;
        if (ts[i] == TL_NIL || length < 0 || __builtin_add_overflow(ts[i], length, &end))
            return (span){INT64_MIN, INT64_MAX};
        all.first = TL_MIN(all.first, ts[i]);
        all.last = TL_MAX(all.last, end);
    }
    return all;
}

static tl_spans *make_spans(tl_ctx *ctx, const tl_table *table) {
    size_t len = (table->len + GROUP_ROWS - 1) / GROUP_ROWS;
    TL_AUTO tl_column *ts = tl_query_integers(ctx, table, "ts");
    TL_AUTO tl_column *dur = tl_timeline_durations(ctx, table);
    TL_AUTO tl_spans *spans = tl_new(ctx, sizeof *spans + len * sizeof(span), destroy);
    if (!ts || !dur || !spans) return NULL;
    spans->ts = tl_ref(tl_table_column(table, "ts"));
    tl_cell times[TL_BLOCK], durs[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, table->len) {
        tl_column_read(ts, at, count, times);
        tl_column_read(dur, at, count, durs);
        for (size_t i = 0; i < count; i += GROUP_ROWS)
            spans->groups[spans->len++] =
                span_of(times + i, durs + i, TL_MIN(count - i, GROUP_ROWS));
    }
    return tl_ctx_ok(ctx) ? tl_ref(spans) : NULL;
}

/* Borrowed. Like the table, it is the trace's, and not charged to the script. */
static const tl_spans *spans_of(tl_ctx *ctx, const tl_table *table, tl_table_id id) {
    void **kept = &table->trace->window_indexes[id->index];
    const tl_spans *known = *kept;
    if (known && known->ts == tl_table_column(table, "ts")) return known;
    tl_ctx uncounted = {.cancel = ctx->cancel};
    tl_unref(*kept);
    *kept = make_spans(&uncounted, table);
    tl_ctx_adopt(ctx, &uncounted);
    return *kept;
}

static bool touches(span group, int64_t from, int64_t to) {
    return group.first <= to && group.last >= from;
}

tl_table *tl_rows_near(tl_ctx *ctx, tl_table *table, tl_table_id id, int64_t from, int64_t to) {
    const tl_spans *spans = spans_of(ctx, table, id);
    if (!spans) return NULL;
    size_t near = 0;
    for (size_t group = 0; group < spans->len; group++)
        near += touches(spans->groups[group], from, to);
    if (near > spans->len / 2) return tl_ref(table); /* a list of them would save nothing */

    TL_AUTO int32_t *rows = tl_array(ctx, near * GROUP_ROWS, sizeof *rows);
    if (!rows) return NULL;
    size_t len = 0;
    for (size_t group = 0; group < spans->len; group++) {
        if (!touches(spans->groups[group], from, to)) continue;
        size_t end = TL_MIN((group + 1) * GROUP_ROWS, table->len);
        for (size_t row = group * GROUP_ROWS; row < end; row++) rows[len++] = (int32_t)row;
    }
    return tl_query_take(ctx, table, rows, len);
}
