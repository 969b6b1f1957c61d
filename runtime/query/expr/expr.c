/* An expression's life: making its nodes, compiling it, and saying where in its text a fault is. */
#include "runtime/query/expr/node.h"

#include <stdarg.h>
#include <stdio.h>

static const char place_lead[] = " (at character ";

static bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

bool tl_expr_blame(tl_ctx *ctx, const tl_expr *expr, size_t place) {
    enum { AROUND = 40, ROOM = 2 * AROUND + 60 };
    if (ctx->status != TL_MISUSE || strstr(ctx->message, place_lead)) return false;
    if (!expr->spec.host) return false; /* no script wrote this text */
    const char *text = expr->spec.text;
    size_t len = strlen(text), character = 1;
    for (size_t i = 0; i < place; i++) character += !continues_character(text[i]);

    size_t from = place > AROUND ? place - AROUND : 0;
    size_t to = TL_MIN(len, from + (size_t)2 * AROUND);
    while (from < place && continues_character(text[from])) from++;
    while (to > place && continues_character(text[to])) to--;
    char excerpt[2 * AROUND + 1] = "";
    memcpy(excerpt, text + from, to - from);
    for (char *at = excerpt; *at; at++)
        if ((uint8_t)*at < ' ') *at = ' ';

    size_t used = TL_MIN(strlen(ctx->message), sizeof ctx->message - ROOM);
    snprintf(ctx->message + used, sizeof ctx->message - used, "%s%zu of \"%s%s%s\")", place_lead,
             character, from ? "..." : "", excerpt, to < len ? "..." : "");
    return false;
}

bool tl_node_blame(tl_ctx *ctx, const tl_node *node) {
    return tl_expr_blame(ctx, node->expr, node->place);
}

