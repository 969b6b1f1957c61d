/* The small table's time is cut into equal cells. A running count of the cells that it touches
 * then tells in one subtraction whether a row touches any. */
#include "runtime/query/ops/nearby.h"

#include "runtime/query/core/convert.h"
#include "runtime/query/ops/timeline.h"

enum { CELL_BITS = 14, CELLS = 1 << CELL_BITS, LEAST_ROWS = 4 * CELLS, LEAST_RATIO = 8 };

typedef struct {
    int64_t first, last;
    int shift;
    int32_t touched_before[CELLS + 1];
} grid;

static size_t cell_of(const grid *g, int64_t ts) {
    return ((uint64_t)TL_MIN(TL_MAX(ts, g->first), g->last) - (uint64_t)g->first) >> g->shift;
}

static void fill(grid *g, const tl_timeline *spans) {
    int32_t count = spans->starts[1], *counts = g->touched_before;
    g->first = spans->ts[0];
    g->last = spans->end[0];
    for (int32_t i = 0; i < count; i++) g->last = TL_MAX(g->last, spans->end[i]);
    while (((uint64_t)g->last - (uint64_t)g->first) >> g->shift >= CELLS) g->shift++;
    for (int32_t i = 0; i < count; i++) {
        counts[cell_of(g, spans->ts[i])]++;
        counts[cell_of(g, spans->end[i]) + 1]--;
    }
    int32_t covering = 0, touched = 0;
    for (size_t cell = 0; cell <= CELLS; cell++) {
        covering += counts[cell];
        counts[cell] = touched;
        touched += covering > 0;
    }
}

static bool touches(const grid *g, int64_t ts, int64_t end) {
    if (end < g->first || ts > g->last) return false;
    return g->touched_before[cell_of(g, end) + 1] > g->touched_before[cell_of(g, ts)];
}

/* Lists the rows that touch the grid. False if one has no valid end. */
static bool list_rows(tl_ctx *ctx, const grid *g, const tl_column *ts, const tl_column *dur,
                      int32_t *rows, size_t *len) {
    tl_cell times[TL_BLOCK], durs[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, ts->len) {
        tl_column_read(ts, at, count, times);
        tl_column_read(dur, at, count, durs);
        for (size_t i = 0; i < count; i++) {
            int64_t length = durs[i] == TL_NIL ? 0 : durs[i], end;
            if (times[i] == TL_NIL) continue;
            if (length < 0 || __builtin_add_overflow(times[i], length, &end)) return false;
            if (touches(g, times[i], end)) rows[(*len)++] = (int32_t)(at + i);
        }
    }
    return tl_ctx_ok(ctx);
}

tl_table *tl_rows_nearby(tl_ctx *ctx, tl_table *table, const tl_table *other) {
    if (table->len < LEAST_ROWS || table->len / LEAST_RATIO < other->len) return tl_ref(table);
    TL_AUTO tl_timeline *spans = tl_timeline_by(ctx, other, (tl_names){0}, TL_INTERVALS);
    TL_AUTO tl_column *ts = spans ? tl_query_integers(ctx, table, "ts") : NULL;
    TL_AUTO tl_column *dur = ts ? tl_timeline_durations(ctx, table) : NULL;
    TL_AUTO grid *g = dur ? tl_zeros(ctx, 1, sizeof *g) : NULL;
    TL_AUTO int32_t *rows = g ? tl_array(ctx, table->len, sizeof *rows) : NULL;
    if (!rows) return NULL;
    if (!spans->starts[1]) return tl_query_head(ctx, table, 0, (tl_names){0});
    fill(g, spans);
    size_t len = 0;
    if (!list_rows(ctx, g, ts, dur, rows, &len) || len > table->len / 2)
        return tl_ctx_ok(ctx) ? tl_ref(table) : NULL;
    int32_t *fitted = tl_resize(ctx, rows, len, sizeof *rows);
    if (!fitted) return NULL;
    rows = fitted;
    return tl_query_take(ctx, table, rows, len);
}
