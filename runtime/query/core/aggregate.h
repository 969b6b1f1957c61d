/* The aggregate functions. Most fold each block of rows into a small state for its group; the
 * others need all of a group's cells at once. */
#ifndef TL_QUERY_AGGREGATE_H
#define TL_QUERY_AGGREGATE_H

#include "runtime/query/core/groups.h"

typedef struct {
    int64_t count; /* of cells folded in */
    tl_cell cell;
    union {
        double a;
        tl_cell by; /* of arg_min and arg_max */
    };
    double b;
} tl_fold;

typedef struct tl_aggregate tl_aggregate;

/* A block: the cells of a column by group, as far in order as its percentiles have needed. */
typedef struct tl_ranking tl_ranking;

typedef struct {
    const int32_t *groups;
    const tl_cell *cells, *seconds; /* the two arguments */
    size_t len;
    bool is_one_group; /* as it is without keys, and often where a key rises with time */
} tl_batch;

typedef struct {
    const char *name;
    enum {
        TL_TAKES_ANY,
        TL_TAKES_NUMBERS,
        TL_TAKES_WEIGHT /* numbers, and a weight */,
        TL_TAKES_STRINGS,
        TL_TAKES_BY /* anything, and what to compare */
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
    const tl_kind *input, *second; /* of its arguments; borrowed, and either may be NULL */
    tl_column *column, *weight;    /* their cells, only for `at_once` */
    double percent;
    tl_ranking **ranking;  /* which one percentile leaves for the next; the caller drops it */
    tl_pool *pool;         /* for the results of a function that takes strings */
    TL_VEC(tl_fold) folds; /* by group */
};

/* Also knows "p95" and the like, whose number it gives in `percent`. NULL if there is none. */
const tl_function *tl_function_find(const char *name, double *percent);

/* Lists as many of the functions' names as there is room for, and counts them. */
size_t tl_function_names(const char **names, size_t room);

/* Whether the arguments suit the function. `call` names it in the error. */
bool tl_aggregate_check(tl_ctx *ctx, const tl_aggregate *aggregate, const char *call);
void tl_aggregate_release(tl_aggregate *aggregate);

/* If there is only one group, `groups->of_row` is not read. */
bool tl_percentiles(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_groups *groups,
                    tl_cell *results);
bool tl_paths(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_groups *groups,
              tl_cell *results);

#endif