bool tl_expr_fail(tl_ctx *ctx, const tl_expr *expr, size_t place, const char *format, ...) {
    char message[sizeof ctx->message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    tl_fail(ctx, TL_MISUSE, "%s", message);
    return tl_expr_blame(ctx, expr, place);
}

static void destroy_node(void *block) {
    tl_node *node = block;
    tl_unref(node->operands.at);
    tl_unref(node->column);
    tl_unref(node->state);
    tl_unref(node->test);
    tl_aggregate_release(&node->aggregate);
    tl_unref(node->cells);
    tl_unref(node->rows);
}

tl_node *tl_node_new(tl_ctx *ctx, tl_expr *expr, int form, size_t place, const char *name) {
    TL_AUTO tl_node *node = tl_new(ctx, sizeof *node, destroy_node);
    if (!node || !TL_PUSH(ctx, &expr->nodes, node)) return NULL;
    *node = (tl_node){.form = form, .expr = expr, .place = place, .name = name};
    return tl_ref(node);
}

bool tl_node_set_constant(tl_ctx *ctx, tl_node *node, tl_value value) {
    node->form = TL_CONSTANT;
    node->kind.type = value.type;
    node->constant = value.cell;
    if (value.type == TL_NONE) {
        node->constant = TL_NIL;
    } else if (value.type == TL_STRING) {
        node->kind.pool = node->expr->constants;
        node->constant = tl_pool_intern(ctx, node->kind.pool, value.text);
    } else if (value.type != TL_INT && value.cell == TL_NIL) {
        node->constant = tl_cell_of_real(NAN); /* one NaN has nil's bits */
    } else if (value.cell == TL_NIL) {
        return TL_NODE_FAIL(ctx, node, "this integer stands for nil, so no cell can hold it");
    }
    return tl_ctx_ok(ctx);
}

bool tl_node_wrap(tl_ctx *ctx, tl_node **operand, const tl_operation *operation, tl_kind kind) {
    tl_node *inner = *operand;
    tl_node *outer = tl_node_new(ctx, inner->expr, TL_OPERATION, inner->place, operation->name);
    if (!outer || !TL_PUSH(ctx, &outer->operands, inner)) return false;
    outer->operation = operation;
    outer->kind = kind;
    *operand = outer;
    return true;
}

tl_pool *tl_expr_new_pool(tl_ctx *ctx, tl_expr *expr) {
    TL_AUTO tl_pool *pool = tl_pool_new(ctx);
    return pool && TL_PUSH(ctx, &expr->pools, pool) ? tl_ref(pool) : NULL;
}

static void destroy_expr(void *block) {
    tl_expr *expr = block;
    TL_EACH (node, &expr->nodes) tl_unref(*node);
    TL_EACH (pool, &expr->pools) tl_unref(*pool);
    tl_unref(expr->nodes.at);
    tl_unref(expr->pools.at);
    tl_unref(expr->constants);
}

/* NULL if the text, with or without the blanks around it, is not exactly a column's name. */
static tl_node *named_column(tl_ctx *ctx, tl_expr *expr) {
    const char *name = expr->spec.text;
    if (!tl_trace_has_column(expr->table, name)) {
        TL_AUTO char *trimmed = tl_spec_trim(ctx, tl_str_of(name));
        if (!trimmed || !tl_trace_has_column(expr->table, trimmed)) return NULL;
        tl_string_id id = tl_pool_intern(ctx, expr->constants, tl_str_of(trimmed));
        if (!id) return NULL;
        name = tl_pool_get(expr->constants, id).at;
    }
    return tl_node_new(ctx, expr, TL_COLUMN, 0, name);
}

static bool is_negation(const tl_node *node) {
    return node->form == TL_OPERATION && node->operands.len == 1 && strcmp(node->name, "-") == 0;
}

tl_expr *tl_expr_compile(tl_ctx *ctx, const tl_table *table, const tl_spec *spec, tl_expr_use use) {
    TL_AUTO tl_expr *expr = tl_new(ctx, sizeof *expr, destroy_expr);
    if (!expr) return NULL;
    *expr = (tl_expr){.table = table, .spec = *spec, .constants = tl_pool_new(ctx)};
    if (!expr->constants) return NULL;
    if (use != TL_AS_SUMMARY) expr->root = named_column(ctx, expr);
    if (!expr->root && tl_ctx_ok(ctx)) expr->root = tl_expr_parse(ctx, expr);
    if (!expr->root) return NULL;

    expr->descending = use == TL_AS_SORT_KEY && is_negation(expr->root);
    if (expr->descending) expr->root = expr->root->operands.at[0];
    if (!tl_node_check(ctx, expr->root, use == TL_AS_SUMMARY)) return NULL;
    if (use == TL_AS_CONDITION && !tl_node_expect(ctx, expr->root, TL_BOOL, "where")) return NULL;
    return tl_ref(expr);
}

void tl_expr_finish(tl_ctx *ctx, const tl_expr *expr) {
    TL_EACH (node, &expr->nodes)
        if ((*node)->test) tl_test_finish(ctx, (*node)->test, expr->spec.host);
}

bool tl_expr_should_retry(tl_ctx *ctx, const tl_spec *spec) {
    tl_host *host = spec->host;
    if (!host || host->numerals != TL_MET_FRACTION || ctx->status != TL_MISUSE) return false;
    host->numerals = TL_ANY_NUMBERS;
    ctx->status = TL_OK;
    return true;
}

static tl_column *run(tl_ctx *ctx, const tl_table *table, const tl_spec *spec, bool *descending) {
    tl_expr_use use = descending ? TL_AS_SORT_KEY : TL_AS_VALUE;
    TL_AUTO tl_expr *expr = tl_expr_compile(ctx, table, spec, use);
    tl_column *column = expr ? tl_node_column(ctx, expr->root, NULL, table->len) : NULL;
    if (!column) return NULL;
    if (descending) *descending = expr->descending;
    tl_expr_finish(ctx, expr);
    return column;
}

tl_column *tl_expr_column(tl_ctx *ctx, const tl_table *table, const tl_spec *spec,
                          bool *descending) {
    tl_column *column = run(ctx, table, spec, descending);
    if (!tl_expr_should_retry(ctx, spec)) return column;
    column = run(ctx, table, spec, descending);
    spec->host->numerals = TL_ONLY_INTEGERS; /* for the call's next expression */
    return column;
}
