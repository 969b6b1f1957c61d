/* Making columns, and the loops that read them. */
#include "parser/model/column.h"

#include "parser/base/platform.h"

#include <stdio.h>

static void destroy(void *block) {
    tl_column *column = block;
    tl_unref(column->kind.pool);
    tl_unref(column->owner);
    tl_unref(column->base);
    tl_unref(column->index);
}

static tl_column *make(tl_ctx *ctx, tl_column model) {
    if (model.len > TL_MAX_ROWS) {
        tl_fail(ctx, TL_NO_MEMORY, "a table cannot have more than %d rows", TL_MAX_ROWS);
        return NULL;
    }
    tl_column *column = tl_new(ctx, sizeof *column, destroy);
    if (!column) return NULL;
    *column = model;
    tl_ref(model.kind.pool);
    tl_ref(model.owner);
    tl_ref(model.base);
    tl_ref(model.index);
    return column;
}

tl_cell tl_stored_nil(tl_type type, size_t width) {
    if (width == sizeof(tl_cell)) return TL_NIL;
    return type == TL_STRING ? TL_NO_STRING : -(INT64_C(1) << (width * 8 - 1));
}

tl_column *tl_column_wrap(tl_ctx *ctx, tl_kind kind, size_t len, void *owner, size_t offset,
                          size_t stride, size_t width) {
    return make(ctx, (tl_column){.kind = kind,
                                 .len = len,
                                 .owner = owner,
                                 .data = len ? (const char *)owner + offset : "",
                                 .stride = stride,
                                 .width = width,
                                 .nil = tl_stored_nil(kind.type, width)});
}

tl_column *tl_column_of_chunks(tl_ctx *ctx, tl_kind kind, size_t len, void *owner,
                               const tl_chunk *chunks) {
    if (!len) return tl_column_wrap(ctx, kind, 0, NULL, 0, sizeof(tl_cell), sizeof(tl_cell));
    return make(ctx, (tl_column){.kind = kind, .len = len, .owner = owner, .chunks = chunks});
}

tl_column *tl_column_of_cells(tl_ctx *ctx, tl_kind kind, tl_cell *cells, size_t len) {
    return tl_column_wrap(ctx, kind, len, cells, 0, sizeof *cells, sizeof *cells);
}

tl_column *tl_column_of_rows(tl_ctx *ctx, int32_t *rows, size_t len) {
    return tl_column_wrap(ctx, (tl_kind){TL_INT, "id"}, len, rows, 0, sizeof *rows, sizeof *rows);
}

tl_column *tl_column_repeat(tl_ctx *ctx, tl_kind kind, tl_cell cell, size_t len) {
    TL_AUTO tl_cell *one = tl_array(ctx, 1, sizeof *one);
    if (!one) return NULL;
    *one = cell;
    return tl_column_wrap(ctx, kind, len, one, 0, 0, sizeof *one);
}

tl_column *tl_column_row_numbers(tl_ctx *ctx, size_t len) {
    return make(ctx, (tl_column){.kind = {TL_INT, "id"}, .len = len});
}

tl_column *tl_column_view(tl_ctx *ctx, tl_column *base, tl_column *index) {
    return make(ctx,
                (tl_column){.kind = base->kind, .len = index->len, .base = base, .index = index});
}

tl_column *tl_column_with_unit(tl_ctx *ctx, const tl_column *column, const char *unit) {
    tl_column model = *column;
    snprintf(model.kind.unit, sizeof model.kind.unit, "%s", unit);
    return make(ctx, model);
}

/* The two loops below are inlined once for each width, which takes the switch out of them. */
#define FOR_WIDTH(loop, column, ...)                                                               \
    switch ((column)->width) {                                                                     \
    case 1: loop(column, 1, __VA_ARGS__); break;                                                   \
    case 2: loop(column, 2, __VA_ARGS__); break;                                                   \
    case 4: loop(column, 4, __VA_ARGS__); break;                                                   \
    default: loop(column, 8, __VA_ARGS__); break;                                                  \
    }

static inline void read_stored(const tl_column *column, size_t width, size_t start, size_t count,
                               tl_cell *restrict out) {
    const size_t stride = column->stride;
    const tl_cell nil = column->nil;
    const char *at = column->data + start * stride;
    for (size_t i = 0; i < count; i++) {
        tl_cell cell = tl_cell_load(at + i * stride, width);
        out[i] = cell == nil ? TL_NIL : cell;
    }
}

/* The same where the cells lie side by side, which lets the compiler read several at once. */
static inline void read_dense(const tl_column *column, size_t width, size_t start, size_t count,
                              tl_cell *restrict out) {
    const tl_cell nil = column->nil;
    const char *at = column->data + start * width;
    for (size_t i = 0; i < count; i++) {
        tl_cell cell = tl_cell_load(at + i * width, width);
        out[i] = cell == nil ? TL_NIL : cell;
    }
}

TL_ALSO_FOR_AVX2 static void read_array(const tl_column *column, size_t start, size_t count,
                                        tl_cell *restrict out) {
    if (column->stride == column->width) {
        FOR_WIDTH(read_dense, column, start, count, out)
    } else {
        FOR_WIDTH(read_stored, column, start, count, out)
    }
}

static inline void gather_stored(const tl_column *column, size_t width, tl_cell *restrict rows,
                                 size_t count) {
    const size_t stride = column->stride, len = column->len;
    const tl_cell nil = column->nil;
    const char *data = column->data;
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint64_t)rows[i] < len ? tl_cell_load(data + rows[i] * stride, width) : nil;
}

