/* The rows of a table while a pass adds to them. An importer fills each as a struct.
 *
 * Most tables keep those structs in one array, into which their columns later point. A `packed`
 * table keeps only its latest few thousand rows so. Older ones move into narrow chunks, a column at
 * a time, and are then reached with TL_ROW_GET and TL_ROW_SET, or by the block. Every member of its
 * struct must be a column. */
#ifndef TL_MODEL_ROWS_H
#define TL_MODEL_ROWS_H

#include "parser/model/schema.h"

typedef struct {
    const tl_table_def *def;
    size_t len, row_size;
    void *structs;  /* row i is at (i & mask), if i >= packed_len */
    size_t mask;    /* all ones unless the table is packed, which makes `structs` a ring */
    size_t full_at; /* the length at which `structs` has no more room */
    size_t packed_len;
    struct tl_packed_rows *packed;
    tl_table *view; /* the finished table, if its subject made that of other rows than these */
} tl_rows;

tl_rows tl_rows_of(const tl_table_def *def);
void tl_rows_free(tl_rows *rows);

bool tl_rows_make_room(tl_ctx *ctx, tl_rows *rows);

/* A row that is still a struct: any of a plain table, and the latest TL_CHUNK_ROWS of a packed one.
 */
static inline void *tl_rows_at(const tl_rows *rows, size_t row) {
    return (char *)rows->structs + (row & rows->mask) * rows->row_size;
}

/* Whether the row exists and is still a struct. */
static inline bool tl_rows_is_struct(const tl_rows *rows, size_t row) {
    return row >= rows->packed_len && row < rows->len;
}

/* As tl_rows_at, for a caller that knows the struct. */
#define TL_ROW_AT(rows, type, row) ((type *)(rows)->structs + ((size_t)(row) & (rows)->mask))

/* Appends a row for the caller to fill; earlier ones may move. NULL on failure. */
static inline void *tl_rows_append(tl_ctx *ctx, tl_rows *rows) {
    if (TL_UNLIKELY(rows->len == rows->full_at) && !tl_rows_make_room(ctx, rows)) return NULL;
    return tl_rows_at(rows, rows->len++);
}

/* A member of any row of any table, as its struct would hold it. It is an integer, a string's id or
 * a flag. A failure to set one stands in the context. */
#define TL_ROW_GET(rows, type, row, member)                                                        \
    ((size_t)(row) >= (rows)->packed_len ? (int64_t)TL_ROW_AT(rows, type, row)->member             \
                                         : tl_rows_get_packed(rows, row, offsetof(type, member)))
#define TL_ROW_SET(ctx, rows, type, row, member, value)                                            \
    do {                                                                                           \
        if ((size_t)(row) >= (rows)->packed_len)                                                   \
            TL_ROW_AT(rows, type, row)->member = (value);                                          \
        else                                                                                       \
            tl_rows_set_packed(ctx, rows, row, offsetof(type, member), value);                     \
    } while (0)

int64_t tl_rows_get_packed(const tl_rows *rows, size_t row, size_t offset);
void tl_rows_set_packed(tl_ctx *ctx, tl_rows *rows, size_t row, size_t offset, int64_t value);

/* The same for a column that is chosen at run time. These take cells, so nil is TL_NIL. */
tl_cell tl_rows_cell(const tl_rows *rows, size_t row, const tl_column_def *column);
void tl_rows_set_cell(tl_ctx *ctx, tl_rows *rows, size_t row, const tl_column_def *column,
                      tl_cell cell);

/* Replaces a whole row by the struct at `fresh`. */
void tl_rows_replace(tl_ctx *ctx, tl_rows *rows, size_t row, const void *fresh);

/* A step over every row of a large table goes by the block of TL_CHUNK_ROWS. These read and replace
 * the cells of the member at `offset`, so nil is TL_NIL. `first` is a multiple of the block's size,
 * and `cells` has room for a whole block. Reading returns how many rows the block has. */
size_t tl_rows_read(const tl_rows *rows, size_t offset, size_t first, tl_cell *cells);
void tl_rows_write(tl_ctx *ctx, tl_rows *rows, size_t offset, size_t first, tl_cell *cells);

/* As tl_rows_read, for whole rows. */
size_t tl_rows_read_structs(const tl_rows *rows, size_t first, void *structs);

/* Bounds on the member's values in that block, which cost nothing once it is packed. False if they
 * are not known. */
bool tl_rows_range(const tl_rows *rows, size_t offset, size_t first, tl_cell *least,
                   tl_cell *greatest);

/* The finished table, which belongs to no trace. `tracks` is needed if a column shows one of
 * theirs. No row may be added or changed afterwards. */
tl_table *tl_rows_table(tl_ctx *ctx, tl_rows *rows, tl_pool *pool, const tl_table *tracks);

#endif
