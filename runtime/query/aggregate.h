/* The aggregate functions. Most fold each block of rows into a small state for its group; the
 * others need all of a group's cells at once. */
#ifndef TL_QUERY_AGGREGATE_H
#define TL_QUERY_AGGREGATE_H

#include "runtime/query/groups.h"

typedef struct {
    int64_t count; /* of cells folded in */
    tl_cell cell;
    double a, b;
} tl_fold;

typedef struct tl_aggregate tl_aggregate;

typedef struct {
    const int32_t *groups;
    const tl_cell *cells, *weights;
    size_t len;
} tl_batch;

typedef struct {
    const char *name;
    enum {
        TL_TAKES_ANY,
        TL_TAKES_NUMBERS,
        TL_TAKES_WEIGHT /* numbers, and a weight */,
        TL_TAKES_STRINGS
    } takes;
    tl_kind (*kind)(const tl_kind *input);

    /* Either both of these... */
    void (*fold)(const tl_aggregate *aggregate, const tl_batch *batch);
    tl_cell (*finish)(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_fold *fold);
    /* ...or this, which fills in a cell for each group. */
    bool (*at_once)(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_groups *groups,
                    tl_cell *results);
} tl_function;

struct tl_aggregate {
    const tl_function *function;
    tl_column *column, *weight; /* either may be NULL */
    double percent;
    tl_pool *pool;         /* for the results of a function that takes strings */
    TL_VEC(tl_fold) folds; /* by group */
};

/* Also knows "p95" and the like, whose number it gives in `percent`. */
const tl_function *tl_function_find(tl_ctx *ctx, const char *name, double *percent);

bool tl_percentiles(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_groups *groups,
                    tl_cell *results);
bool tl_paths(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_groups *groups,
              tl_cell *results);

#endif
