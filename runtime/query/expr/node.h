/* What the parts of the expression engine share. */
#ifndef TL_QUERY_EXPR_NODE_H
#define TL_QUERY_EXPR_NODE_H

#include "runtime/query/expr/expr.h"

typedef enum { TL_NO_LOGIC, TL_AND, TL_OR, TL_NOT } tl_logic;

/* An operator or a function. Adding one is a row in a table below, and its functions. */
struct tl_operation {
    const char *name;
    size_t least, most; /* operands */

    /* Checks the operands' types, and sets the node's kind. It may wrap them in conversions. */
    bool (*check)(tl_ctx *ctx, tl_node *node);

    /* One of these two: fills `node->cells`, or does as tl_node_keep says. There is a row at
     * least. */
    bool (*compute)(tl_ctx *ctx, tl_node *node, tl_expr_rows rows);
    size_t (*keep)(tl_ctx *ctx, tl_node *node, tl_expr_rows rows, int32_t *kept);

    int variant; /* tells apart the operations that share functions */
    tl_logic logic;
};

#define TL_ANY_COUNT SIZE_MAX

/* Each ends with a row without a name. */
extern const tl_operation tl_number_operations[], tl_string_operations[], tl_comparisons[],
    tl_logic_operations[];

/* --- Building --- */

/* The tree of the expression's text, with nothing resolved yet. */
tl_node *tl_expr_parse(tl_ctx *ctx, tl_expr *expr);

/* Resolves names, sets kinds and folds constants. `summary` is as for TL_AS_SUMMARY. */
bool tl_node_check(tl_ctx *ctx, tl_node *node, bool summary);

/* Nodes belong to their expression. */
tl_node *tl_node_new(tl_ctx *ctx, tl_expr *expr, int form, size_t place, const char *name);
bool tl_node_set_constant(tl_ctx *ctx, tl_node *node, tl_value value);

/* Puts an operation on one operand in the place of `*operand`. */
bool tl_node_wrap(tl_ctx *ctx, tl_node **operand, const tl_operation *operation, tl_kind kind);

/* A pool for strings that the expression will make. Borrowed. */
tl_pool *tl_expr_new_pool(tl_ctx *ctx, tl_expr *expr);

/* Fails with a message and the place, which is an offset in the text. Returns false. */
bool tl_expr_fail(tl_ctx *ctx, const tl_expr *expr, size_t place, const char *format, ...)
    TL_PRINTF(4);
bool tl_expr_blame(tl_ctx *ctx, const tl_expr *expr, size_t place);
#define TL_NODE_FAIL(ctx, node, ...) tl_expr_fail(ctx, (node)->expr, (node)->place, __VA_ARGS__)

/* --- Types. An operand of type TL_NONE suits any use. --- */

/* `user` names what takes the operand, for the error. TL_NUMBER stands for any number. */
bool tl_node_expect(tl_ctx *ctx, const tl_node *operand, tl_type type, const char *user);

/* Converts a number to an integer, which fails at a row where it is not whole. */
bool tl_node_make_integer(tl_ctx *ctx, tl_node **operand, const char *user);

/* Converts an operand to a kind that its type unifies to. */
bool tl_node_make_real(tl_ctx *ctx, tl_node **operand);
bool tl_node_move_strings(tl_ctx *ctx, tl_node **operand, tl_pool *pool);

/* --- Running --- */

/* The outcomes of comparing two cells. NaN, and nil beside a value, are unordered. */
typedef enum { TL_LESS, TL_EQUAL, TL_GREATER, TL_UNORDERED, TL_BOTH_NIL } tl_outcome;

tl_outcome tl_cells_compare(const tl_kind *a_kind, tl_cell a, const tl_kind *b_kind, tl_cell b);

/* Copies those of `rows` that are not in `subset` to `out`, which may be `rows.at`. */
size_t tl_expr_rows_without(tl_expr_rows rows, tl_expr_rows subset, int32_t *out);

/* Whether the node is a condition for which, given so many rows, tl_node_keep_marked is the quicker
 * way to do as tl_node_keep. */
bool tl_node_should_mark(const tl_node *node, size_t count);
size_t tl_node_keep_marked(const tl_node *node, tl_expr_rows rows, int32_t *kept);

/* One of the node's two lists of rows. NULL on failure. */
int32_t *tl_node_room(tl_ctx *ctx, tl_node *node, int which);

#endif
