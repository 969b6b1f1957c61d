/* Tables from pieces. */
#include "runtime/query/ops/pieces.h"

#include "runtime/query/ops/combine.h"

static void destroy(void *block) {
    tl_pieces *pieces = block;
    tl_unref(pieces->rows);
    tl_unref(pieces->ts);
    tl_unref(pieces->dur);
}

tl_pieces *tl_pieces_new(tl_ctx *ctx, uint64_t most) {
    if (!tl_ctx_ok(ctx) || !tl_check_rows(ctx, most)) return NULL;
    TL_AUTO tl_pieces *pieces = tl_new(ctx, sizeof *pieces, destroy);
    if (!pieces || !(pieces->rows = tl_array(ctx, most, sizeof *pieces->rows)) ||
        !(pieces->ts = tl_array(ctx, most, sizeof *pieces->ts)) ||
        !(pieces->dur = tl_array(ctx, most, sizeof *pieces->dur)))
        return NULL;
    return tl_ref(pieces);
}

static bool put_times(tl_ctx *ctx, tl_table *result, const char *name, const char *unit,
                      tl_cell *cells) {
    return tl_table_put(ctx, result, name,
                        tl_column_of_cells(ctx, tl_kind_of(TL_INT, unit), cells, result->len));
}

bool tl_pieces_put(tl_ctx *ctx, const tl_pieces *pieces, tl_table *result) {
    return put_times(ctx, result, "ts", "ts", pieces->ts) &&
           put_times(ctx, result, "dur", "ns", pieces->dur);
}

tl_table *tl_pieces_table(tl_ctx *ctx, tl_pieces *pieces, tl_table *table) {
    TL_AUTO tl_table *result =
        tl_ctx_ok(ctx) ? tl_combine_left(ctx, table, pieces->rows, pieces->len) : NULL;
    const tl_column *dur = tl_table_column(table, "dur");
    if (!result) return NULL;
    if (!dur) return put_times(ctx, result, "ts", "ts", pieces->ts) ? tl_ref(result) : NULL;
    for (size_t i = 0; i < pieces->len; i++)
        if (!pieces->dur[i] && tl_column_get(dur, pieces->rows[i]) == TL_NIL)
            pieces->dur[i] = TL_NIL;
    return tl_pieces_put(ctx, pieces, result) ? tl_ref(result) : NULL;
}
