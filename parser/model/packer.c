/* Packing a column's cells as each chunk fills. */
#include "parser/model/packer.h"

static void destroy(void *block) {
    tl_packer *packer = block;
    tl_unref(packer->chunks.at);
    tl_arena_free(&packer->store.arena);
}

tl_packer *tl_packer_new(tl_ctx *ctx) { return tl_new(ctx, sizeof(tl_packer), destroy); }

/* The cells become the chunk that the packer's length ends in. */
static void pack(tl_ctx *ctx, tl_packer *packer, const tl_cell *cells) {
    size_t chunk = (packer->len - 1) / TL_CHUNK_ROWS;
    if (TL_EXTEND(ctx, &packer->chunks, chunk + 1))
        tl_chunk_pack(ctx, &packer->store, &packer->chunks.at[chunk], cells);
}

void tl_packer_flush(tl_ctx *ctx, tl_packer *packer) { pack(ctx, packer, packer->pending); }

void tl_packer_append(tl_ctx *ctx, tl_packer *packer, const tl_cell *cells, size_t count) {
    while (count) {
        size_t filled = packer->len % TL_CHUNK_ROWS, part = TL_MIN(count, TL_CHUNK_ROWS - filled);
        packer->len += part;
        if (part == TL_CHUNK_ROWS) {
            pack(ctx, packer, cells);
        } else {
            memcpy(packer->pending + filled, cells, part * sizeof *cells);
            if (filled + part == TL_CHUNK_ROWS) tl_packer_flush(ctx, packer);
        }
        cells += part;
        count -= part;
    }
}

/* A few cells take less room as they are than a chunk and its packer do. */
static tl_column *unpacked(tl_ctx *ctx, const tl_packer *packer, tl_kind kind) {
    TL_AUTO tl_cell *cells = tl_array(ctx, packer->len, sizeof *cells);
    if (!cells) return NULL;
    memcpy(cells, packer->pending, packer->len * sizeof *cells);
    return tl_column_of_cells(ctx, kind, cells, packer->len);
}

tl_column *tl_packer_finish(tl_ctx *ctx, tl_packer *packer, tl_kind kind) {
    if (ctx->status != TL_OK) return NULL;
    if (packer->len < TL_CHUNK_ROWS) return unpacked(ctx, packer, kind);
    size_t filled = packer->len % TL_CHUNK_ROWS;
    if (filled) {
        for (size_t i = filled; i < TL_CHUNK_ROWS; i++) packer->pending[i] = packer->pending[0];
        tl_packer_flush(ctx, packer);
    }
    if (ctx->status != TL_OK) return NULL;
    return tl_column_of_chunks(ctx, kind, packer->len, packer, packer->chunks.at);
}
