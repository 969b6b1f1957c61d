/* Columns in another type or pool, so that the cells of two columns can be compared or mixed. */
#ifndef TL_QUERY_CONVERT_H
#define TL_QUERY_CONVERT_H

#include "runtime/query/core/value.h"

/* A column whose cells equal those of a column of kind `like` exactly where their values do. A
 * value that no such cell can equal becomes nil. The two types must unify. */
tl_column *tl_column_comparable(tl_ctx *ctx, tl_column *column, const tl_kind *like);

/* The cells of `first`, then those of `second`. `name` is for the error if their types differ. */
tl_column *tl_column_concat(tl_ctx *ctx, const char *name, tl_column *first, tl_column *second);

/* The cells of `first`, with those of `second`, which is as long, where they are nil. */
tl_column *tl_column_coalesce(tl_ctx *ctx, tl_column *first, tl_column *second);

/* A column of whole numbers, as integers; anything else is an error. */
tl_column *tl_query_integers(tl_ctx *ctx, const tl_table *table, const char *name);

#endif
