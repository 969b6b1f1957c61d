/* Packing a column's cells as each chunk fills. */
#include "parser/model/packer.h"

static void destroy(void *block) {
    tl_packer *packer = block;
    tl_unref(packer->chunks.at);
    tl_arena_free(&packer->store.arena);
}

tl_packer *tl_packer_new(tl_ctx *ctx) { return tl_new(ctx, sizeof(tl_packer), destroy); }

void tl_packer_flush(tl_ctx *ctx, tl_packer *packer) {
    size_t chunk = (packer->len - 1) / TL_CHUNK_ROWS;
    if (TL_EXTEND(ctx, &packer->chunks, chunk + 1))
        tl_chunk_pack(ctx, &packer->store, &packer->chunks.at[chunk], packer->pending);
}

tl_column *tl_packer_finish(tl_ctx *ctx, tl_packer *packer, tl_kind kind) {
    size_t filled = packer->len % TL_CHUNK_ROWS;
    if (filled) {
        for (size_t i = filled; i < TL_CHUNK_ROWS; i++) packer->pending[i] = packer->pending[0];
        tl_packer_flush(ctx, packer);
    }
    if (ctx->status != TL_OK) return NULL;
    return tl_column_of_chunks(ctx, kind, packer->len, packer, packer->chunks.at);
}
