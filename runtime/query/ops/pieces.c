/* Tables from pieces. */
#include "runtime/query/ops/pieces.h"

#include "runtime/query/expr/expr.h"
#include "runtime/query/ops/combine.h"

static void destroy(void *block) {
    tl_pieces *pieces = block;
    tl_unref(pieces->rows.at);
    tl_unref(pieces->matches.at);
    tl_unref(pieces->ts);
    tl_unref(pieces->dur);
}

tl_pieces *tl_pieces_new(tl_ctx *ctx, const tl_table *table, uint64_t expected) {
    if (!tl_ctx_ok(ctx) || !tl_check_rows(ctx, expected)) return NULL;
    TL_AUTO tl_pieces *pieces = tl_new(ctx, sizeof *pieces, destroy);
    if (!pieces || !(pieces->rows.at = tl_array(ctx, expected, sizeof *pieces->rows.at)) ||
        !(pieces->ts = tl_packer_new(ctx)) || !(pieces->dur = tl_packer_new(ctx)))
        return NULL;
    pieces->rows.cap = expected;
    pieces->own_dur = table ? tl_table_column(table, "dur") : NULL;
    return tl_ref(pieces);
}

void tl_pieces_flush(tl_ctx *ctx, tl_pieces *pieces) {
    const size_t at = pieces->rows.len, count = pieces->pending.len, size = count * sizeof(int32_t);
    pieces->pending.len = 0;
    if (!count || !TL_RESERVE(ctx, &pieces->rows, at + count)) return;
    if (pieces->has_matches) {
        if (!TL_RESERVE(ctx, &pieces->matches, pieces->rows.cap)) return;
        memcpy(pieces->matches.at + at, pieces->pending.matches, size);
        pieces->matches.len += count;
    }
    memcpy(pieces->rows.at + at, pieces->pending.rows, size);
    pieces->rows.len += count;
    tl_packer_append(ctx, pieces->ts, pieces->pending.ts, count);
    tl_packer_append(ctx, pieces->dur, pieces->pending.dur, count);
}

void tl_pieces_add_whole(tl_ctx *ctx, tl_pieces *pieces, size_t first, size_t count,
                         const tl_cell *ts, const tl_cell *dur) {
    tl_pieces_flush(ctx, pieces);
    if (!TL_RESERVE(ctx, &pieces->rows, pieces->rows.len + count)) return;
    tl_expr_rows_from(first, count, pieces->rows.at + pieces->rows.len);
    pieces->rows.len += count;
    tl_packer_append(ctx, pieces->ts, ts, count);
    tl_packer_append(ctx, pieces->dur, dur, count);
}

tl_table *tl_pieces_rows(tl_ctx *ctx, tl_pieces *pieces, tl_table *table) {
    tl_pieces_flush(ctx, pieces);
    if (!tl_ctx_ok(ctx) || !tl_check_rows(ctx, pieces->rows.len)) return NULL;
    return tl_combine_left(ctx, table, pieces->rows.at, pieces->rows.len);
}

static bool put_times(tl_ctx *ctx, tl_table *result, const char *name, const char *unit,
                      tl_packer *cells) {
    return tl_table_put(ctx, result, name, tl_packer_finish(ctx, cells, tl_kind_of(TL_INT, unit)));
}

bool tl_pieces_put(tl_ctx *ctx, const tl_pieces *pieces, tl_table *result) {
    return put_times(ctx, result, "ts", "ts", pieces->ts) &&
           put_times(ctx, result, "dur", "ns", pieces->dur);
}

tl_table *tl_pieces_table(tl_ctx *ctx, tl_pieces *pieces, tl_table *table) {
    TL_AUTO tl_table *result = tl_pieces_rows(ctx, pieces, table);
    if (!result) return NULL;
    bool ok = tl_table_column(table, "dur") ? tl_pieces_put(ctx, pieces, result)
                                            : put_times(ctx, result, "ts", "ts", pieces->ts);
    return ok ? tl_ref(result) : NULL;
}
