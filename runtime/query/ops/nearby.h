/* Thinning a large table of intervals before it is matched with a small one. */
#ifndef TL_QUERY_NEARBY_H
#define TL_QUERY_NEARBY_H

#include "runtime/query/ops/query.h"

/* `table` without most of the rows that touch no row of `other` in time, whatever their keys. It is
 * `table` itself if that would not pay, or if either has a row that an operator must refuse. */
tl_table *tl_rows_nearby(tl_ctx *ctx, tl_table *table, const tl_table *other);

#endif
