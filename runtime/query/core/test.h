/* A comparison of cells with constants, compiled so that a block of them passes in a tight loop. */
#ifndef TL_QUERY_TEST_H
#define TL_QUERY_TEST_H

#include "parser/base/map.h"
#include "runtime/query/core/spec.h"

typedef enum { TL_EQ, TL_NE, TL_LT, TL_LE, TL_GT, TL_GE, TL_GLOB } tl_comparison;

enum { TL_LISTED_KEYS = 16 }; /* so many are quicker to compare with than to look up */

/* A cell passes if it compares so with any of the values; for TL_NE, if it equals none. So a cell
 * that is not nil passes if it is in the range, in the set or matches, unless `negated`. */
typedef struct {
    enum { TL_IN_RANGE, TL_IN_SET, TL_BY_TEXT } form;
    tl_kind kind;
    tl_comparison comparison;
    bool negated, nil_passes;
    int64_t low, high; /* the range of sort keys, inclusive; of a set, its least and greatest */

    size_t key_count; /* in the set; the first are `listed` as well */
    int64_t listed[TL_LISTED_KEYS];
    TL_VEC(uint64_t) small_keys; /* a bit for each, then a word of none */
    size_t large_count;          /* the others */
    tl_map large_keys;

    TL_VEC(tl_str) texts; /* the patterns, or the one bound of an ordering */
    TL_VEC(uint8_t) memo; /* by string id, as each is first met */
    bool matched;
} tl_test;

/* A block. `kind` is that of the cells. */
tl_test *tl_test_new(tl_ctx *ctx, const tl_kind *kind, tl_comparison comparison);

/* The value's type must unify with the cells', and its text outlive the test. An ordering takes one
 * value, and only TL_EQ and TL_NE take nil. A string that the pool lacks equals no cell. */
bool tl_test_add(tl_ctx *ctx, tl_test *test, tl_value value);

/* Adds each cell of a column that is not nil. Its cells must mean what the tested ones do. */
bool tl_test_add_integers(tl_ctx *ctx, tl_test *test, const tl_column *column);

/* Copies those of `rows` whose cells pass to `kept`, which may be `rows`, and counts them. */
size_t tl_test_keep(tl_ctx *ctx, tl_test *test, const tl_cell *cells, const int32_t *rows,
                    size_t count, int32_t *kept);

/* Whether the bounds that a packed column keeps show that no row of the block at `start` passes. */
bool tl_test_rules_out(const tl_test *test, const tl_column *column, size_t start);

/* After the last block: warns of a glob that matched nothing, if it seems meant as a class. */
void tl_test_finish(tl_ctx *ctx, const tl_test *test, tl_host *host);

#endif
