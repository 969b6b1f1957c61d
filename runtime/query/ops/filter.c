/* `where`. Conditions are compiled against their columns, and applied a block at a time: the first
 * to every row, and each later one to the rows that are left. */
#include "runtime/query/ops/kept.h"

#include "runtime/query/core/duration.h"
#include "runtime/query/core/marks.h"
#include "runtime/query/expr/expr.h"

typedef struct {
    tl_column *column;
    tl_test *test;
} step;

typedef struct {
    size_t len;
    step steps[];
} filter;

static void destroy(void *block) {
    filter *f = block;
    for (step *s = f->steps; s < f->steps + f->len; s++) {
        tl_unref(s->column);
        tl_unref(s->test);
    }
}

/* Whether the value is a text such as "5ms", for a column of durations. */
static bool is_duration(const tl_kind *kind, tl_value value) {
    return value.type == TL_STRING && tl_type_is_number(kind->type) && tl_kind_has_unit(kind, "ns");
}

static bool check_types(tl_ctx *ctx, const tl_condition *condition, const tl_kind *kind) {
    tl_type type = kind->type;
    bool ordering = condition->comparison >= TL_LT && condition->comparison <= TL_GE;
    if (ordering && condition->len != 1)
        return tl_fail(ctx, TL_MISUSE, "an ordering takes one value, not a list");
    if (condition->comparison == TL_GLOB && type != TL_STRING && type != TL_NONE)
        return tl_fail(ctx, TL_MISUSE, "glob needs strings, but column '%s' holds %s",
                       condition->name, tl_type_plural(type));
    for (size_t i = 0; i < condition->len; i++) {
        tl_type given = condition->values[i].type, both;
        if (given == TL_NONE && condition->comparison > TL_NE)
            return tl_fail(ctx, TL_MISUSE, "tracelua.null can only be compared with == or ~=");
        if (is_duration(kind, condition->values[i])) continue;
        if (!tl_type_unify(type, given, &both))
            return tl_fail(ctx, TL_MISUSE, "column '%s' holds %s, which do not compare with %s",
                           condition->name, tl_type_plural(type), tl_type_plural(given));
    }
    return true;
}

static bool read_duration(tl_ctx *ctx, tl_value *value) {
    TL_AUTO char *text = tl_format(ctx, "%.*s", TL_STR_ARGS(value->text));
    value->type = TL_INT;
    return text && tl_duration_parse(ctx, text, &value->cell);
}

static bool compile(tl_ctx *ctx, step *s, const tl_table *table, const tl_condition *condition) {
    s->column = tl_ref(condition->column);
    if (!s->column) s->column = tl_query_column(ctx, table, condition->name);
    if (!s->column || !check_types(ctx, condition, &s->column->kind)) return false;
    s->test = tl_test_new(ctx, &s->column->kind, condition->comparison);
    if (!s->test) return false;
    for (size_t i = 0; i < condition->len; i++) {
        tl_value value = condition->values[i];
        if (is_duration(&s->column->kind, value) && !read_duration(ctx, &value)) return false;
        if (!tl_test_add(ctx, s->test, value)) return false;
    }
    return true;
}

static size_t apply(tl_ctx *ctx, const step *s, size_t start, int32_t *rows, size_t count) {
    if (count >= tl_marks_pay_from(s->test, s->column)) {
        tl_marks marks;
        tl_marks_of(s->test, s->column, start, &marks);
        return tl_marks_keep(&marks, rows, count, rows);
    }
    tl_cell cells[TL_BLOCK];
    tl_column_pick(s->column, rows, count, cells);
    return tl_test_keep(ctx, s->test, cells, rows, count, rows);
}

static size_t filter_block(tl_ctx *ctx, const filter *f, size_t start, size_t count,
                           int32_t *rows) {
    for (const step *s = f->steps; s < f->steps + f->len; s++) {
        if (s->test->form == TL_BY_TEXT) break; /* a glob notes whether it ever matched */
        if (tl_test_rules_out(s->test, s->column, start)) return 0;
    }
    tl_expr_rows_from(start, count, rows);
    for (const step *s = f->steps; s < f->steps + f->len; s++)
        count = apply(ctx, s, start, rows, count);
    return count;
}

tl_table *tl_query_where(tl_ctx *ctx, tl_table *table, const tl_condition *conditions, size_t len) {
    TL_AUTO filter *f = tl_new(ctx, sizeof *f + len * sizeof(step), destroy);
    if (!f) return NULL;
    for (size_t i = 0; i < len; i++)
        if (!compile(ctx, &f->steps[f->len++], table, &conditions[i])) return NULL;

    TL_AUTO tl_kept *kept = tl_kept_new(ctx, table);
    if (!kept) return NULL;
    int32_t rows[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, table->len)
        tl_kept_add(ctx, kept, rows, filter_block(ctx, f, at, count, rows));
    for (size_t i = 0; i < len; i++) tl_test_finish(ctx, f->steps[i].test, conditions[i].host);
    return tl_kept_table(ctx, kept);
}

static tl_table *where_expression(tl_ctx *ctx, tl_table *table, const tl_spec *spec) {
    TL_AUTO tl_expr *expr = tl_expr_compile(ctx, table, spec, TL_AS_CONDITION);
    TL_AUTO tl_kept *kept = expr ? tl_kept_new(ctx, table) : NULL;
    if (!kept) return NULL;
    int32_t rows[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, table->len) {
        if (tl_node_rules_out(expr->root, at)) continue;
        tl_expr_rows block = tl_expr_rows_from(at, count, rows);
        tl_kept_add(ctx, kept, rows, tl_node_keep(ctx, expr->root, block, rows));
    }
    tl_expr_finish(ctx, expr);
    return tl_kept_table(ctx, kept);
}

tl_table *tl_query_where_expression(tl_ctx *ctx, tl_table *table, const tl_spec *spec) {
    tl_table *result = where_expression(ctx, table, spec);
    return tl_expr_should_retry(ctx, spec) ? where_expression(ctx, table, spec) : result;
}
