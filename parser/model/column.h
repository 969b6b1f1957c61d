/* Immutable, reference-counted columns.
 *
 * Whatever its type and however narrowly it is stored, a column is read as 64-bit cells, a block at
 * a time, so an operator is written once for every layout. A column is one of four things: an array
 * (`data`), packed (`chunks`), a view (`base` and `index`), or the row numbers from 0 (none). */
#ifndef TL_MODEL_COLUMN_H
#define TL_MODEL_COLUMN_H

#include "parser/base/pool.h"
#include "parser/model/chunk.h"

enum {
    TL_BLOCK = 1024, /* cells to read at once: few enough for the stack and the first-level cache */
    TL_MAX_ROWS = INT32_MAX,
};

typedef enum {
    TL_NONE, /* every cell is nil, so it suits any use */
    TL_BOOL,
    TL_INT,
    TL_FLOAT,
    TL_NUMBER, /* a double that a script sees as an integer when it is whole */
    TL_STRING,
} tl_type;

/* What cells mean. Renderers know the units "ts" (a time), "ns" (a duration), "bytes", "kHz",
 * "ratio", "id" and "address"; any other is shown after the number. */
typedef struct {
    tl_type type;
    char unit[16];
    tl_pool *pool; /* of a TL_STRING column */
} tl_kind;

typedef struct tl_column {
    tl_kind kind;
    size_t len;

    void *owner; /* the block that `data` or `chunks` points into */
    const char *data;
    uint32_t stride; /* 0 repeats one cell */
    uint32_t width;  /* 1, 2, 4 or 8 bytes, signed */
    tl_cell nil;     /* the stored value that stands for nil */

    const tl_chunk *chunks;

    struct tl_column *base, *index; /* cell i is base[index[i]]; nil if that is out of range */
} tl_column;

/* Each constructor returns a new reference, and takes its own references to what it is given. */

/* Cells of `width` bytes, `stride` apart, from `offset` in the block `owner`. */
tl_column *tl_column_wrap(tl_ctx *ctx, tl_kind kind, size_t len, void *owner, size_t offset,
                          size_t stride, size_t width);

/* `owner` holds the chunks and their data. */
tl_column *tl_column_of_chunks(tl_ctx *ctx, tl_kind kind, size_t len, void *owner,
                               const tl_chunk *chunks);

/* A column over a block of whole cells, or over one of row numbers (TL_NIL32 for none). */
tl_column *tl_column_of_cells(tl_ctx *ctx, tl_kind kind, tl_cell *cells, size_t len);
tl_column *tl_column_of_rows(tl_ctx *ctx, int32_t *rows, size_t len);

tl_column *tl_column_repeat(tl_ctx *ctx, tl_kind kind, tl_cell cell, size_t len);
tl_column *tl_column_row_numbers(tl_ctx *ctx, size_t len);
tl_column *tl_column_view(tl_ctx *ctx, tl_column *base, tl_column *index);

/* The same cells, without a copy, under another unit. */
tl_column *tl_column_with_unit(tl_ctx *ctx, const tl_column *column, const char *unit);

/* A stored copy, as narrow as its values allow. */
tl_column *tl_column_pack(tl_ctx *ctx, const tl_column *column);

/* Reads `count` cells from row `start`, which must all exist. */
void tl_column_read(const tl_column *column, size_t start, size_t count, tl_cell *out);

/* Replaces each row number by that row's cell; one that is nil or out of range gives nil. */
void tl_column_gather(const tl_column *column, tl_cell *rows, size_t count);

/* The same for at most TL_BLOCK row numbers, with TL_NIL32 for none. */
void tl_column_pick(const tl_column *column, const int32_t *rows, size_t count, tl_cell *out);

/* The cells of a view's `index` at `rows`, stored: the index of a view of that view. */
tl_column *tl_column_compose(tl_ctx *ctx, const tl_column *index, const tl_column *rows);

/* Every cell, in a new block. */
tl_cell *tl_column_cells(tl_ctx *ctx, const tl_column *column);

/* The value that stands for nil in an array of that type and width. */
tl_cell tl_stored_nil(tl_type type, size_t width);

static inline bool tl_column_is_row_numbers(const tl_column *column) {
    return !column->data && !column->chunks && !column->base;
}

/* The array of a column like those of tl_column_of_rows, or NULL for any other. */
static inline const int32_t *tl_column_row_list(const tl_column *column) {
    bool is_list = column->data && column->stride == sizeof(int32_t) && column->nil == TL_NIL32;
    return is_list && column->len ? (const void *)column->data : NULL;
}

/* Asks the cache for bytes that will soon be read. */
static inline void tl_read_ahead(const void *bytes, size_t len) {
    enum { CACHE_LINE = 64 };
    for (size_t at = 0; at < len; at += CACHE_LINE)
        __builtin_prefetch((const char *)bytes + at, 0, 2);
}

/* For a reader of a packed column that has come to `row`. A column's chunks lie apart, so the
 * processor cannot guess the later ones, and a scan would wait for each. */
static inline void tl_column_read_ahead(const tl_column *column, size_t row) {
    enum { CHUNKS_AHEAD = 3 };
    size_t later = row / TL_CHUNK_ROWS + CHUNKS_AHEAD;
    if (later * TL_CHUNK_ROWS >= column->len) return;
    tl_read_ahead(column->chunks[later].data, (size_t)column->chunks[later].width * TL_CHUNK_ROWS);
}

/* One cell; nil if `row` is out of range. */
static inline tl_cell tl_column_get(const tl_column *column, tl_cell row) {
    for (; (uint64_t)row < column->len; column = column->base) {
        if (column->data) {
            tl_cell cell = tl_cell_load(column->data + row * column->stride, column->width);
            return cell == column->nil ? TL_NIL : cell;
        }
        if (column->chunks)
            return tl_chunk_get(&column->chunks[(size_t)row / TL_CHUNK_ROWS],
                                (size_t)row % TL_CHUNK_ROWS);
        if (!column->base) return row;
        row = tl_column_get(column->index, row);
    }
    return TL_NIL;
}

#endif
