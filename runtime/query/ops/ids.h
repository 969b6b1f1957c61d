/* Finding rows by their column `id`. */
#ifndef TL_QUERY_IDS_H
#define TL_QUERY_IDS_H

#include "runtime/query/ops/query.h"

/* A block with the row of `table` that has each id, or TL_NIL32. The table stores that column. */
int32_t *tl_rows_with_ids(tl_ctx *ctx, tl_column *ids, const tl_table *table);

#endif
