/* Bounds of a column's cells, from what its chunks know where that is quicker than reading it. */
#ifndef TL_QUERY_BOUNDS_H
#define TL_QUERY_BOUNDS_H

#include "runtime/query/core/value.h"

/* No cell but nil lies outside these, and they may be loose. Without any, `least` is greater. */
typedef struct {
    tl_cell least, greatest;
} tl_bounds;

tl_bounds tl_column_bounds(tl_ctx *ctx, const tl_column *column);

/* Whether no cell is nil, or less than the one before it. */
bool tl_column_ascends(tl_ctx *ctx, const tl_column *column);

#endif
