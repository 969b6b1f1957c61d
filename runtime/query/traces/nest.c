/* Nesting slices by their times. Two that overlap in part are siblings. */
#include "runtime/query/traces/added.h"

#include "runtime/query/ops/timeline.h"

tl_column *tl_column_count_from(tl_ctx *ctx, int64_t first, size_t len) {
    TL_AUTO tl_cell *cells = tl_array(ctx, len, sizeof *cells);
    if (!cells) return NULL;
    for (size_t i = 0; i < len; i++) cells[i] = first + (int64_t)i;
    return tl_column_of_cells(ctx, tl_kind_of(TL_INT, "id"), cells, len);
}

static bool put(tl_ctx *ctx, tl_table *slices, const char *name, tl_cell *cells) {
    const tl_kind kind = tl_table_column(slices, name)->kind;
    return tl_table_put(ctx, slices, name, tl_column_of_cells(ctx, kind, cells, slices->len));
}

bool tl_nest_slices(tl_ctx *ctx, tl_table *slices, const tl_groups *tracks, int64_t first_id) {
    const size_t len = slices->len;
    TL_AUTO tl_cell *ts = tl_column_cells(ctx, tl_table_column(slices, "ts"));
    TL_AUTO tl_cell *dur = tl_column_cells(ctx, tl_table_column(slices, "dur"));
    TL_AUTO tl_cell *self_dur = tl_column_cells(ctx, tl_table_column(slices, "dur"));
    /* How far each slice's children reach, so that time which two of them share counts once. */
    TL_AUTO tl_cell *covered = tl_column_cells(ctx, tl_table_column(slices, "ts"));
    TL_AUTO tl_cell *depth = tl_zeros(ctx, len, sizeof *depth);
    TL_AUTO tl_cell *parent = tl_nil_cells(ctx, len); /* a row at first, and then an id */
    TL_AUTO tl_cell *latest = tl_nil_cells(ctx, tracks->count);
    if (!tl_ctx_ok(ctx)) return false;

    for (size_t row = 0; row < len; row++) {
        const int64_t end = ts[row] + dur[row];
        tl_cell outer = latest[tracks->of_row[row]];
        while (outer != TL_NIL) {
            int64_t outer_end = ts[outer] + dur[outer];
            if (ts[row] < outer_end && end <= outer_end) break;
            outer = parent[outer];
        }
        latest[tracks->of_row[row]] = (tl_cell)row;
        if (outer == TL_NIL) continue;
        parent[row] = outer;
        depth[row] = depth[outer] + 1;
        if (end <= covered[outer]) continue;
        self_dur[outer] -= end - TL_MAX(ts[row], covered[outer]);
        covered[outer] = end;
    }
    for (size_t row = 0; row < len; row++)
        if (parent[row] != TL_NIL) parent[row] += first_id;

    return tl_table_put(ctx, slices, "id", tl_column_count_from(ctx, first_id, len)) &&
           put(ctx, slices, "depth", depth) && put(ctx, slices, "parent_id", parent) &&
           put(ctx, slices, "self_dur", self_dur);
}
