/* Comparisons, `glob` and `in`. One with constants runs as the tl_test that `where` always uses. */
#include "runtime/query/expr/node.h"

#include "runtime/query/core/glob.h"
#include "runtime/query/core/order.h"

/* For each comparison, a bit for each tl_outcome that passes it. */
static const unsigned passing[] = {
    [TL_EQ] = 1U << TL_EQUAL | 1U << TL_BOTH_NIL,
    [TL_NE] = 1U << TL_LESS | 1U << TL_GREATER | 1U << TL_UNORDERED,
    [TL_LT] = 1U << TL_LESS,
    [TL_LE] = 1U << TL_LESS | 1U << TL_EQUAL,
    [TL_GT] = 1U << TL_GREATER,
    [TL_GE] = 1U << TL_GREATER | 1U << TL_EQUAL,
};

static inline tl_outcome compare_integers(int64_t a, int64_t b) {
    return TL_EQUAL + (a > b) - (a < b);
}

static tl_outcome compare_reals(double a, double b) {
    if (isunordered(a, b)) return TL_UNORDERED;
    return TL_EQUAL + (a > b) - (a < b);
}

/* Exact, though the integer may round when it becomes a double. */
static tl_outcome compare_mixed(int64_t integer, double real) {
    tl_outcome rough = compare_reals((double)integer, real);
    int64_t whole;
    if (rough != TL_EQUAL) return rough;
    return tl_real_to_int(real, &whole) ? compare_integers(integer, whole) : TL_LESS;
}

tl_outcome tl_cells_compare(const tl_kind *a_kind, tl_cell a, const tl_kind *b_kind, tl_cell b) {
    if (a == TL_NIL || b == TL_NIL) return a == b ? TL_BOTH_NIL : TL_UNORDERED;
    if (a_kind->type == TL_STRING) {
        int order = tl_str_compare(tl_pool_get(a_kind->pool, a), tl_pool_get(b_kind->pool, b));
        return compare_integers(order, 0);
    }
    bool a_real = tl_type_is_real(a_kind->type), b_real = tl_type_is_real(b_kind->type);
    if (a_real && b_real) return compare_reals(tl_cell_to_real(a), tl_cell_to_real(b));
    if (b_real) return compare_mixed(a, tl_cell_to_real(b));
    if (!a_real) return compare_integers(a, b);
    tl_outcome reversed = compare_mixed(b, tl_cell_to_real(a));
    return reversed == TL_UNORDERED ? reversed : TL_GREATER - reversed;
}

static bool expect_comparable(tl_ctx *ctx, const tl_node *at, const tl_kind *a, tl_type b) {
    tl_type both;
    if (tl_type_unify(a->type, b, &both)) return true;
    bool timed = b == TL_STRING && tl_kind_has_unit(a, "ns");
    return TL_NODE_FAIL(
        ctx, at, "%s do not compare with %s%s", tl_type_plural(a->type), tl_type_plural(b),
        timed ? "; write 5ms without quotes, or bind tracelua.duration(\"5ms\")" : "");
}

/* Adds a value to the node's test of its first operand. A string that the operand has yet to make
 * gets its id now. */
static bool add_to_test(tl_ctx *ctx, tl_node *node, tl_value value) {
    tl_pool *pool = node->operands.at[0]->kind.pool;
    if (value.type == TL_STRING) {
        TL_EACH (own, &node->expr->pools)
            if (*own == pool && !tl_pool_intern(ctx, pool, value.text)) return false;
    }
    return tl_test_add(ctx, node->test, value);
}

static tl_value value_of(const tl_node *constant) {
    return tl_value_of(&constant->kind, constant->constant);
}

static bool is_value(const tl_node *node) {
    return node->form == TL_CONSTANT && node->constant != TL_NIL;
}

