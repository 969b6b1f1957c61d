/* The storage of large tables: a column in chunks of TL_CHUNK_ROWS cells, each as narrow as its own
 * values allow. Neighbouring rows have like values, so a time takes four bytes, most ids one or
 * two, and a flag that is never set none. */
#ifndef TL_MODEL_CHUNK_H
#define TL_MODEL_CHUNK_H

#include "parser/base/arena.h"
#include "parser/model/cell.h"

enum { TL_CHUNK_ROWS = 1024 };

/* By `width`, `data` is:
 *   0        nothing, since every cell is `least`, which may be nil
 *   1, 2, 4  each cell's distance above `least`, unsigned; all ones stands for nil
 *   8        the cells */
typedef struct {
    void *data;
    tl_cell least, greatest; /* no cell that is not nil lies outside these */
    uint32_t width;
} tl_chunk;

/* Where chunks keep their data. Zeros are empty. */
typedef struct {
    tl_arena arena;
    void *unused[4]; /* for each width, a list of the buffers of chunks that were packed anew */
} tl_chunk_store;

/* Packs TL_CHUNK_ROWS cells into a chunk that is zeroed, or was packed before. */
bool tl_chunk_pack(tl_ctx *ctx, tl_chunk_store *store, tl_chunk *chunk, const tl_cell *cells);

/* The same for cells that are `base` plus a 32-bit offset, which is several times as fast. The
 * offset `nil` stands for nil, and is below all others. No cell may lie near TL_NIL. */
bool tl_chunk_pack_offsets(tl_ctx *ctx, tl_chunk_store *store, tl_chunk *chunk, tl_cell base,
                           const int32_t *offsets, int32_t nil);

/* Changes one cell, and widens the chunk if it must. */
bool tl_chunk_set(tl_ctx *ctx, tl_chunk_store *store, tl_chunk *chunk, size_t at, tl_cell cell);

void tl_chunk_read(const tl_chunk *chunk, size_t start, size_t count, tl_cell *out);

static inline tl_cell tl_chunk_cell(const tl_chunk *chunk, uint32_t distance, uint32_t nil) {
    return distance == nil ? TL_NIL : chunk->least + distance;
}

static inline tl_cell tl_chunk_get(const tl_chunk *chunk, size_t at) {
    switch (chunk->width) {
    case 0: return chunk->least;
    case 1: return tl_chunk_cell(chunk, ((const uint8_t *)chunk->data)[at], UINT8_MAX);
    case 2: return tl_chunk_cell(chunk, ((const uint16_t *)chunk->data)[at], UINT16_MAX);
    case 4: return tl_chunk_cell(chunk, ((const uint32_t *)chunk->data)[at], UINT32_MAX);
    default: return ((const tl_cell *)chunk->data)[at];
    }
}

/* Replaces the row numbers at the start of `rows` by their cells, for as long as they lie in
 * [first, first + len), which is this chunk. Returns how many did. */
size_t tl_chunk_gather(const tl_chunk *chunk, size_t first, size_t len, tl_cell *rows,
                       size_t count);

#endif
