/* Reading a column at a block of row numbers, which is how nearly every view is read.
 *
 * The rows that a filter keeps ascend, and often have no gap. One quick look at a block tells, and
 * its cells are then taken a chunk at a time, without a test of each row. */
#include "parser/model/column.h"

#include "parser/base/platform.h"

typedef enum { SCATTERED, ASCENDING, CONSECUTIVE } order;

/* Rows that are nil or out of range count as scattered. */
TL_ALSO_FOR_AVX2 static order order_of(const int32_t *rows, size_t count, size_t len) {
    if (rows[0] < 0 || (size_t)rows[count - 1] >= len) return SCATTERED;
    int32_t least_step = INT32_MAX, signs = 0;
#pragma GCC unroll 2
    for (size_t i = 1; i < count; i++) {
        least_step = TL_MIN(least_step, (int32_t)((uint32_t)rows[i] - (uint32_t)rows[i - 1]));
        signs |= rows[i];
    }
    if (least_step < 0 || signs < 0) return SCATTERED;
    return least_step && (size_t)(rows[count - 1] - rows[0]) == count - 1 ? CONSECUTIVE : ASCENDING;
}

/* How many of the ascending rows are below `stop`. The first is. */
static size_t count_below(const int32_t *rows, size_t count, size_t stop) {
    size_t last = 0;
    while (count > 1) {
        size_t half = count / 2;
        last += (size_t)rows[last + half] < stop ? half : 0;
        count -= half;
    }
    return last + 1;
}

/* The cells are moved while they are narrow, and then widened side by side. */
static void pick_in_chunk(const tl_chunk *chunk, const int32_t *rows, size_t count, tl_cell *out) {
    union {
        uint8_t u8[TL_BLOCK];
        uint16_t u16[TL_BLOCK];
        uint32_t u32[TL_BLOCK];
    } narrow;
    tl_chunk picked = *chunk;
#define PICK(type, to)                                                                             \
    _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++)(to)[i] =                            \
        ((const type *)picked.data)[(uint32_t)rows[i] % TL_CHUNK_ROWS]
    switch (picked.width) {
    case 0: break;
    case 1: PICK(uint8_t, narrow.u8); break;
    case 2: PICK(uint16_t, narrow.u16); break;
    case 4: PICK(uint32_t, narrow.u32); break;
    default: PICK(tl_cell, out); return;
    }
    picked.data = &narrow;
    tl_chunk_read(&picked, 0, count, out);
}

static void pick_in_chunks(const tl_column *column, const int32_t *rows, size_t count,
                           tl_cell *out) {
    for (size_t done = 0; done < count;) {
        size_t chunk = (size_t)rows[done] / TL_CHUNK_ROWS;
        size_t part = count_below(rows + done, count - done, (chunk + 1) * TL_CHUNK_ROWS);
        pick_in_chunk(&column->chunks[chunk], rows + done, part, out + done);
        if (part > TL_CHUNK_ROWS / 16) tl_column_read_ahead(column, (size_t)rows[done]);
        done += part;
    }
}

static void pick_scattered(const tl_column *column, const int32_t *rows, size_t count,
                           tl_cell *restrict out) {
    enum { STRIDE = 256 };
    const tl_chunk *chunks = column->chunks;
    const size_t len = column->len;
    for (size_t done = 0; done < count; done += STRIDE) {
        /* The rows that match others in time nearly ascend. */
        if (count > STRIDE) tl_column_read_ahead(column, (uint32_t)rows[done]);
        for (size_t i = done, stop = TL_MIN(done + STRIDE, count); i < stop; i++) {
            size_t row = (uint32_t)rows[i], at = row % TL_CHUNK_ROWS;
            out[i] = row < len ? tl_chunk_get(&chunks[row / TL_CHUNK_ROWS], at) : TL_NIL;
        }
    }
}

TL_ALSO_FOR_AVX2 static void widen(const int32_t *rows, size_t count, size_t len,
                                   tl_cell *restrict out) {
    for (size_t i = 0; i < count; i++) out[i] = (uint32_t)rows[i] < len ? rows[i] : TL_NIL;
}

void tl_column_pick(const tl_column *column, const int32_t *rows, size_t count, tl_cell *out) {
    enum { SPARSE = 64 }; /* a chunk with fewer than one row in so many is not worth finding */
    if (!count) return;
    order found = order_of(rows, count, column->len);
    if (found == CONSECUTIVE) {
        tl_column_read(column, (size_t)rows[0], count, out);
    } else if (!column->chunks) {
        widen(rows, count, column->len, out);
        if (!tl_column_is_row_numbers(column)) tl_column_gather(column, out, count);
    } else if (found == ASCENDING && (size_t)(rows[count - 1] - rows[0]) < SPARSE * count) {
        pick_in_chunks(column, rows, count, out);
    } else {
        pick_scattered(column, rows, count, out);
    }
}

static void compose_block(const tl_column *index, const tl_column *rows, size_t start, size_t count,
                          int32_t *out) {
    const int32_t *inner = tl_column_row_list(index), *outer = tl_column_row_list(rows);
    if (inner && outer && order_of(outer + start, count, index->len) == CONSECUTIVE) {
        memcpy(out, inner + outer[start], count * sizeof *out);
        return;
    }
    if (inner && outer) {
        const size_t len = index->len;
        for (size_t i = 0; i < count; i++)
            out[i] = (uint32_t)outer[start + i] < len ? inner[outer[start + i]] : TL_NIL32;
        return;
    }
    tl_cell cells[TL_BLOCK];
    tl_column_read(rows, start, count, cells);
    tl_column_gather(index, cells, count);
    for (size_t i = 0; i < count; i++)
        out[i] = (uint64_t)cells[i] < TL_MAX_ROWS ? (int32_t)cells[i] : TL_NIL32;
}

tl_column *tl_column_compose(tl_ctx *ctx, const tl_column *index, const tl_column *rows) {
    TL_AUTO int32_t *both = tl_array(ctx, rows->len, sizeof *both);
    if (!both) return NULL;
    for (size_t at = 0; at < rows->len; at += TL_BLOCK)
        compose_block(index, rows, at, TL_MIN(TL_BLOCK, rows->len - at), both + at);
    return tl_column_of_rows(ctx, both, rows->len);
}
