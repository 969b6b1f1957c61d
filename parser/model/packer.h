/* Building a packed column, one cell at a time, when its length is not known beforehand. */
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

/* No cell may be added afterwards. */
tl_column *tl_packer_finish(tl_ctx *ctx, tl_packer *packer, tl_kind kind);

#endif
