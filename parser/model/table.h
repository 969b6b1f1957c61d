/* Reference-counted tables: named columns of one length. A table is filled by whoever made it, and
 * is immutable once it has been handed on. */
#ifndef TL_MODEL_TABLE_H
#define TL_MODEL_TABLE_H

#include "parser/model/column.h"

typedef struct tl_trace tl_trace;

typedef struct {
    char *name;
    tl_column *column;
} tl_field;

typedef struct tl_table {
    size_t len;
    TL_VEC(tl_field) fields;
    tl_trace *trace; /* whose threads, processes and bounds it refers to; may be NULL */

    /* For rows that come from a table with args or lazy columns: which, and each row's number
     * there, by which those are found. Otherwise `source_rows` is NULL. */
    const struct tl_table_def *source;
    tl_column *source_rows;
} tl_table;

/* A table of `len` rows and no columns yet. */
tl_table *tl_table_new(tl_ctx *ctx, tl_trace *trace, size_t len);

/* Adds a column, or replaces the one of that name. Takes over the caller's reference, and returns
 * false for a NULL column, so that a constructor's call can be its argument. */
bool tl_table_put(tl_ctx *ctx, tl_table *table, const char *name, tl_column *column);

/* The stored column of that name, borrowed, or NULL. See tl_trace_column for looked-up ones. */
tl_column *tl_table_column(const tl_table *table, const char *name);

/* A table with the same columns, to which the caller may add. */
tl_table *tl_table_copy(tl_ctx *ctx, const tl_table *table);

/* A view of the rows that `rows` numbers, from 0; a nil gives a row of nils. */
tl_table *tl_table_take(tl_ctx *ctx, const tl_table *table, tl_column *rows);

#endif
