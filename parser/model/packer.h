/* Building a packed column, a cell or a block at a time. It takes a fraction of the memory of
 * whole cells, and its length need not be known beforehand. */
#ifndef TL_MODEL_PACKER_H
#define TL_MODEL_PACKER_H

#include "parser/model/column.h"

typedef struct {
    size_t len;
    TL_VEC(tl_chunk) chunks;
    tl_chunk_store store;
    tl_cell pending[TL_CHUNK_ROWS]; /* the cells after the last whole chunk */
} tl_packer;

/* Reference-counted. */
tl_packer *tl_packer_new(tl_ctx *ctx);

void tl_packer_flush(tl_ctx *ctx, tl_packer *packer);

/* A failure stands in the context. */
static inline void tl_packer_add(tl_ctx *ctx, tl_packer *packer, tl_cell cell) {
    packer->pending[packer->len++ % TL_CHUNK_ROWS] = cell;
    if (TL_UNLIKELY(packer->len % TL_CHUNK_ROWS == 0)) tl_packer_flush(ctx, packer);
}

void tl_packer_append(tl_ctx *ctx, tl_packer *packer, const tl_cell *cells, size_t count);

/* No cell may be added afterwards. */
tl_column *tl_packer_finish(tl_ctx *ctx, tl_packer *packer, tl_kind kind);

#endif
