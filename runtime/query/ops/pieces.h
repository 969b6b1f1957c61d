/* Stretches of time cut from the rows of a table, and the table that they make. */
#ifndef TL_QUERY_PIECES_H
#define TL_QUERY_PIECES_H

#include "parser/model/packer.h"
#include "runtime/query/ops/timeline.h"

/* Reference-counted. */
typedef struct {
    TL_VEC(int32_t) rows;
    TL_VEC(int32_t) matches; /* only with `has_matches`, which the maker may set */
    bool has_matches;
    tl_packer *ts, *dur;
    const tl_column *own_dur; /* borrowed, or NULL; a row that has no dur there gives none */

    struct {
        size_t len;
        int32_t rows[TL_BLOCK], matches[TL_BLOCK];
        tl_cell ts[TL_BLOCK], dur[TL_BLOCK];
    } pending; /* which are not yet in the above */
} tl_pieces;

/* There is room for `expected` pieces, and more is made as they come. `table` is what they are cut
 * from, or NULL if even a row without a dur is to give pieces with one. */
tl_pieces *tl_pieces_new(tl_ctx *ctx, const tl_table *table, uint64_t expected);

/* A failure stands in the context, as it does for the next three. */
void tl_pieces_flush(tl_ctx *ctx, tl_pieces *pieces);

static inline void tl_pieces_add_cells(tl_ctx *ctx, tl_pieces *pieces, int32_t row, int32_t match,
                                       tl_cell ts, tl_cell dur) {
    const size_t at = pieces->pending.len++;
    pieces->pending.rows[at] = row;
    pieces->pending.matches[at] = match;
    pieces->pending.ts[at] = ts;
    pieces->pending.dur[at] = dur;
    if (TL_UNLIKELY(at + 1 == TL_BLOCK)) tl_pieces_flush(ctx, pieces);
}

/* `match` is a row of another table, or TL_NIL32. */
TL_INLINE void tl_pieces_add(tl_ctx *ctx, tl_pieces *pieces, int32_t row, int32_t match,
                             int64_t from, int64_t to) {
    if (TL_UNLIKELY(from == TL_NIL)) tl_fail(ctx, TL_MISUSE, "integer overflow in a ts");
    tl_cell dur = tl_timeline_distance(ctx, from, to);
    if (!dur && pieces->own_dur && tl_column_get(pieces->own_dur, row) == TL_NIL) dur = TL_NIL;
    tl_pieces_add_cells(ctx, pieces, row, match, from, dur);
}

/* Adds `count` rows from `first`, each as one piece. */
void tl_pieces_add_whole(tl_ctx *ctx, tl_pieces *pieces, size_t first, size_t count,
                         const tl_cell *ts, const tl_cell *dur);

/* The row of `table` for each piece, to which the caller may add. No piece may be added later. */
tl_table *tl_pieces_rows(tl_ctx *ctx, tl_pieces *pieces, tl_table *table);

/* Puts the pieces' ts and dur into a table of as many rows, after tl_pieces_rows. */
bool tl_pieces_put(tl_ctx *ctx, const tl_pieces *pieces, tl_table *result);

/* The pieces' rows of `table`, with their new times, to which the caller may add. */
tl_table *tl_pieces_table(tl_ctx *ctx, tl_pieces *pieces, tl_table *table);

#endif
