/* Resolving a parsed tree against its table: columns, operations, aggregates and types. */
#include "runtime/query/expr/node.h"

static const tl_operation *const families[] = {
    tl_number_operations,
    tl_string_operations,
    tl_comparisons,
    tl_logic_operations,
};

/* Where a node stands. */
typedef enum { IN_ROW, OVER_GROUPS, IN_AGGREGATE } setting;

static bool check(tl_ctx *ctx, tl_node *node, setting where);

bool tl_node_expect(tl_ctx *ctx, const tl_node *operand, tl_type type, const char *user) {
    tl_type given = operand->kind.type;
    if (given == TL_NONE || given == type) return true;
    if (type == TL_NUMBER && tl_type_is_number(given)) return true;
    const char *remedy = "";
    if (type == TL_BOOL) remedy = "; compare, as in x ~= nil, or choose with coalesce or iif";
    if (type == TL_NUMBER && given == TL_STRING) remedy = "; tonumber reads a number from one";
    return TL_NODE_FAIL(ctx, operand, "%s needs %s, not %s%s", user, tl_type_plural(type),
                        tl_type_plural(given), remedy);
}

static bool check_column(tl_ctx *ctx, tl_node *node, setting where) {
    node->column = tl_query_column(ctx, node->expr->table, node->name);
    if (!node->column) return tl_node_blame(ctx, node);
    node->kind = node->column->kind;
    if (where != OVER_GROUPS) return true;
    return TL_NODE_FAIL(
        ctx, node, "in agg, a column stands inside an aggregate, as in first(%.80s)", node->name);
}

/* Of the operations whose names are words, those that narrow rows are operators. */
size_t tl_expr_function_names(const char **names, size_t room) {
    size_t len = 0;
    for (size_t i = 0; i < TL_COUNT(families); i++)
        for (const tl_operation *op = families[i]; op->name && len < room; op++)
            if (op->name[0] >= 'a' && op->name[0] <= 'z' && !op->keep) names[len++] = op->name;
    return len;
}

static bool fail_unknown_function(tl_ctx *ctx, const tl_node *node, setting where) {
    enum { ROOM = 64 };
    static const char *const others[][2] = {
        {"min", "least"},  {"max", "greatest"},    {"if", "iif"},
        {"substr", "sub"}, {"ifnull", "coalesce"}, {"replace", "gsub"},
    };
    for (size_t i = 0; i < TL_COUNT(others); i++)
        if (strcmp(others[i][0], node->name) == 0)
            return TL_NODE_FAIL(ctx, node, "no function '%s'; did you mean '%s'?", node->name,
                                others[i][1]);
    const char *known[ROOM];
    size_t len = where == OVER_GROUPS ? tl_function_names(known, ROOM) : 0;
    len += tl_expr_function_names(known + len, ROOM - len);
    tl_fail_unknown(ctx, "function", node->name, (tl_names){known, len});
    return tl_node_blame(ctx, node);
}

static bool fail_operand_count(tl_ctx *ctx, const tl_node *node, const tl_operation *op) {
    size_t given = node->operands.len;
    if (op->most == TL_ANY_COUNT)
        return TL_NODE_FAIL(ctx, node, "%s takes %zu or more arguments, not %zu", op->name,
                            op->least, given);
    if (op->most > op->least)
        return TL_NODE_FAIL(ctx, node, "%s takes %zu or %zu arguments, not %zu", op->name,
                            op->least, op->most, given);
    return TL_NODE_FAIL(ctx, node, "%s takes %zu argument%s, not %zu", op->name, op->least,
                        op->least == 1 ? "" : "s", given);
}

/* Sets the node's operation. `-` and `~` each name two, which their operands tell apart. */
static bool find_operation(tl_ctx *ctx, tl_node *node, setting where) {
    const tl_operation *named = NULL;
    for (size_t i = 0; i < TL_COUNT(families); i++) {
        for (const tl_operation *op = families[i]; op->name; op++) {
            if (strcmp(op->name, node->name) != 0) continue;
            named = op;
            if (node->operands.len < op->least || node->operands.len > op->most) continue;
            node->operation = op;
            return true;
        }
    }
    return named ? fail_operand_count(ctx, node, named) : fail_unknown_function(ctx, node, where);
}

/* Makes a constant of an operation on constants. One that fails is left as it is, since no row may
 * ever reach it. */
static bool fold(tl_ctx *ctx, tl_node *node) {
    TL_EACH (operand, &node->operands)
        if ((*operand)->form != TL_CONSTANT) return true;
    tl_ctx trial = {.budget = ctx->budget, .cancel = ctx->cancel};
    const tl_cell *cell = tl_node_values(&trial, node, (tl_expr_rows){&(int32_t){0}, 1});
    if (!cell) return trial.status == TL_MISUSE || tl_ctx_adopt(ctx, &trial);
    node->form = TL_CONSTANT;
    node->constant = *cell;
    tl_unref(node->cells);
    node->cells = NULL;
    return true;
}

static bool check_operation(tl_ctx *ctx, tl_node *node, setting where) {
    if (!find_operation(ctx, node, where)) return false;
    TL_EACH (operand, &node->operands)
        if (!check(ctx, *operand, where)) return false;
    return node->operation->check(ctx, node) && fold(ctx, node);
}

static bool check_aggregate(tl_ctx *ctx, tl_node *node, setting where) {
    bool extreme = strcmp(node->name, "min") == 0 || strcmp(node->name, "max") == 0;
    if (where != OVER_GROUPS && extreme && node->operands.len > 1)
        return fail_unknown_function(ctx, node, where);
    if (where == IN_ROW)
        return TL_NODE_FAIL(ctx, node, "%.40s is an aggregate, which stands only in agg",
                            node->name);
    if (where == IN_AGGREGATE) return TL_NODE_FAIL(ctx, node, "aggregates do not nest");
    if (node->operands.len > 2)
        return TL_NODE_FAIL(ctx, node, "%.40s has too many arguments", node->name);

    const tl_kind *kinds[2] = {0};
    for (size_t i = 0; i < node->operands.len; i++) {
        if (!check(ctx, node->operands.at[i], IN_AGGREGATE)) return false;
        kinds[i] = &node->operands.at[i]->kind;
    }
    if (node->filter && !check(ctx, node->filter, IN_AGGREGATE)) return false;
    if (node->filter && !tl_node_expect(ctx, node->filter, TL_BOOL, "where")) return false;

    tl_aggregate *aggregate = &node->aggregate;
    aggregate->function = tl_function_find(node->name, &aggregate->percent);
    aggregate->input = kinds[0];
    aggregate->second = kinds[1];
    if (!tl_aggregate_check(ctx, aggregate, node->name)) return tl_node_blame(ctx, node);
    node->kind = aggregate->function->kind(aggregate->input);
    if (aggregate->function->takes != TL_TAKES_STRINGS) return true;
    node->kind.pool = tl_expr_new_pool(ctx, node->expr);
    aggregate->pool = tl_ref(node->kind.pool);
    return aggregate->pool != NULL;
}

static bool check(tl_ctx *ctx, tl_node *node, setting where) {
    switch (node->form) {
    case TL_COLUMN: return check_column(ctx, node, where);
    case TL_OPERATION: return check_operation(ctx, node, where);
    case TL_AGGREGATE: return check_aggregate(ctx, node, where);
    default: return true;
    }
}

bool tl_node_check(tl_ctx *ctx, tl_node *node, bool summary) {
    return check(ctx, node, summary ? OVER_GROUPS : IN_ROW);
}
