/* The rows that an operator keeps of a table, given in order, a block at a time. It often keeps
 * few, or all, and then no list as long as the table is made. */
#ifndef TL_QUERY_KEPT_H
#define TL_QUERY_KEPT_H

#include "runtime/query/ops/query.h"

/* Reference-counted. */
typedef struct {
    tl_table *table; /* borrowed */
    size_t len;
    int32_t *rows; /* NULL while they are the table's first `len` */
    size_t room;
} tl_kept;

tl_kept *tl_kept_new(tl_ctx *ctx, tl_table *table);

/* A failure stands in the context. */
void tl_kept_add(tl_ctx *ctx, tl_kept *kept, const int32_t *rows, size_t count);

/* A view of those rows, or the table itself if they are all. NULL if the context has failed. */
tl_table *tl_kept_table(tl_ctx *ctx, tl_kept *kept);

#endif
