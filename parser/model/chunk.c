/* Packing and reading chunks. */
#include "parser/model/chunk.h"

#include "parser/base/platform.h"

/* The loops below are inlined once for each narrow type. */
#define FOR_NARROW_WIDTH(width, statement)                                                         \
    switch (width) {                                                                               \
    case 1: statement(uint8_t, UINT8_MAX); break;                                                  \
    case 2: statement(uint16_t, UINT16_MAX); break;                                                \
    default: statement(uint32_t, UINT32_MAX); break;                                               \
    }

static void **unused_of(tl_chunk_store *store, uint32_t width) {
    return &store->unused[__builtin_ctz(width)];
}

/* Gives the chunk a buffer of that width in place of the one that it has. */
static bool change_width(tl_ctx *ctx, tl_chunk_store *store, tl_chunk *chunk, uint32_t width) {
    if (width == chunk->width) return true;
    void *fresh = width ? *unused_of(store, width) : NULL;
    if (fresh) {
        memcpy(unused_of(store, width), fresh, sizeof fresh);
    } else if (width) {
        store->arena.takes_slabs = true;
        fresh = tl_arena_alloc(ctx, &store->arena, (size_t)width * TL_CHUNK_ROWS);
        if (!fresh) return false;
    }
    if (chunk->width) {
        memcpy(chunk->data, unused_of(store, chunk->width), sizeof chunk->data);
        *unused_of(store, chunk->width) = chunk->data;
    }
    chunk->data = fresh;
    chunk->width = width;
    return true;
}

/* The narrowest width in which a distance is below the mark for nil. */
static uint32_t width_for(uint64_t distance) {
    if (distance < UINT8_MAX) return 1;
    if (distance < UINT16_MAX) return 2;
    return distance < UINT32_MAX ? 4 : 8;
}

typedef struct {
    tl_cell least, greatest; /* of the cells that are not nil */
    bool has_nil;
} range;

TL_ALSO_FOR_AVX2 static range range_of(const tl_cell *cells) {
    range all = {INT64_MAX, INT64_MIN, false};
    for (size_t i = 0; i < TL_CHUNK_ROWS; i++) {
        all.least = TL_MIN(all.least, cells[i]);
        all.greatest = TL_MAX(all.greatest, cells[i]);
    }
    if (all.greatest < TL_NIL) return all; /* nil is above nearly every value */

    range known = {INT64_MAX, INT64_MIN, false};
    for (size_t i = 0; i < TL_CHUNK_ROWS; i++) {
        bool is_nil = cells[i] == TL_NIL;
        known.has_nil |= is_nil;
        known.least = TL_MIN(known.least, is_nil ? INT64_MAX : cells[i]);
        known.greatest = TL_MAX(known.greatest, is_nil ? INT64_MIN : cells[i]);
    }
    return known;
}

TL_ALSO_FOR_AVX2 static void narrow(void *restrict data, const tl_cell *restrict cells,
                                    uint64_t least, uint32_t width) {
#define PACK(type, nil)                                                                            \
    for (size_t i = 0; i < TL_CHUNK_ROWS; i++)                                                     \
    ((type *)data)[i] = (type)TL_MIN((uint64_t)cells[i] - least, (uint64_t)(nil))
    FOR_NARROW_WIDTH(width, PACK)
}

/* Gives the chunk that range, and a buffer for it. */
static bool prepare(tl_ctx *ctx, tl_chunk_store *store, tl_chunk *chunk, range found) {
    if (found.least > found.greatest) found = (range){TL_NIL, TL_NIL, false};
    uint64_t spread = (uint64_t)found.greatest - (uint64_t)found.least;
    uint32_t width = spread || found.has_nil ? width_for(spread) : 0;
    /* Packing cuts the distance of nil down to all ones, so nil must not be near. */
    if (found.has_nil && TL_NIL - (uint64_t)found.least < UINT32_MAX) width = sizeof(tl_cell);
    if (!change_width(ctx, store, chunk, width)) return false;
    chunk->least = found.least;
    chunk->greatest = found.greatest;
    return true;
}

bool tl_chunk_pack(tl_ctx *ctx, tl_chunk_store *store, tl_chunk *chunk, const tl_cell *cells) {
    if (!prepare(ctx, store, chunk, range_of(cells))) return false;
    if (chunk->width == sizeof(tl_cell))
        memcpy(chunk->data, cells, TL_CHUNK_ROWS * sizeof(tl_cell));
    else if (chunk->width)
        narrow(chunk->data, cells, (uint64_t)chunk->least, chunk->width);
    return true;
}

