/* An index of a table's rows by time, so that a window costs what it holds. */
#ifndef TL_QUERY_SPANS_H
#define TL_QUERY_SPANS_H

#include "runtime/query/ops/query.h"

/* The rows of one of the trace's own tables that may touch the time from `from` to `to`, and some
 * of their neighbours, in their order. The trace keeps the index for the next call. */
tl_table *tl_rows_near(tl_ctx *ctx, tl_table *table, tl_table_id id, int64_t from, int64_t to);

#endif
