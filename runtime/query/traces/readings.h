/* An index of readings, each of which holds until the next of its key, so that a window costs what
 * it holds and carries in. */
#ifndef TL_QUERY_READINGS_H
#define TL_QUERY_READINGS_H

#include "runtime/query/ops/query.h"

/* Of one of the trace's own tables, whose rows have no length: each key's last reading before
 * `from`, those from then until `to`, and some others, in their order. The trace keeps the index
 * for the next call. */
tl_table *tl_readings_near(tl_ctx *ctx, tl_table *table, tl_table_id id, tl_names keys,
                           int64_t from, int64_t to);

#endif