/* In a loop of its own this needs no branch, which would often miss. */
TL_ALSO_FOR_AVX2 static void restore_nils(tl_cell nil, tl_cell *cells, size_t count) {
    for (size_t i = 0; i < count; i++) cells[i] = cells[i] == nil ? TL_NIL : cells[i];
}

static void read_chunks(const tl_column *column, size_t start, size_t count, tl_cell *out) {
    for (size_t done = 0; done < count;) {
        size_t row = start + done, at = row % TL_CHUNK_ROWS;
        size_t part = TL_MIN(count - done, TL_CHUNK_ROWS - at);
        tl_chunk_read(&column->chunks[row / TL_CHUNK_ROWS], at, part, out + done);
        if (at == 0) tl_column_read_ahead(column, row);
        done += part;
    }
}

/* The rows of a filter ascend, so many in a row lie in one chunk. Those of a sort do not. */
static void gather_chunks(const tl_column *column, tl_cell *rows, size_t count) {
    for (size_t done = 0; done < count;) {
        size_t row = (size_t)rows[done];
        if (row >= column->len) {
            rows[done++] = TL_NIL;
            continue;
        }
        const tl_chunk *chunk = &column->chunks[row / TL_CHUNK_ROWS];
        size_t first = row - row % TL_CHUNK_ROWS;
        rows[done++] = tl_chunk_get(chunk, row - first);
        if (done < count && (size_t)rows[done] - first < TL_CHUNK_ROWS) {
            size_t len = TL_MIN(column->len - first, TL_CHUNK_ROWS);
            done += tl_chunk_gather(chunk, first, len, rows + done, count - done);
        }
    }
}

void tl_column_read(const tl_column *column, size_t start, size_t count, tl_cell *out) {
    if (column->data) {
        read_array(column, start, count, out);
    } else if (column->chunks) {
        read_chunks(column, start, count, out);
    } else if (column->base && tl_column_row_list(column->index) && count <= TL_BLOCK) {
        const int32_t *rows = tl_column_row_list(column->index) + start;
        tl_column_pick(column->base, rows, count, out);
        tl_read_ahead(rows + count, TL_MIN(count, column->len - start - count) * sizeof *rows);
    } else if (column->base) {
        tl_column_read(column->index, start, count, out);
        tl_column_gather(column->base, out, count);
    } else {
        for (size_t i = 0; i < count; i++) out[i] = (tl_cell)(start + i);
    }
}

void tl_column_gather(const tl_column *column, tl_cell *rows, size_t count) {
    if (column->data) {
        FOR_WIDTH(gather_stored, column, rows, count)
        if (column->nil != TL_NIL) restore_nils(column->nil, rows, count);
    } else if (column->chunks) {
        gather_chunks(column, rows, count);
    } else if (column->base) {
        tl_column_gather(column->index, rows, count);
        tl_column_gather(column->base, rows, count);
    } else {
        for (size_t i = 0; i < count; i++)
            if ((uint64_t)rows[i] >= column->len) rows[i] = TL_NIL;
    }
}

tl_cell *tl_column_cells(tl_ctx *ctx, const tl_column *column) {
    TL_AUTO tl_cell *cells = tl_array(ctx, column->len, sizeof *cells);
    for (size_t at = 0; cells && at < column->len; at += TL_BLOCK) {
        if (!tl_ctx_ok(ctx)) return NULL;
        tl_column_read(column, at, TL_MIN(TL_BLOCK, column->len - at), cells + at);
    }
    return tl_ref(cells);
}

/* The fewest bytes that hold every cell and still leave the least value free to mean nil. */
TL_ALSO_FOR_AVX2 static size_t narrowest_width(const tl_column *column) {
    uint64_t bits = 0;
    tl_cell cells[TL_BLOCK];
    for (size_t at = 0; at < column->len; at += TL_BLOCK) {
        size_t count = TL_MIN(TL_BLOCK, column->len - at);
        tl_column_read(column, at, count, cells);
        for (size_t i = 0; i < count; i++) {
            uint64_t size = cells[i] < 0 ? -(uint64_t)cells[i] : (uint64_t)cells[i];
            bits |= cells[i] == TL_NIL ? 0 : size;
        }
    }
    return bits <= INT8_MAX ? 1 : bits <= INT16_MAX ? 2 : bits <= INT32_MAX ? 4 : 8;
}

static inline void store_dense(const tl_column *column, size_t width, char *restrict at,
                               const tl_cell *restrict cells, size_t count) {
    const tl_cell nil = column->nil;
    for (size_t i = 0; i < count; i++)
        tl_cell_store(at + i * width, width, cells[i] == TL_NIL ? nil : cells[i]);
}

TL_ALSO_FOR_AVX2 static void store_array(const tl_column *column, char *at, const tl_cell *cells,
                                         size_t count){
    FOR_WIDTH(store_dense, column, at, cells, count)}

tl_column *tl_column_pack(tl_ctx *ctx, const tl_column *column) {
    size_t width = narrowest_width(column);
    const tl_column layout = {.width = width, .nil = tl_stored_nil(column->kind.type, width)};
    tl_cell cells[TL_BLOCK];
    TL_AUTO char *data = tl_array(ctx, column->len, width);
    if (!data) return NULL;
    for (size_t at = 0; at < column->len; at += TL_BLOCK) {
        if (!tl_ctx_ok(ctx)) return NULL;
        size_t count = TL_MIN(TL_BLOCK, column->len - at);
        tl_column_read(column, at, count, cells);
        store_array(&layout, data + at * width, cells, count);
    }
    return tl_column_wrap(ctx, column->kind, column->len, data, 0, width, width);
}
