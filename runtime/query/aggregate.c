/* `agg`: reading specs, and running all of their functions in one pass over the rows. */
#include "runtime/query/aggregate.h"

#include "runtime/query/query.h"
#include "runtime/query/spec.h"

typedef struct {
    char *text; /* the spec, cut into pieces */
    const char *name;
    tl_aggregate aggregate;
} output;

typedef struct {
    size_t len;
    output outputs[];
} plan;

static void destroy(void *block) {
    plan *p = block;
    for (output *out = p->outputs; out < p->outputs + p->len; out++) {
        tl_unref(out->text);
        tl_unref(out->aggregate.column);
        tl_unref(out->aggregate.weight);
        tl_unref(out->aggregate.folds.at);
        tl_unref(out->aggregate.pool);
    }
}

static plan *new_plan(tl_ctx *ctx, size_t len) {
    plan *p = tl_new(ctx, sizeof *p + len * sizeof(output), destroy);
    if (p) p->len = len;
    return p;
}

static bool check_input(tl_ctx *ctx, const tl_aggregate *aggregate, const char *call) {
    const tl_function *function = aggregate->function;
    if (!aggregate->column)
        return strcmp(function->name, "count") == 0 ||
               tl_fail(ctx, TL_MISUSE, "%s needs a column", call);
    tl_type type = aggregate->column->kind.type;
    bool needs_strings = function->takes == TL_TAKES_STRINGS;
    if (function->takes != TL_TAKES_ANY && type != TL_NONE && needs_strings != (type == TL_STRING))
        return tl_fail(ctx, TL_MISUSE, "%s needs %s, but the column holds %s", call,
                       needs_strings ? "strings" : "numbers", tl_type_plural(type));
    return !aggregate->weight || function->takes == TL_TAKES_WEIGHT ||
           tl_fail(ctx, TL_MISUSE, "%s takes no weight; only mean, median and pNN do", call);
}

static bool read_spec(tl_ctx *ctx, output *out, const tl_table *table, const char *spec) {
    if (!(out->text = tl_format(ctx, "%s", spec))) return false;
    char *function = tl_spec_split(out->text, '=');
    char *column = function ? tl_spec_split(function, '(') : NULL;
    char *close = column ? strrchr(column, ')') : NULL;
    out->name = tl_spec_trim(out->text);
    if (!close || close[1] || !*out->name)
        return tl_fail(ctx, TL_MISUSE, "'%.200s' is not of the form \"name = sum(column)\"", spec);
    *close = '\0';
    const char *weight = tl_trace_has_column(table, column) ? NULL : tl_spec_split(column, ',');
    column = tl_spec_trim(column);

    tl_aggregate *aggregate = &out->aggregate;
    aggregate->function = tl_function_find(ctx, tl_spec_trim(function), &aggregate->percent);
    if (*column) aggregate->column = tl_query_column(ctx, table, column);
    if (weight) aggregate->weight = tl_query_numbers(ctx, table, weight);
    return aggregate->function && tl_ctx_ok(ctx) && check_input(ctx, aggregate, spec);
}

static bool read_weights(tl_ctx *ctx, const tl_column *weight, size_t start, size_t count,
                         tl_cell *weights) {
    tl_column_read(weight, start, count, weights);
    for (size_t i = 0; i < count; i++)
        if (weights[i] < 0 && tl_cell_number(weight->kind.type, weights[i]) < 0)
            return tl_fail(ctx, TL_MISUSE, "the weight of row %zu is negative", start + i + 1);
    return true;
}

static bool fold_block(tl_ctx *ctx, tl_aggregate *aggregate, size_t group_count, size_t start,
                       const int32_t *groups, size_t count) {
    tl_cell cells[TL_BLOCK], weights[TL_BLOCK];
    if (aggregate->weight && !read_weights(ctx, aggregate->weight, start, count, weights))
        return false;
    if (!aggregate->function->fold) return true;
    if (!TL_EXTEND(ctx, &aggregate->folds, group_count)) return false;
    if (aggregate->column) tl_column_read(aggregate->column, start, count, cells);
    aggregate->function->fold(aggregate, &(tl_batch){groups, cells, weights, count});
    return true;
}

