/* `agg`: one pass over the rows feeds every aggregate of every spec. Each aggregate then becomes a
 * column with a cell for each group, and the expressions around them run on those. */
#include "runtime/query/core/aggregate.h"

#include "parser/base/platform.h"
#include "runtime/query/expr/expr.h"
#include "runtime/query/ops/query.h"

typedef struct {
    char *name;
    tl_expr *expr;
} output;

typedef struct {
    TL_VEC(tl_node *) aggregates; /* of all the outputs; borrowed */
    size_t len;
    output outputs[];
} plan;

static void destroy(void *block) {
    plan *p = block;
    for (output *out = p->outputs; out < p->outputs + p->len; out++) {
        tl_unref(out->name);
        tl_unref(out->expr);
    }
    tl_unref(p->aggregates.at);
}

static bool add_output(tl_ctx *ctx, plan *p, const tl_table *table, const tl_table *keys,
                       const tl_spec *spec) {
    output *out = &p->outputs[p->len++];
    tl_spec body;
    out->name = tl_spec_split(ctx, spec, "name = sum(column)", &body);
    if (!out->name) return false;
    if (tl_table_column(keys, out->name))
        return tl_fail(ctx, TL_MISUSE,
                       "'%.80s' is a key of the groups, so an aggregate needs another name",
                       out->name);
    out->expr = tl_expr_compile(ctx, table, &body, TL_AS_SUMMARY);
    if (!out->expr) return false;
    TL_EACH (node, &out->expr->nodes)
        if ((*node)->form == TL_AGGREGATE && !TL_PUSH(ctx, &p->aggregates, *node)) return false;
    return true;
}

static plan *make_plan(tl_ctx *ctx, const tl_table *table, const tl_table *keys, tl_specs specs) {
    TL_AUTO plan *p = tl_new(ctx, sizeof *p + specs.len * sizeof(output), destroy);
    for (size_t i = 0; i < specs.len && tl_ctx_ok(ctx); i++)
        add_output(ctx, p, table, keys, &specs.at[i]);
    return tl_ctx_ok(ctx) ? tl_ref(p) : NULL;
}

static bool check_weights(tl_ctx *ctx, const tl_node *node, tl_expr_rows rows,
                          const tl_cell *weights) {
    for (size_t i = 0; i < rows.len; i++) {
        if (weights[i] >= 0 || !(tl_cell_number(node->aggregate.second->type, weights[i]) < 0))
            continue;
        tl_fail(ctx, TL_MISUSE, "the weight of row %d is negative", rows.at[i] + 1);
        return tl_node_blame(ctx, node);
    }
    return true;
}

/* The rows that are being folded. */
typedef struct {
    tl_expr_rows rows;
    const int32_t *groups;
    bool is_one_group;
    const tl_column *column; /* the last that was read whole, as the next aggregate may want it */
    const tl_cell *cells;
} current;

TL_ALSO_FOR_AVX2 static bool are_alike(const int32_t *groups, size_t count) {
    if (groups[0] != groups[count - 1]) return false;
    int32_t differences = 0;
    for (size_t i = 0; i < count; i++) differences |= groups[i] ^ groups[0];
    return !differences;
}

static const tl_cell *values_of(tl_ctx *ctx, tl_node *node, current *block, tl_expr_rows rows) {
    if (node->form != TL_COLUMN || rows.len < block->rows.len)
        return tl_node_values(ctx, node, rows);
    if (node->column != block->column) block->cells = tl_node_values(ctx, node, rows);
    block->column = node->column;
    return block->cells;
}

