/* The operators. Each returns a new reference, which may be to its input, or fails with TL_MISUSE
 * and a sentence for the script's author. The reference in lua/tracelua/reference has their rules.
 */
#ifndef TL_QUERY_QUERY_H
#define TL_QUERY_QUERY_H

#include "runtime/query/core/arithmetic.h"
#include "runtime/query/core/glob.h"
#include "runtime/query/core/groups.h"
#include "runtime/query/core/test.h"

/* --- Choosing rows and columns --- */

/* A cell passes if it compares so with any of the values; for TL_NE, if it equals none. Orderings
 * take one value. */
typedef struct {
    const char *name;
    tl_column *column; /* borrowed; NULL for the table's column of that name */
    tl_comparison comparison;
    const tl_value *values;
    size_t len;
    tl_host *host; /* for warnings; may be NULL */
} tl_condition;

tl_table *tl_query_where(tl_ctx *ctx, tl_table *table, const tl_condition *conditions, size_t len);
tl_table *tl_query_where_expression(tl_ctx *ctx, tl_table *table, const tl_spec *spec);

tl_table *tl_query_select(tl_ctx *ctx, const tl_table *table, tl_names names);

/* The same, where a spec is a name or "name = expression". */
tl_table *tl_query_select_specs(tl_ctx *ctx, const tl_table *table, tl_specs specs);

/* `unit` may be NULL, to keep the column's. */
tl_table *tl_query_derive(tl_ctx *ctx, const tl_table *table, const char *name, tl_column *column,
                          const char *unit);

/* A key is a name or an expression in brackets, and descends with `-` in front. */
tl_table *tl_query_sort(tl_ctx *ctx, tl_table *table, tl_specs keys);
tl_table *tl_query_sort_by_names(tl_ctx *ctx, tl_table *table, tl_names names);

/* The column that one of sort's keys stands for, and its direction. */
tl_column *tl_query_sort_key(tl_ctx *ctx, const tl_table *table, const tl_spec *key,
                             bool *descending);

/* As sort and then head, but a `count` of 0 keeps every row. There is at least one key. */
tl_table *tl_query_top(tl_ctx *ctx, tl_table *table, size_t count, tl_specs keys, tl_names by);
tl_table *tl_query_head(tl_ctx *ctx, tl_table *table, size_t count, tl_names by);
tl_table *tl_query_distinct(tl_ctx *ctx, const tl_table *table, tl_names names);
tl_table *tl_query_concat(tl_ctx *ctx, const tl_table *first, const tl_table *second);
tl_table *tl_query_args(tl_ctx *ctx, const tl_table *table, tl_names keys);
tl_table *tl_query_arg_keys(tl_ctx *ctx, const tl_table *table);

/* The name of the column that tl_query_args adds for `key`, as a new block. */
char *tl_query_arg_name(tl_ctx *ctx, const tl_table *table, const char *key);

typedef enum { TL_ANCESTORS, TL_DESCENDANTS, TL_FOLLOWING, TL_PRECEDING } tl_relation;

/* The slices that are so related to those that the table's `id` names. */
tl_table *tl_query_relatives(tl_ctx *ctx, const tl_table *table, tl_relation relation);

/* A view of the rows that a block numbers, or the table itself if they are all of its rows, in
 * order. */
tl_table *tl_query_take(tl_ctx *ctx, tl_table *table, int32_t *rows, size_t len);

/* --- Summaries --- */

/* A spec is "name = expression over aggregates". Without keys there is always one row. */
tl_table *tl_query_agg(tl_ctx *ctx, const tl_table *table, tl_names keys, tl_specs specs);

/* The same, grouped by every column of `keys`, a table as long as `table`. */
tl_table *tl_query_agg_by(tl_ctx *ctx, const tl_table *table, const tl_table *keys, tl_specs specs);

/* One cell: the aggregate of that name over a whole column. */
tl_column *tl_column_aggregate(tl_ctx *ctx, tl_column *column, const char *function);
tl_column *tl_column_percentile(tl_ctx *ctx, tl_column *column, double percent);

tl_table *tl_query_pivot(tl_ctx *ctx, const tl_table *table, const char *column, const char *value,
                         tl_names by);
tl_table *tl_column_histogram(tl_ctx *ctx, const tl_column *column);

/* --- Two tables --- */

typedef enum { TL_INNER, TL_LEFT, TL_FULL, TL_ANTI, TL_SEMI } tl_how;

typedef struct {
    tl_table *left, *right;
    tl_by by;
    const char *prefix; /* for the right's columns that clash */
} tl_sides;

tl_table *tl_query_join(tl_ctx *ctx, const tl_sides *sides, tl_how how);

/* `on` is the column of both sides that holds their times. */
tl_table *tl_query_asof(tl_ctx *ctx, const tl_sides *sides, const char *on, bool forward,
                        uint64_t tolerance);
tl_table *tl_query_pair(tl_ctx *ctx, const tl_sides *sides, bool fifo);

/* `how` is TL_INNER or TL_LEFT. */
tl_table *tl_query_intersect(tl_ctx *ctx, const tl_sides *sides, tl_how how);
tl_table *tl_query_subtract(tl_ctx *ctx, const tl_sides *sides);

/* --- Series: each keeps the table's rows in their order, and adds columns --- */

typedef enum { TL_DELTA, TL_RATE, TL_CUMSUM, TL_SHIFT } tl_series;

/* `steps` is for TL_SHIFT: how many rows earlier, or later if negative. */
tl_table *tl_query_series(tl_ctx *ctx, const tl_table *table, tl_series series, const char *name,
                          tl_names by, int64_t steps);
tl_table *tl_query_spans(tl_ctx *ctx, const tl_table *table, tl_names by);

/* --- Intervals --- */

/* Rows without a ts are dropped, unless `keep_unplaced`. */
tl_table *tl_query_clip(tl_ctx *ctx, tl_table *table, int64_t from, int64_t to, bool keep_unplaced);
tl_table *tl_query_bucket(tl_ctx *ctx, tl_table *table, int64_t width, int64_t origin);
tl_table *tl_query_flatten(tl_ctx *ctx, tl_table *table, tl_names by);
tl_table *tl_query_merge_overlaps(tl_ctx *ctx, const tl_table *table, tl_names by);

#endif