/* `kept`, unless NULL, receives every row's group. */
static bool fold_rows(tl_ctx *ctx, plan *p, tl_grouper *grouper, size_t len, int32_t *kept) {
    int32_t block[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, len) {
        int32_t *groups = kept ? kept + at : block;
        if (!tl_grouper_read(ctx, grouper, at, count, groups)) return false;
        for (output *out = p->outputs; out < p->outputs + p->len; out++)
            if (!fold_block(ctx, &out->aggregate, tl_grouper_count(grouper), at, groups, count))
                return false;
    }
    return tl_ctx_ok(ctx);
}

static tl_column *finish(tl_ctx *ctx, tl_aggregate *aggregate, const tl_groups *groups) {
    const tl_function *function = aggregate->function;
    TL_AUTO tl_cell *cells = tl_array(ctx, groups->count, sizeof *cells);
    if (function->takes == TL_TAKES_STRINGS) aggregate->pool = tl_pool_new(ctx);
    if (!cells || !tl_ctx_ok(ctx)) return NULL;
    if (function->at_once)
        function->at_once(ctx, aggregate, groups, cells);
    else if (TL_EXTEND(ctx, &aggregate->folds, groups->count))
        for (size_t group = 0; group < groups->count; group++)
            cells[group] = function->finish(ctx, aggregate, &aggregate->folds.at[group]);
    tl_kind kind = function->kind(aggregate->column ? &aggregate->column->kind : NULL);
    if (aggregate->pool) kind.pool = aggregate->pool;
    return tl_ctx_ok(ctx) ? tl_column_of_cells(ctx, kind, cells, groups->count) : NULL;
}

static tl_table *run(tl_ctx *ctx, plan *p, const tl_table *table, tl_names keys) {
    bool keep_groups = false;
    for (size_t i = 0; i < p->len; i++) keep_groups |= !p->outputs[i].aggregate.function->fold;
    TL_AUTO tl_grouper *grouper = tl_grouper_new(ctx, table, keys);
    TL_AUTO int32_t *of_row = keep_groups ? tl_array(ctx, table->len, sizeof *of_row) : NULL;
    if (!grouper || !fold_rows(ctx, p, grouper, table->len, of_row)) return NULL;

    TL_AUTO tl_table *result = tl_grouper_keys(ctx, grouper);
    tl_groups groups = {of_row, table->len, tl_grouper_count(grouper)};
    TL_AUTO tl_table *named = tl_table_new(ctx, NULL, groups.count);
    if (!result || !named) return NULL;
    for (output *out = p->outputs; out < p->outputs + p->len; out++)
        if (!tl_query_add(ctx, named, out->name, finish(ctx, &out->aggregate, &groups)))
            return NULL;
    /* Two aggregates may not share a name, but one may replace a key, as `derive` would. */
    TL_EACH (field, &named->fields)
        if (!tl_table_put(ctx, result, field->name, tl_ref(field->column))) return NULL;
    return tl_ref(result);
}

tl_table *tl_query_agg(tl_ctx *ctx, const tl_table *table, tl_names keys, tl_names specs) {
    TL_AUTO plan *p = new_plan(ctx, specs.len);
    if (!p) return NULL;
    for (size_t i = 0; i < specs.len; i++)
        if (!read_spec(ctx, &p->outputs[i], table, specs.at[i])) return NULL;
    return run(ctx, p, table, keys);
}

/* `percent` may be NULL, for the function's own. */
static tl_column *summarise(tl_ctx *ctx, tl_column *column, const char *function, const char *call,
                            const double *percent) {
    TL_AUTO plan *p = new_plan(ctx, 1);
    if (!p) return NULL;
    tl_aggregate *aggregate = &p->outputs[0].aggregate;
    p->outputs[0].name = call;
    aggregate->column = tl_ref(column);
    aggregate->function = tl_function_find(ctx, function, &aggregate->percent);
    if (!aggregate->function || !check_input(ctx, aggregate, call)) return NULL;
    if (percent) aggregate->percent = *percent;
    TL_AUTO tl_table *result = run(ctx, p, &(tl_table){.len = column->len}, (tl_names){0});
    return result ? tl_ref(tl_table_column(result, call)) : NULL;
}

tl_column *tl_column_aggregate(tl_ctx *ctx, tl_column *column, const char *function) {
    return summarise(ctx, column, function, function, NULL);
}

tl_column *tl_column_percentile(tl_ctx *ctx, tl_column *column, double percent) {
    return summarise(ctx, column, "median", "percentile", &percent);
}
