/* Operations that choose: `and`, `or` and `not` among rows, and `case` and its kin among values. */
#include "runtime/query/expr/node.h"

/* How a function chooses among its values. */
enum { CONDITIONS, FIRST_KNOWN, LEAST, GREATEST };

static bool check_logic(tl_ctx *ctx, tl_node *node) {
    node->kind = tl_kind_of(TL_BOOL, "");
    TL_EACH (operand, &node->operands)
        if (!tl_node_expect(ctx, *operand, TL_BOOL, node->name)) return false;
    return true;
}

/* Each operand sees the rows that passed the one before. */
static size_t keep_all(tl_ctx *ctx, tl_node *node, tl_expr_rows rows, int32_t *kept) {
    TL_EACH (operand, &node->operands)
        rows = (tl_expr_rows){kept, tl_node_keep(ctx, *operand, rows, kept)};
    return rows.len;
}

/* `not`: the rows that pass no operand. Each sees those that failed the one before. */
static size_t keep_none(tl_ctx *ctx, tl_node *node, tl_expr_rows rows, int32_t *kept) {
    int32_t *passed = tl_node_room(ctx, node, 0);
    if (!passed) return 0;
    TL_EACH (operand, &node->operands) {
        size_t len = tl_node_keep(ctx, *operand, rows, passed);
        rows = (tl_expr_rows){kept, tl_expr_rows_without(rows, (tl_expr_rows){passed, len}, kept)};
    }
    return rows.len;
}

/* `or` keeps a third list, of the rows that have passed nothing yet, as its state. */
static size_t keep_any(tl_ctx *ctx, tl_node *node, tl_expr_rows rows, int32_t *kept) {
    if (!node->state) node->state = tl_array(ctx, TL_BLOCK, sizeof *kept);
    if (!node->state) return 0;
    size_t len = keep_none(ctx, node, rows, node->state);
    return tl_expr_rows_without(rows, (tl_expr_rows){node->state, len}, kept);
}

/* Whether the operand is a value that the node may give, rather than a condition. */
static bool is_branch(const tl_node *node, size_t position) {
    bool has_conditions = node->operation->variant == CONDITIONS;
    return !has_conditions || position % 2 == 1 || position + 1 == node->operands.len;
}

/* Gives the node the type that holds every branch, their unit unless they differ in it, and for
 * strings their pool, or a new one if they differ in that. */
static bool unify_branches(tl_ctx *ctx, tl_node *node) {
    tl_kind *kind = &node->kind;
    const char *unit = "";
    bool units_differ = false, pools_differ = false;
    for (size_t i = 0; i < node->operands.len; i++) {
        const tl_node *branch = node->operands.at[i];
        if (!is_branch(node, i)) continue;
        tl_type so_far = kind->type;
        if (!tl_type_unify(so_far, branch->kind.type, &kind->type))
            return TL_NODE_FAIL(ctx, branch, "the values of %s must have one type, not %s and %s",
                                node->name, tl_type_plural(so_far),
                                tl_type_plural(branch->kind.type));
        if (!*unit) unit = branch->kind.unit;
        if (!kind->pool) kind->pool = branch->kind.pool;
        units_differ |= *branch->kind.unit && !tl_kind_has_unit(&branch->kind, unit);
        pools_differ |= branch->kind.pool && branch->kind.pool != kind->pool;
    }
    tl_pool *pool = pools_differ ? tl_expr_new_pool(ctx, node->expr) : kind->pool;
    *kind = tl_kind_of(kind->type, units_differ ? "" : unit);
    kind->pool = pool;
    return tl_ctx_ok(ctx);
}

static bool check_branches(tl_ctx *ctx, tl_node *node) {
    if (node->operation->variant == CONDITIONS && node->operands.len % 2 == 0)
        return TL_NODE_FAIL(ctx, node,
                            "case takes pairs of a condition and a value, and then the "
                            "value for other rows, which may be nil");
    if (!unify_branches(ctx, node)) return false;
    for (size_t i = 0; i < node->operands.len && tl_ctx_ok(ctx); i++) {
        tl_node **operand = &node->operands.at[i];
        if (!is_branch(node, i))
            tl_node_expect(ctx, *operand, TL_BOOL, "a condition");
        else if (node->kind.type == TL_STRING)
            tl_node_move_strings(ctx, operand, node->kind.pool);
        else if (tl_type_is_real(node->kind.type))
            tl_node_make_real(ctx, operand);
    }
    return tl_ctx_ok(ctx);
}