static bool check_comparison(tl_ctx *ctx, tl_node *node) {
    static const tl_comparison mirrored[] = {TL_EQ, TL_NE, TL_GT, TL_GE, TL_LT, TL_LE};
    tl_comparison comparison = node->operation->variant;
    tl_node *a = node->operands.at[0], *b = node->operands.at[1];
    node->kind = tl_kind_of(TL_BOOL, "");
    if (!expect_comparable(ctx, node, &a->kind, b->kind.type)) return false;
    if (is_value(a) && b->form != TL_CONSTANT) {
        node->operands.at[1] = a;
        node->operands.at[0] = b;
        comparison = mirrored[comparison];
    } else if (!is_value(b) && !(b->form == TL_CONSTANT && comparison <= TL_NE)) {
        return true;
    }
    node->test = tl_test_new(ctx, &node->operands.at[0]->kind, comparison);
    return node->test && add_to_test(ctx, node, value_of(node->operands.at[1]));
}

static size_t keep_comparison(tl_ctx *ctx, tl_node *node, tl_expr_rows rows, int32_t *kept) {
    tl_node *a = node->operands.at[0], *b = node->operands.at[1];
    const tl_cell *x = tl_node_values(ctx, a, rows);
    if (x && node->test) return tl_test_keep(ctx, node->test, x, rows.at, rows.len, kept);
    const tl_cell *y = x ? tl_node_values(ctx, b, rows) : NULL;
    if (!y) return 0;

    const tl_comparison comparison = node->operation->variant;
    const unsigned passes = passing[comparison];
    bool same_ids = a->kind.pool && a->kind.pool == b->kind.pool && comparison <= TL_NE;
    bool plain = same_ids || (a->kind.type <= TL_INT && b->kind.type <= TL_INT);
    size_t len = 0;
    for (size_t i = 0; i < rows.len; i++) {
        tl_outcome outcome = plain && x[i] != TL_NIL && y[i] != TL_NIL
                                 ? compare_integers(x[i], y[i])
                                 : tl_cells_compare(&a->kind, x[i], &b->kind, y[i]);
        kept[len] = rows.at[i];
        len += passes >> outcome & 1;
    }
    return len;
}

static bool check_glob(tl_ctx *ctx, tl_node *node) {
    const tl_node *text = node->operands.at[0], *pattern = node->operands.at[1];
    node->kind = tl_kind_of(TL_BOOL, "");
    if (!tl_node_expect(ctx, text, TL_STRING, "glob")) return false;
    if (!tl_node_expect(ctx, pattern, TL_STRING, "glob")) return false;
    if (!is_value(pattern)) return true;
    node->test = tl_test_new(ctx, &text->kind, TL_GLOB);
    return node->test && tl_test_add(ctx, node->test, value_of(pattern));
}

static size_t keep_glob(tl_ctx *ctx, tl_node *node, tl_expr_rows rows, int32_t *kept) {
    tl_node *text = node->operands.at[0], *pattern = node->operands.at[1];
    const tl_cell *texts = tl_node_values(ctx, text, rows);
    if (texts && node->test) return tl_test_keep(ctx, node->test, texts, rows.at, rows.len, kept);
    const tl_cell *patterns = texts ? tl_node_values(ctx, pattern, rows) : NULL;
    size_t len = 0;
    for (size_t i = 0; patterns && i < rows.len && tl_ctx_ok(ctx); i++) {
        if (texts[i] == TL_NIL || patterns[i] == TL_NIL) continue;
        kept[len] = rows.at[i];
        len += tl_glob_match(tl_pool_get(pattern->kind.pool, patterns[i]),
                             tl_pool_get(text->kind.pool, texts[i]));
    }
    return len;
}

/* Nil is in no set. `item` is where the value was written. */
static bool add_member(tl_ctx *ctx, tl_node *node, const tl_node *item, tl_value value) {
    if (!expect_comparable(ctx, item, &node->operands.at[0]->kind, value.type)) return false;
    return value.type == TL_NONE || add_to_test(ctx, node, value);
}

