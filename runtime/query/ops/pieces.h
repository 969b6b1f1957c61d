/* Stretches of time cut from the rows of a table, and the table that they make. */
#ifndef TL_QUERY_PIECES_H
#define TL_QUERY_PIECES_H

#include "runtime/query/ops/timeline.h"

/* Reference-counted. The arrays are blocks, with room for what tl_pieces_new was asked for. */
typedef struct {
    size_t len;
    int32_t *rows;
    tl_cell *ts, *dur;
} tl_pieces;

tl_pieces *tl_pieces_new(tl_ctx *ctx, uint64_t most);

static inline void tl_pieces_set(tl_ctx *ctx, tl_pieces *pieces, size_t at, int32_t row,
                                 int64_t from, int64_t to) {
    if (TL_UNLIKELY(from == TL_NIL)) tl_fail(ctx, TL_MISUSE, "integer overflow in a ts");
    pieces->rows[at] = row;
    pieces->ts[at] = from;
    pieces->dur[at] = tl_timeline_distance(ctx, from, to);
}

static inline void tl_pieces_add(tl_ctx *ctx, tl_pieces *pieces, int32_t row, int64_t from,
                                 int64_t to) {
    tl_pieces_set(ctx, pieces, pieces->len++, row, from, to);
}

/* Puts the pieces' ts and dur into a table of as many rows. */
bool tl_pieces_put(tl_ctx *ctx, const tl_pieces *pieces, tl_table *result);

/* The pieces' rows of `table`, with their new times, to which the caller may add. A row that had no
 * dur gets none. */
tl_table *tl_pieces_table(tl_ctx *ctx, tl_pieces *pieces, tl_table *table);

#endif
