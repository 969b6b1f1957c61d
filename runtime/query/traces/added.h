/* Turning the rows that a script gives into rows of `slice` or `counter`, with their tracks. */
#ifndef TL_QUERY_ADDED_H
#define TL_QUERY_ADDED_H

#include "runtime/query/ops/query.h"

/* Reference-counted. Each table has the columns of its schema, and belongs to no trace. */
typedef struct {
    tl_table *rows; /* in time order */
    tl_table *tracks;
    tl_table *args;
} tl_added;

/* The first numbers that the trace does not use yet. */
typedef struct {
    int64_t slice_id, track_id, owner;
} tl_free_ids;

/* `id` is `slice` or `counter`. A row that lacks what it needs is TL_MISUSE. */
tl_added *tl_added_new(tl_ctx *ctx, tl_trace *trace, tl_table_id id, tl_table *given,
                       tl_free_ids first);

/* Puts id, depth, parent_id and self_dur into slices that are sorted by ts and then by falling dur.
 * `tracks` groups them by track. */
bool tl_nest_slices(tl_ctx *ctx, tl_table *slices, const tl_groups *tracks, int64_t first_id);

/* A column that counts up from `first`. */
tl_column *tl_column_count_from(tl_ctx *ctx, int64_t first, size_t len);

#endif