static bool add_bound_members(tl_ctx *ctx, tl_node *node, const tl_node *item) {
    const tl_column *column = item->bound->column;
    if (!column) {
        for (size_t i = 0; i < item->bound->len; i++)
            if (!add_member(ctx, node, item, item->bound->list[i])) return false;
        return true;
    }
    if (!expect_comparable(ctx, item, &node->operands.at[0]->kind, column->kind.type)) return false;
    if (column->kind.type == TL_INT && node->operands.at[0]->kind.type == TL_INT)
        return tl_test_add_integers(ctx, node->test, column);
    TL_BLOCKS (ctx, at, count, column->len) {
        tl_cell cells[TL_BLOCK];
        tl_column_read(column, at, count, cells);
        for (size_t i = 0; i < count; i++)
            if (!add_member(ctx, node, item, tl_value_of(&column->kind, cells[i]))) return false;
    }
    return tl_ctx_ok(ctx);
}

/* The constants go into the test, and only the other items stay as operands. */
static bool check_in(tl_ctx *ctx, tl_node *node) {
    const tl_kind *kind = &node->operands.at[0]->kind;
    node->kind = tl_kind_of(TL_BOOL, "");
    node->test = tl_test_new(ctx, kind, TL_EQ);
    size_t len = 1;
    for (size_t i = 1; i < node->operands.len && tl_ctx_ok(ctx); i++) {
        tl_node *item = node->operands.at[i];
        if (item->form == TL_BOUND_SET)
            add_bound_members(ctx, node, item);
        else if (item->form == TL_CONSTANT)
            add_member(ctx, node, item, value_of(item));
        else if (expect_comparable(ctx, item, kind, item->kind.type))
            node->operands.at[len++] = item;
    }
    node->operands.len = len;
    return tl_ctx_ok(ctx);
}

static size_t keep_in(tl_ctx *ctx, tl_node *node, tl_expr_rows rows, int32_t *kept) {
    tl_node *sought = node->operands.at[0];
    const tl_cell *cells = tl_node_values(ctx, sought, rows);
    if (!cells) return 0;
    if (node->operands.len == 1)
        return tl_test_keep(ctx, node->test, cells, rows.at, rows.len, kept);

    /* The test is asked for positions in `rows`, so that each can be marked as found. */
    int32_t *positions = tl_node_room(ctx, node, 0);
    TL_AUTO bool *found = tl_zeros(ctx, rows.len, sizeof *found);
    if (!positions || !found) return 0;
    tl_expr_rows_from(0, rows.len, positions);
    size_t len = tl_test_keep(ctx, node->test, cells, positions, rows.len, positions);
    for (size_t i = 0; i < len; i++) found[positions[i]] = true;
    for (size_t k = 1; k < node->operands.len; k++) {
        tl_node *item = node->operands.at[k];
        const tl_cell *items = tl_node_values(ctx, item, rows);
        if (!items) return 0;
        for (size_t i = 0; i < rows.len; i++)
            found[i] |=
                tl_cells_compare(&sought->kind, cells[i], &item->kind, items[i]) == TL_EQUAL;
    }
    len = 0;
    for (size_t i = 0; i < rows.len; i++)
        if (found[i]) kept[len++] = rows.at[i];
    return len;
}

const tl_operation tl_comparisons[] = {
    {"==", 2, 2, check_comparison, .keep = keep_comparison, .variant = TL_EQ},
    {"~=", 2, 2, check_comparison, .keep = keep_comparison, .variant = TL_NE},
    {"<", 2, 2, check_comparison, .keep = keep_comparison, .variant = TL_LT},
    {"<=", 2, 2, check_comparison, .keep = keep_comparison, .variant = TL_LE},
    {">", 2, 2, check_comparison, .keep = keep_comparison, .variant = TL_GT},
    {">=", 2, 2, check_comparison, .keep = keep_comparison, .variant = TL_GE},
    {"glob", 2, 2, check_glob, .keep = keep_glob},
    {"in", 1, TL_ANY_COUNT, check_in, .keep = keep_in},
    {0},
};
