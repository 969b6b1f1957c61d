/* Immutable, reference-counted columns.
 *
 * Whatever its type and however narrowly it is stored, a column is read as 64-bit cells, a block at
 * a time, so an operator is written once for every layout. A column is one of three things: stored
 * (`data`), a view (`base` and `index`), or the row numbers from 0 (neither). */
#ifndef TL_TABLE_COLUMN_H
#define TL_TABLE_COLUMN_H

#include "parser/base/pool.h"

/* An integer, 0 or 1, the bits of a double, or a string's id in the column's pool; or TL_NIL. */
typedef int64_t tl_cell;

/* One bit pattern is given up so that nil needs no second array. As a double it is a signalling NaN
 * that no arithmetic yields; as an integer it is neither a limit, a mask nor an address. */
#define TL_NIL INT64_C(0x7FF5A3C96E1B47D2)

/* How nil is stored in fewer bytes. A stored string uses TL_NO_STRING. */
enum { TL_NIL8 = INT8_MIN, TL_NIL16 = INT16_MIN, TL_NIL32 = INT32_MIN };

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

    void *owner; /* the block that `data` points into */
    const char *data;
    uint32_t stride; /* 0 repeats one cell */
    uint32_t width;  /* 1, 2, 4 or 8 bytes, signed */
    tl_cell nil;     /* the stored value that stands for nil */

    struct tl_column *base, *index; /* cell i is base[index[i]]; nil if that is out of range */
} tl_column;

/* Each constructor returns a new reference, and takes its own references to what it is given. */

/* Cells of `width` bytes, `stride` apart, from `offset` in the block `owner`. */
tl_column *tl_column_wrap(tl_ctx *ctx, tl_kind kind, size_t len, void *owner, size_t offset,
                          size_t stride, size_t width);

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

/* Every cell, in a new block. */
tl_cell *tl_column_cells(tl_ctx *ctx, const tl_column *column);

static inline tl_cell tl_cell_load(const char *at, size_t width) {
    union {
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
    } cell;
    switch (width) {
    case 1: memcpy(&cell, at, 1); return cell.i8;
    case 2: memcpy(&cell, at, 2); return cell.i16;
    case 4: memcpy(&cell, at, 4); return cell.i32;
    default: memcpy(&cell, at, 8); return cell.i64;
    }
}

/* One cell; nil if `row` is out of range. */
static inline tl_cell tl_column_get(const tl_column *column, tl_cell row) {
    for (; (uint64_t)row < column->len; column = column->base) {
        if (column->data) {
            tl_cell cell = tl_cell_load(column->data + row * column->stride, column->width);
            return cell == column->nil ? TL_NIL : cell;
        }
        if (!column->base) return row;
        row = tl_column_get(column->index, row);
    }
    return TL_NIL;
}

static inline double tl_cell_to_real(tl_cell cell) {
    double real;
    memcpy(&real, &cell, sizeof real);
    return real;
}

static inline tl_cell tl_cell_of_real(double real) {
    tl_cell cell;
    memcpy(&cell, &real, sizeof cell);
    return cell;
}

#endif
