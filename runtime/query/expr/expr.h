/* Expressions. A text is parsed into a tree of nodes, which is checked against a table's columns
 * and then run a block of rows at a time. Each node has one block of cells for its results, so no
 * step makes a whole column. A node is asked only about the rows that reach it: that is what makes
 * `and` cheap, and keeps an overflow in a branch not taken from being an error.
 *
 * docs/expressions.md describes the language. */
#ifndef TL_QUERY_EXPR_EXPR_H
#define TL_QUERY_EXPR_EXPR_H

#include "runtime/query/core/aggregate.h"
#include "runtime/query/core/spec.h"
#include "runtime/query/core/test.h"

/* Ascending row numbers, all of one block. */
typedef struct {
    const int32_t *at;
    size_t len;
} tl_expr_rows;

/* Writes `count` row numbers from `start` into `room`. */
tl_expr_rows tl_expr_rows_from(size_t start, size_t count, int32_t *room);

typedef struct tl_expr tl_expr;
typedef struct tl_node tl_node;
typedef struct tl_operation tl_operation;

struct tl_node {
    enum {
        TL_CONSTANT,
        TL_COLUMN,
        TL_BOUND_SET, /* a list or a column, after `in` */
        TL_OPERATION, /* an operator or a function */
        TL_AGGREGATE, /* read as a column, once `agg` has given it one */
    } form;
    tl_expr *expr;              /* which owns it */
    size_t place;               /* the offset in the text */
    size_t height;              /* of the tree under it */
    const char *name;           /* of the column, the operation or the aggregate */
    TL_VEC(tl_node *) operands; /* an aggregate's are its arguments */
    tl_kind kind;               /* of its results; the pool is borrowed */

    tl_cell constant;
    tl_column *column;
    const tl_bound *bound;
    const tl_operation *operation;
    void *state;            /* a block that the operation keeps */
    tl_test *test;          /* of a comparison with constants */
    tl_aggregate aggregate; /* see tl_aggregate_check */
    tl_node *filter;        /* an aggregate's condition, or NULL */

    tl_cell *cells; /* its latest results */
    int32_t *rows;  /* room for two lists of rows */
};

/* A block. It borrows its table and what its spec points to. */
struct tl_expr {
    const tl_table *table;
    tl_spec spec;
    tl_node *root;
    bool descending;         /* of a sort key */
    TL_VEC(tl_node *) nodes; /* all of them */
    tl_pool *constants;      /* its strings and names */
    TL_VEC(tl_pool *) pools; /* those that it fills as it runs */
};

typedef enum {
    TL_AS_VALUE,
    TL_AS_CONDITION,
    TL_AS_SORT_KEY, /* a `-` in front is a direction */
    TL_AS_SUMMARY,  /* columns stand only inside aggregates */
} tl_expr_use;

/* Parses the text and checks its names and types, without reading a row. Except in a summary, a
 * text that is exactly a column's name is that column. */
tl_expr *tl_expr_compile(tl_ctx *ctx, const tl_table *table, const tl_spec *spec, tl_expr_use use);

/* A cell for each of `rows`, good until the node is next asked; NULL on failure. */
const tl_cell *tl_node_values(tl_ctx *ctx, tl_node *node, tl_expr_rows rows);

/* Copies the rows for which the node is true to `kept`, which may be `rows.at`, and counts them.
 * Look at the context afterwards. */
size_t tl_node_keep(tl_ctx *ctx, tl_node *node, tl_expr_rows rows, int32_t *kept);

/* Whether the condition is known to be false of the whole block at `start`, without reading it. */
bool tl_node_rules_out(const tl_node *node, size_t start);

/* The results for rows 0 to `len`, with nil where `filter`, unless NULL, is not true. */
tl_column *tl_node_column(tl_ctx *ctx, tl_node *node, tl_node *filter, size_t len);

/* Adds the node's place to the context's error, unless that has one. Returns false. */
bool tl_node_blame(tl_ctx *ctx, const tl_node *node);

/* Gives the warnings that are known only after the last row. */
void tl_expr_finish(tl_ctx *ctx, const tl_expr *expr);

/* A node's type is fixed before any row, but a text may spell any number. `tonumber` gives
 * integers, which stay exact beyond 2^53, and fails the run if it meets a fraction. This then
 * clears the failure and returns true, and when the caller compiles and runs again, it gives
 * TL_NUMBER. */
bool tl_expr_should_retry(tl_ctx *ctx, const tl_spec *spec);

/* Lists as many of the functions, other than aggregates, as there is room for, and counts them. */
size_t tl_expr_function_names(const char **names, size_t room);

/* Compiles and runs. `descending`, unless NULL, makes it a sort key, and gets its direction. */
tl_column *tl_expr_column(tl_ctx *ctx, const tl_table *table, const tl_spec *spec,
                          bool *descending);

#endif
