/* `pivot`: sum by keys and label, then spread the labels out into columns. */
#include "runtime/query/ops/query.h"

enum { MOST_LABELS = 4096 };

/* The names under which the first step keeps the label and the sum; no script would choose them. */
#define LABEL "\1label"
#define SUM "\1sum"

static tl_table *sum_by_label(tl_ctx *ctx, const tl_table *table, const char *column,
                              const char *value, tl_names by) {
    static const char *const spec = SUM " = sum(" SUM ")";
    TL_AUTO tl_column *labels = tl_query_column(ctx, table, column);
    TL_AUTO tl_table *input = tl_table_copy(ctx, table);
    TL_AUTO const char **keys = tl_array(ctx, by.len + 1, sizeof *keys);
    if (!labels || !input || !keys || !tl_table_put(ctx, input, LABEL, tl_ref(labels)) ||
        !tl_table_put(ctx, input, SUM, tl_query_numbers(ctx, table, value)))
        return NULL;
    if (labels->kind.type != TL_STRING && labels->kind.type != TL_NONE) {
        tl_fail(ctx, TL_MISUSE, "pivot names its columns after strings, but '%s' holds %s", column,
                tl_type_plural(labels->kind.type));
        return NULL;
    }
    for (size_t i = 0; i < by.len; i++) keys[i] = by.at[i];
    keys[by.len] = LABEL;
    return tl_query_agg(ctx, input, (tl_names){keys, by.len + 1}, TL_ONE_SPEC(spec));
}

/* Adds the column of one label, whose rows in `sums` are given. */
static bool spread(tl_ctx *ctx, tl_table *result, const tl_table *sums, const tl_groups *keys,
                   const int32_t *rows, size_t len) {
    const tl_column *labels = tl_table_column(sums, LABEL), *sum = tl_table_column(sums, SUM);
    tl_value label = tl_value_of(&labels->kind, tl_column_get(labels, rows[0]));
    if (label.type == TL_NONE) return true;
    TL_AUTO tl_cell *cells = tl_zeros(ctx, result->len, sizeof *cells); /* 0.0 is all zeros too */
    if (!cells) return false;
    for (size_t i = 0; i < len; i++) cells[keys->of_row[rows[i]]] = tl_column_get(sum, rows[i]);
    return tl_query_add(ctx, result, label.text.at,
                        tl_column_of_cells(ctx, sum->kind, cells, result->len));
}

tl_table *tl_query_pivot(tl_ctx *ctx, const tl_table *table, const char *column, const char *value,
                         tl_names by) {
    static const char *const label = LABEL;
    TL_AUTO tl_table *sums = sum_by_label(ctx, table, column, value, by);
    TL_AUTO tl_grouper *grouper = sums ? tl_grouper_new(ctx, sums, by) : NULL;
    TL_AUTO tl_groups *keys = grouper ? tl_grouper_finish(ctx, grouper) : NULL;
    TL_AUTO tl_groups *labels = keys ? tl_groups_of(ctx, sums, (tl_names){&label, 1}) : NULL;
    TL_AUTO int32_t *starts = labels ? tl_groups_starts(ctx, labels) : NULL;
    TL_AUTO int32_t *rows = starts ? tl_groups_rows(ctx, labels, starts) : NULL;
    TL_AUTO tl_table *result = rows ? tl_grouper_keys(ctx, grouper) : NULL;
    if (!result) return NULL;
    if (labels->count > MOST_LABELS)
        tl_fail(ctx, TL_MISUSE, "pivot would make %zu columns, and the most is %d; use group_by",
                labels->count, MOST_LABELS);
    for (size_t i = 0; i < labels->count && tl_ctx_ok(ctx); i++)
        spread(ctx, result, sums, keys, rows + starts[i], starts[i + 1] - starts[i]);
    return tl_ctx_ok(ctx) ? tl_ref(result) : NULL;
}
