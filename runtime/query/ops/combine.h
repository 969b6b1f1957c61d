/* Putting the columns of a second table beside those of a first. */
#ifndef TL_QUERY_COMBINE_H
#define TL_QUERY_COMBINE_H

#include "runtime/query/ops/query.h"

/* Adds the right's columns to `result`, without its keys and those in `skipped`. `rows` is a block
 * that gives the right's row for each row of `result`, or TL_NIL32. */
bool tl_combine_right(tl_ctx *ctx, tl_table *result, const tl_sides *sides, int32_t *rows,
                      tl_names skipped);

/* A table with the given rows of `table`, to which the caller may add. */
tl_table *tl_combine_left(tl_ctx *ctx, tl_table *table, int32_t *rows, size_t len);

/* False, with an error, if a table cannot have that many rows. */
bool tl_check_rows(tl_ctx *ctx, uint64_t len);

#endif