static bool fold_block(tl_ctx *ctx, tl_node *node, current *block) {
    tl_aggregate *aggregate = &node->aggregate;
    int32_t passed[TL_BLOCK], their_groups[TL_BLOCK];
    tl_expr_rows rows = block->rows;
    tl_batch batch = {.groups = block->groups, .is_one_group = block->is_one_group};
    if (node->filter) rows = (tl_expr_rows){passed, tl_node_keep(ctx, node->filter, rows, passed)};
    if (node->filter && !block->is_one_group) {
        const int32_t first = block->rows.at[0];
        for (size_t i = 0; i < rows.len; i++) their_groups[i] = block->groups[passed[i] - first];
        batch.groups = their_groups;
    }
    batch.len = rows.len;
    if (aggregate->input) batch.cells = values_of(ctx, node->operands.at[0], block, rows);
    if (aggregate->second) batch.seconds = tl_node_values(ctx, node->operands.at[1], rows);
    if (!tl_ctx_ok(ctx)) return false;
    bool weighted = batch.seconds && aggregate->function->takes == TL_TAKES_WEIGHT;
    if (weighted && !check_weights(ctx, node, rows, batch.seconds)) return false;
    aggregate->function->fold(aggregate, &batch);
    return true;
}

/* `kept`, unless NULL, receives every row's group. */
static bool fold_rows(tl_ctx *ctx, const plan *p, tl_grouper *grouper, size_t len, int32_t *kept) {
    int32_t block_groups[TL_BLOCK], block_rows[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, len) {
        int32_t *groups = kept ? kept + at : block_groups;
        if (!tl_grouper_read(ctx, grouper, at, count, groups)) return false;
        current block = {tl_expr_rows_from(at, count, block_rows), groups,
                         are_alike(groups, count)};
        TL_EACH (node, &p->aggregates) {
            tl_aggregate *aggregate = &(*node)->aggregate;
            if (!aggregate->function->fold) continue;
            if (!TL_EXTEND(ctx, &aggregate->folds, tl_grouper_count(grouper))) return false;
            if (!fold_block(ctx, *node, &block)) return false;
        }
    }
    return tl_ctx_ok(ctx);
}

/* For a function that needs all of a group's cells at once. Each of those skips nil cells, which is
 * what the rows that fail its condition become. */
static bool collect(tl_ctx *ctx, tl_node *node, size_t len) {
    tl_aggregate *aggregate = &node->aggregate;
    aggregate->column = tl_node_column(ctx, node->operands.at[0], node->filter, len);
    if (!aggregate->column || !aggregate->second) return tl_ctx_ok(ctx);
    aggregate->weight = tl_node_column(ctx, node->operands.at[1], node->filter, len);
    TL_BLOCKS (ctx, at, count, len) {
        int32_t room[TL_BLOCK];
        tl_cell weights[TL_BLOCK];
        tl_column_read(aggregate->weight, at, count, weights);
        check_weights(ctx, node, tl_expr_rows_from(at, count, room), weights);
    }
    return tl_ctx_ok(ctx);
}

/* Gives the aggregate's node its column of results. */
static bool finish(tl_ctx *ctx, tl_node *node, const tl_groups *groups, tl_ranking **ranking) {
    tl_aggregate *aggregate = &node->aggregate;
    aggregate->ranking = ranking;
    const tl_function *function = aggregate->function;
    TL_AUTO tl_cell *cells = tl_array(ctx, groups->count, sizeof *cells);
    if (!cells) return false;
    if (function->at_once) {
        if (collect(ctx, node, groups->len)) function->at_once(ctx, aggregate, groups, cells);
    } else if (TL_EXTEND(ctx, &aggregate->folds, groups->count)) {
        for (size_t group = 0; group < groups->count; group++)
            cells[group] = function->finish(ctx, aggregate, &aggregate->folds.at[group]);
    }
    tl_aggregate_release(aggregate);
    *aggregate = (tl_aggregate){function};
    if (!tl_ctx_ok(ctx)) return tl_node_blame(ctx, node);
    node->column = tl_column_of_cells(ctx, node->kind, cells, groups->count);
    return node->column != NULL;
}