/* Less `nil` and one more, nil wraps around to the top, so the least is that of the others. */
TL_ALSO_FOR_AVX2 static range range_of_offsets(const int32_t *offsets, int32_t nil) {
    const uint32_t floor = (uint32_t)nil + 1;
    uint32_t least = UINT32_MAX;
    int32_t lowest = INT32_MAX, greatest = nil;
#pragma GCC unroll 4
    for (size_t i = 0; i < TL_CHUNK_ROWS; i++) {
        least = TL_MIN(least, (uint32_t)offsets[i] - floor);
        lowest = TL_MIN(lowest, offsets[i]);
        greatest = TL_MAX(greatest, offsets[i]);
    }
    return (range){(tl_cell)nil + 1 + least, greatest, lowest == nil};
}

TL_ALSO_FOR_AVX2 static void narrow_offsets(void *restrict data, const int32_t *restrict offsets,
                                            int32_t nil, uint32_t least, uint32_t width) {
#define PACK_OFFSETS(type, ones)                                                                   \
    for (size_t i = 0; i < TL_CHUNK_ROWS; i++)                                                     \
    ((type *)data)[i] = (type)(((uint32_t)offsets[i] - least) | -(uint32_t)(offsets[i] == nil))
    FOR_NARROW_WIDTH(width, PACK_OFFSETS)
}

bool tl_chunk_pack_offsets(tl_ctx *ctx, tl_chunk_store *store, tl_chunk *chunk, tl_cell base,
                           const int32_t *offsets, int32_t nil) {
    range found = range_of_offsets(offsets, nil);
    range of_cells = {base + found.least, base + found.greatest, found.has_nil};
    if (!prepare(ctx, store, chunk, of_cells)) return false;
    if (chunk->width)
        narrow_offsets(chunk->data, offsets, nil, (uint32_t)found.least, chunk->width);
    return true;
}

static bool fits(const tl_chunk *chunk, tl_cell cell) {
    if (chunk->width == 0) return cell == chunk->least;
    if (chunk->width == sizeof(tl_cell) || cell == TL_NIL) return true;
    return cell >= chunk->least && width_for((uint64_t)cell - chunk->least) <= chunk->width;
}

bool tl_chunk_set(tl_ctx *ctx, tl_chunk_store *store, tl_chunk *chunk, size_t at, tl_cell cell) {
    if (!fits(chunk, cell)) {
        tl_cell cells[TL_CHUNK_ROWS];
        tl_chunk_read(chunk, 0, TL_CHUNK_ROWS, cells);
        cells[at] = cell;
        return tl_chunk_pack(ctx, store, chunk, cells);
    }
#define SET(type, nil)                                                                             \
    ((type *)chunk->data)[at] = cell == TL_NIL ? (nil) : (type)(cell - chunk->least)
    if (chunk->width == sizeof(tl_cell))
        ((tl_cell *)chunk->data)[at] = cell;
    else if (chunk->width)
        FOR_NARROW_WIDTH(chunk->width, SET)
    if (cell != TL_NIL) {
        chunk->least = TL_MIN(chunk->least, cell);
        chunk->greatest = TL_MAX(chunk->greatest, cell);
    }
    return true;
}

TL_ALSO_FOR_AVX2 void tl_chunk_read(const tl_chunk *chunk, size_t start, size_t count,
                                    tl_cell *restrict out) {
    const tl_chunk own = *chunk;
#define READ(type, nil)                                                                            \
    for (size_t i = 0; i < count; i++)                                                             \
    out[i] = tl_chunk_cell(&own, ((const type *)own.data)[start + i], nil)
    if (own.width == 0) {
        for (size_t i = 0; i < count; i++) out[i] = own.least;
    } else if (own.width == sizeof(tl_cell)) {
        memcpy(out, (const tl_cell *)own.data + start, count * sizeof(tl_cell));
    } else {
        FOR_NARROW_WIDTH(own.width, READ)
    }
}

size_t tl_chunk_gather(const tl_chunk *chunk, size_t first, size_t len, tl_cell *restrict rows,
                       size_t count) {
    const tl_chunk own = *chunk;
    size_t done = 0;
#define GATHER(cell)                                                                               \
    for (size_t at; done < count && (at = (size_t)rows[done] - first) < len; done++)               \
    rows[done] = (cell)
#define GATHER_NARROW(type, nil) GATHER(tl_chunk_cell(&own, ((const type *)own.data)[at], nil))
    if (own.width == 0) {
        GATHER(own.least);
    } else if (own.width == sizeof(tl_cell)) {
        GATHER(((const tl_cell *)own.data)[at]);
    } else {
        FOR_NARROW_WIDTH(own.width, GATHER_NARROW)
    }
    return done;
}
