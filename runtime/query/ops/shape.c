/* Operators that choose and arrange rows and columns without looking at times. */
#include "runtime/query/ops/query.h"

#include "runtime/query/core/convert.h"
#include "runtime/query/expr/expr.h"

tl_table *tl_query_take(tl_ctx *ctx, tl_table *table, int32_t *rows, size_t len) {
    size_t in_place = 0;
    while (len == table->len && in_place < len && rows[in_place] == (int32_t)in_place) in_place++;
    if (len == table->len && in_place == len) return tl_ref(table);
    TL_AUTO tl_column *index = tl_column_of_rows(ctx, rows, len);
    return index ? tl_table_take(ctx, table, index) : NULL;
}

/* The table's rows, without their columns. */
static tl_table *bare_rows(tl_ctx *ctx, const tl_table *table) {
    tl_table *result = tl_table_new(ctx, table->trace, table->len);
    if (!result) return NULL;
    result->source = table->source;
    result->source_rows = tl_ref(table->source_rows);
    return result;
}

static bool select_name(tl_ctx *ctx, tl_table *result, const tl_table *table, const char *name) {
    return tl_query_add(ctx, result, name, tl_query_column(ctx, table, name));
}

tl_table *tl_query_select(tl_ctx *ctx, const tl_table *table, tl_names names) {
    TL_AUTO tl_table *result = bare_rows(ctx, table);
    for (size_t i = 0; i < names.len && tl_ctx_ok(ctx); i++)
        select_name(ctx, result, table, names.at[i]);
    return tl_ctx_ok(ctx) ? tl_ref(result) : NULL;
}

static bool select_spec(tl_ctx *ctx, tl_table *result, const tl_table *table, const tl_spec *spec) {
    const char *sign = strchr(spec->text, '=');
    if (!sign || tl_trace_has_column(table, spec->text))
        return select_name(ctx, result, table, spec->text);
    tl_spec body;
    TL_AUTO char *name = tl_spec_split(ctx, spec, "name = expression", &body);
    return name && tl_query_add(ctx, result, name, tl_expr_column(ctx, table, &body, NULL));
}

tl_table *tl_query_select_specs(tl_ctx *ctx, const tl_table *table, tl_specs specs) {
    TL_AUTO tl_table *result = bare_rows(ctx, table);
    for (size_t i = 0; i < specs.len && tl_ctx_ok(ctx); i++)
        select_spec(ctx, result, table, &specs.at[i]);
    return tl_ctx_ok(ctx) ? tl_ref(result) : NULL;
}

tl_table *tl_query_derive(tl_ctx *ctx, const tl_table *table, const char *name, tl_column *column,
                          const char *unit) {
    if (column->len != table->len) {
        tl_fail(ctx, TL_MISUSE, "the column for '%s' has %zu cells, but the table has %zu rows",
                name, column->len, table->len);
        return NULL;
    }
    TL_AUTO tl_table *result = tl_table_copy(ctx, table);
    if (!result) return NULL;
    tl_column *added = unit ? tl_column_with_unit(ctx, column, unit) : tl_ref(column);
    return tl_table_put(ctx, result, name, added) ? tl_ref(result) : NULL;
}

tl_table *tl_query_distinct(tl_ctx *ctx, const tl_table *table, tl_names names) {
    return tl_query_agg(ctx, table, names, (tl_specs){0});
}

/* A side that does not store the column may still look it up. */
static tl_column *column_or_nils(tl_ctx *ctx, const tl_table *table, const char *name) {
    if (tl_trace_has_column(table, name)) return tl_trace_column(ctx, table, name);
    return tl_value_repeat(ctx, (tl_value){TL_NONE}, table->len);
}

static bool concat_one(tl_ctx *ctx, tl_table *result, const tl_table *first, const tl_table *second,
                       const char *name) {
    if (tl_table_column(result, name)) return true;
    if (tl_table_column(second, name) && tl_is_foreign_id(first, second, name))
        return tl_fail(ctx, TL_MISUSE, "cannot mix the %s of two traces; select names instead",
                       name);
    TL_AUTO tl_column *a = column_or_nils(ctx, first, name);
    TL_AUTO tl_column *b = column_or_nils(ctx, second, name);
    return a && b && tl_table_put(ctx, result, name, tl_column_concat(ctx, name, a, b));
}

tl_table *tl_query_concat(tl_ctx *ctx, const tl_table *first, const tl_table *second) {
    TL_AUTO tl_table *result =
        tl_table_new(ctx, first->trace ? first->trace : second->trace, first->len + second->len);
    if (!result) return NULL;
    TL_EACH (field, &first->fields)
        if (!concat_one(ctx, result, first, second, field->name)) return NULL;
    TL_EACH (field, &second->fields)
        if (!concat_one(ctx, result, first, second, field->name)) return NULL;
    if (result->len > TL_MAX_ROWS) tl_fail(ctx, TL_MISUSE, "the result has too many rows");
    if (first->source_rows && second->source_rows && first->source == second->source &&
        tl_trace_root(first->trace) == tl_trace_root(second->trace)) {
        result->source = first->source;
        result->source_rows = tl_column_concat(ctx, "", first->source_rows, second->source_rows);
    }
    return tl_ctx_ok(ctx) ? tl_ref(result) : NULL;
}