static tl_table *run(tl_ctx *ctx, const plan *p, const tl_table *keys) {
    TL_AUTO const char **names = tl_array(ctx, keys->fields.len, sizeof *names);
    if (!names) return NULL;
    for (size_t i = 0; i < keys->fields.len; i++) names[i] = keys->fields.at[i].name;
    bool keep_groups = false;
    TL_EACH (node, &p->aggregates) {
        const tl_function *function = (*node)->aggregate.function;
        keep_groups |= function->at_once == tl_percentiles ? keys->fields.len > 0 : !function->fold;
    }
    TL_AUTO tl_grouper *grouper = tl_grouper_new(ctx, keys, (tl_names){names, keys->fields.len});
    TL_AUTO int32_t *of_row = keep_groups ? tl_array(ctx, keys->len, sizeof *of_row) : NULL;
    if (!grouper || !fold_rows(ctx, p, grouper, keys->len, of_row)) return NULL;

    tl_groups groups = {of_row, keys->len, tl_grouper_count(grouper)};
    TL_AUTO tl_ranking *ranking = NULL;
    TL_EACH (node, &p->aggregates)
        if (!finish(ctx, *node, &groups, &ranking)) return NULL;
    TL_AUTO tl_table *result = tl_grouper_keys(ctx, grouper);
    for (const output *out = p->outputs; out < p->outputs + p->len && tl_ctx_ok(ctx); out++) {
        tl_query_add(ctx, result, out->name,
                     tl_node_column(ctx, out->expr->root, NULL, groups.count));
        tl_expr_finish(ctx, out->expr);
    }
    return tl_ctx_ok(ctx) ? tl_ref(result) : NULL;
}

static tl_table *attempt(tl_ctx *ctx, const tl_table *table, const tl_table *keys, tl_specs specs) {
    TL_AUTO plan *p = make_plan(ctx, table, keys, specs);
    return p ? run(ctx, p, keys) : NULL;
}

tl_table *tl_query_agg_by(tl_ctx *ctx, const tl_table *table, const tl_table *keys,
                          tl_specs specs) {
    tl_table *result = attempt(ctx, table, keys, specs);
    bool again = specs.len && tl_expr_should_retry(ctx, &specs.at[0]); /* they share their host */
    return again ? attempt(ctx, table, keys, specs) : result;
}

tl_table *tl_query_agg(tl_ctx *ctx, const tl_table *table, tl_names keys, tl_specs specs) {
    TL_AUTO tl_table *columns = tl_query_select(ctx, table, keys);
    return columns ? tl_query_agg_by(ctx, table, columns, specs) : NULL;
}

/* `percent` may be NULL, for the function's own. */
static tl_column *summarise(tl_ctx *ctx, tl_column *column, const char *function, const char *call,
                            const double *percent) {
    tl_aggregate alone = {.input = &column->kind};
    alone.function = tl_function_find(function, &alone.percent);
    if (!tl_aggregate_check(ctx, &alone, call)) return NULL;

    const tl_table no_keys = {.len = column->len};
    TL_AUTO tl_table *table = tl_table_new(ctx, NULL, column->len);
    TL_AUTO char *spec = tl_format(ctx, "result = %s(cells)", function);
    if (!table || !spec || !tl_table_put(ctx, table, "cells", tl_ref(column))) return NULL;
    TL_AUTO plan *p = make_plan(ctx, table, &no_keys, TL_ONE_SPEC(spec));
    if (!p) return NULL;
    if (percent) p->aggregates.at[0]->aggregate.percent = *percent;
    TL_AUTO tl_table *result = run(ctx, p, &no_keys);
    return result ? tl_ref(tl_table_column(result, "result")) : NULL;
}

tl_column *tl_column_aggregate(tl_ctx *ctx, tl_column *column, const char *function) {
    return summarise(ctx, column, function, function, NULL);
}

tl_column *tl_column_percentile(tl_ctx *ctx, tl_column *column, double percent) {
    return summarise(ctx, column, "median", "percentile", &percent);
}
