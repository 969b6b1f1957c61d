/* A trace made of given tables, for specs. */
#ifndef TL_QUERY_FIXTURE_H
#define TL_QUERY_FIXTURE_H

#include "runtime/query/core/names.h"

/* An empty trace, to be filled with the two functions below before anything reads it. */
tl_trace *tl_fixture_new(tl_ctx *ctx);

/* Gives it a table, which counts as recorded even if it is empty. It gets the schema's
 * columns, types and units; a column that is not given is nil. */
bool tl_fixture_set_table(tl_ctx *ctx, tl_trace *trace, tl_table_id id, const tl_table *table);
bool tl_fixture_set_events(tl_ctx *ctx, tl_trace *trace, const char *name, const tl_table *table);

/* The table in the schema's columns, types and units, as above. It belongs to no trace. */
tl_table *tl_conform_table(tl_ctx *ctx, tl_table_id id, const tl_table *table);

#endif