/* Branches each fill in some of the node's rows. Until `close_gaps`, a row's cell stands at that
 * row's distance from the `first` one. */
static const tl_cell *fill_in(tl_ctx *ctx, tl_node *node, int32_t first, tl_node *branch,
                              tl_expr_rows rows) {
    const tl_cell *cells = tl_node_values(ctx, branch, rows);
    if (!cells) return NULL;
    for (size_t i = 0; i < rows.len; i++) node->cells[rows.at[i] - first] = cells[i];
    return cells;
}

static void close_gaps(tl_node *node, tl_expr_rows rows) {
    for (size_t i = 0; i < rows.len; i++) node->cells[i] = node->cells[rows.at[i] - rows.at[0]];
}

static bool compute_case(tl_ctx *ctx, tl_node *node, tl_expr_rows rows) {
    int32_t *passed = tl_node_room(ctx, node, 0), *rest = tl_node_room(ctx, node, 1);
    if (!passed || !rest) return false;
    tl_node **operand = node->operands.at, **last = operand + node->operands.len - 1;
    tl_expr_rows left = rows;
    for (; operand < last; operand += 2) {
        tl_expr_rows chosen = {passed, tl_node_keep(ctx, operand[0], left, passed)};
        if (!fill_in(ctx, node, rows.at[0], operand[1], chosen)) return false;
        left = (tl_expr_rows){rest, tl_expr_rows_without(left, chosen, rest)};
    }
    if (!tl_ctx_ok(ctx) || !fill_in(ctx, node, rows.at[0], *last, left)) return false;
    close_gaps(node, rows);
    return true;
}

static bool compute_coalesce(tl_ctx *ctx, tl_node *node, tl_expr_rows rows) {
    int32_t *rest = tl_node_room(ctx, node, 0);
    if (!rest) return false;
    tl_expr_rows left = rows;
    TL_EACH (operand, &node->operands) {
        const tl_cell *cells = fill_in(ctx, node, rows.at[0], *operand, left);
        if (!cells) return false;
        size_t len = 0;
        for (size_t i = 0; i < left.len; i++) {
            rest[len] = left.at[i];
            len += cells[i] == TL_NIL;
        }
        left = (tl_expr_rows){rest, len};
    }
    close_gaps(node, rows);
    return true;
}

static bool compute_extreme(tl_ctx *ctx, tl_node *node, tl_expr_rows rows) {
    const tl_outcome wins = node->operation->variant == LEAST ? TL_LESS : TL_GREATER;
    const tl_kind *kind = &node->kind;
    tl_cell *best = node->cells;
    for (size_t k = 0; k < node->operands.len; k++) {
        const tl_cell *cells = tl_node_values(ctx, node->operands.at[k], rows);
        if (!cells) return false;
        for (size_t i = 0; i < rows.len; i++)
            if (k == 0 || cells[i] == TL_NIL ||
                tl_cells_compare(kind, cells[i], kind, best[i]) == wins)
                best[i] = cells[i];
    }
    return true;
}

const tl_operation tl_logic_operations[] = {
    {"and", 2, TL_ANY_COUNT, check_logic, .keep = keep_all, .logic = TL_AND},
    {"or", 2, TL_ANY_COUNT, check_logic, .keep = keep_any, .logic = TL_OR},
    {"not", 1, 1, check_logic, .keep = keep_none, .logic = TL_NOT},
    {"iif", 3, 3, check_branches, compute_case, .variant = CONDITIONS},
    {"case", 3, TL_ANY_COUNT, check_branches, compute_case, .variant = CONDITIONS},
    {"coalesce", 2, TL_ANY_COUNT, check_branches, compute_coalesce, .variant = FIRST_KNOWN},
    {"least", 2, TL_ANY_COUNT, check_branches, compute_extreme, .variant = LEAST},
    {"greatest", 2, TL_ANY_COUNT, check_branches, compute_extreme, .variant = GREATEST},
    {0},
};
