/* The table is cut into stretches of rows, and each lists the latest reading of every key before
 * it. A stretch has at least as many rows as there are keys, so the lists take no more than a
 * column. */
#include "runtime/query/traces/readings.h"

#include "runtime/query/core/groups.h"

typedef struct {
    int64_t earliest;      /* of its own rows and all later ones */
    int64_t latest_before; /* of all earlier rows */
    size_t first_listed, listed_len;
} stretch;

typedef struct {
    tl_column *ts; /* of the table that it was made for */
    size_t stretch_rows;
    TL_VEC(stretch) stretches;
    TL_VEC(int32_t) listed; /* each stretch's rows, in their order */
} reading_index;

static void destroy(void *block) {
    reading_index *index = block;
    tl_unref(index->ts);
    tl_unref(index->stretches.at);
    tl_unref(index->listed.at);
}

/* A key's latest reading so far. Of two at one time that is the second. */
typedef struct {
    int64_t ts;
    int32_t row;
} latest_reading;

/* Adds the stretch that starts at `first`. Its list is what still stands of the one before. */
static bool add_stretch(tl_ctx *ctx, reading_index *index, const tl_groups *keys,
                        const latest_reading *latest, size_t first, int64_t latest_ts) {
    if (!TL_RESERVE(ctx, &index->listed, index->listed.len + keys->count)) return false;
    int32_t *listed = index->listed.at;
    const size_t start = index->listed.len;
    if (first) {
        for (size_t i = index->stretches.at[index->stretches.len - 1].first_listed; i < start; i++)
            if (latest[keys->of_row[listed[i]]].row == listed[i])
                listed[index->listed.len++] = listed[i];
        for (int32_t row = (int32_t)(first - index->stretch_rows); (size_t)row < first; row++)
            if (latest[keys->of_row[row]].row == row) listed[index->listed.len++] = row;
    }
    return TL_PUSH(ctx, &index->stretches,
                   (stretch){INT64_MAX, latest_ts, start, index->listed.len - start});
}

static reading_index *make_index(tl_ctx *ctx, const tl_table *table, tl_names names) {
    TL_AUTO tl_groups *keys = tl_groups_of(ctx, table, names);
    TL_AUTO latest_reading *latest = keys ? tl_array(ctx, keys->count, sizeof *latest) : NULL;
    TL_AUTO reading_index *index = latest ? tl_new(ctx, sizeof *index, destroy) : NULL;
    if (!index) return NULL;
    for (size_t key = 0; key < keys->count; key++) latest[key] = (latest_reading){INT64_MIN, -1};
    index->ts = tl_ref(tl_table_column(table, "ts"));
    index->stretch_rows = (keys->count / TL_BLOCK + 1) * TL_BLOCK;

    int64_t latest_ts = INT64_MIN;
    tl_cell ts[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, table->len) {
        if (at % index->stretch_rows == 0 && !add_stretch(ctx, index, keys, latest, at, latest_ts))
            return NULL;
        stretch *own = &index->stretches.at[index->stretches.len - 1];
        tl_column_read(index->ts, at, count, ts);
        for (size_t i = 0; i < count; i++) {
            latest_reading *of_key = &latest[keys->of_row[at + i]];
            if (ts[i] >= of_key->ts) *of_key = (latest_reading){ts[i], (int32_t)(at + i)};
            own->earliest = TL_MIN(own->earliest, ts[i]);
            latest_ts = TL_MAX(latest_ts, ts[i]);
        }
    }
    stretch *all = index->stretches.at;
    for (size_t i = index->stretches.len; i > 1; i--)
        all[i - 2].earliest = TL_MIN(all[i - 2].earliest, all[i - 1].earliest);
    return tl_ctx_ok(ctx) ? tl_ref(index) : NULL;
}

/* Borrowed. Like the table, it is the trace's, and not charged to the script. */
static const reading_index *index_of(tl_ctx *ctx, const tl_table *table, tl_table_id id,
                                     tl_names keys) {
    void **kept = &table->trace->window_indexes[id->index];
    const reading_index *known = *kept;
    if (known && known->ts == tl_table_column(table, "ts")) return known;
    tl_ctx uncounted = {.cancel = ctx->cancel};
    tl_unref(*kept);
    *kept = make_index(&uncounted, table, keys);
    tl_ctx_adopt(ctx, &uncounted);
    return *kept;
}

tl_table *tl_readings_near(tl_ctx *ctx, tl_table *table, tl_table_id id, tl_names keys,
                           int64_t from, int64_t to) {
    if (table->len <= TL_BLOCK) return tl_ref(table);
    const reading_index *index = index_of(ctx, table, id, keys);
    if (!index) return NULL;
    const stretch *all = index->stretches.at;
    size_t first = 0, count = index->stretches.len;
    while (first + 1 < count && all[first + 1].latest_before < from) first++;
    size_t end = first + 1;
    while (end < count && all[end].earliest <= to) end++;
    if (end - first > count / 2) return tl_ref(table); /* a list of them would save nothing */

    size_t len = all[first].listed_len, first_row = first * index->stretch_rows;
    size_t end_row = TL_MIN(end * index->stretch_rows, table->len);
    TL_AUTO int32_t *rows = tl_array(ctx, len + end_row - first_row, sizeof *rows);
    if (!rows) return NULL;
    memcpy(rows, index->listed.at + all[first].first_listed, len * sizeof *rows);
    for (size_t row = first_row; row < end_row; row++) rows[len++] = (int32_t)row;
    return tl_query_take(ctx, table, rows, len);
}
