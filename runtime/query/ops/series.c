/* `delta`, `rate`, `cumsum` and `shift`: columns that relate a row to its neighbours in time. */
#include "runtime/query/ops/timeline.h"

static int32_t *rows_along(tl_ctx *ctx, const tl_table *table, tl_names by, int64_t steps) {
    TL_AUTO tl_timeline *line = tl_timeline_by(ctx, table, by, TL_INSTANTS);
    int32_t *rows = line ? tl_nil_rows(ctx, table->len) : NULL;
    steps = TL_MAX(-TL_MAX_ROWS, TL_MIN(steps, TL_MAX_ROWS));
    for (size_t group = 0; rows && group < line->count; group++) {
        int64_t from = line->starts[group], to = line->starts[group + 1];
        for (int64_t at = from + TL_MAX(steps, 0); at < to + TL_MIN(steps, 0); at++)
            rows[line->rows[at]] = line->rows[at - steps];
    }
    return rows;
}

/* For each row, the one that is `steps` rows earlier in its group. */
static tl_column *earlier_rows(tl_ctx *ctx, const tl_table *table, tl_names by, int64_t steps) {
    TL_AUTO int32_t *rows = NULL;
    if (steps == 1 || steps == -1) rows = tl_neighbours(ctx, table, by, steps < 0);
    if (!rows && tl_ctx_ok(ctx)) rows = rows_along(ctx, table, by, steps);
    return rows ? tl_column_of_rows(ctx, rows, table->len) : NULL;
}

static tl_column *delta(tl_ctx *ctx, tl_column *earlier, tl_column *column) {
    TL_AUTO tl_column *before = tl_column_view(ctx, column, earlier);
    return before ? tl_column_arithmetic(ctx, TL_SUB, column, before) : NULL;
}

static tl_column *rate(tl_ctx *ctx, tl_column *earlier, const tl_table *table, tl_column *column) {
    TL_AUTO tl_column *change = delta(ctx, earlier, column);
    TL_AUTO tl_column *elapsed = delta(ctx, earlier, tl_table_column(table, "ts"));
    TL_AUTO tl_column *second =
        tl_value_repeat(ctx, (tl_value){TL_FLOAT, tl_cell_of_real(1e9)}, table->len);
    if (!change || !elapsed || !second) return NULL;
    TL_AUTO tl_column *scaled = tl_column_arithmetic(ctx, TL_MUL, change, second);
    TL_AUTO tl_column *result = scaled ? tl_column_arithmetic(ctx, TL_DIV, scaled, elapsed) : NULL;
    TL_AUTO char *unit = tl_format(ctx, "%s/s", change->kind.unit);
    return result && unit ? tl_column_with_unit(ctx, result, unit) : NULL;
}

/* A nil cell adds nothing, and its row shows the sum so far. */
static tl_column *cumsum(tl_ctx *ctx, const tl_table *table, tl_names by, const tl_column *column) {
    TL_AUTO tl_timeline *line = tl_timeline_by(ctx, table, by, TL_INSTANTS);
    TL_AUTO tl_cell *sums = line ? tl_nil_cells(ctx, column->len) : NULL;
    bool real = tl_type_is_real(column->kind.type);
    for (size_t group = 0; sums && group < line->count && tl_ctx_ok(ctx); group++) {
        tl_cell sum = 0;
        for (int32_t at = line->starts[group]; at < line->starts[group + 1]; at++) {
            tl_cell cell = tl_column_get(column, line->rows[at]);
            if (cell == TL_NIL) cell = 0;
            if (real)
                sum = tl_cell_of_real(tl_cell_to_real(sum) + tl_cell_to_real(cell));
            else if (__builtin_add_overflow(sum, cell, &sum) || sum == TL_NIL)
                tl_fail_overflow(ctx, "cumsum");
            sums[line->rows[at]] = sum;
        }
    }
    tl_kind kind = tl_kind_of(real ? column->kind.type : TL_INT, column->kind.unit);
    return tl_ctx_ok(ctx) ? tl_column_of_cells(ctx, kind, sums, column->len) : NULL;
}

tl_table *tl_query_series(tl_ctx *ctx, const tl_table *table, tl_series series, const char *name,
                          tl_names by, int64_t steps) {
    static const char *const suffixes[] = {"delta", "rate", "cumsum", "shift"};
    TL_AUTO tl_column *column =
        series == TL_SHIFT ? tl_query_column(ctx, table, name) : tl_query_numbers(ctx, table, name);
    if (!column) return NULL;
    TL_AUTO tl_column *earlier = NULL;
    if (series != TL_CUMSUM) earlier = earlier_rows(ctx, table, by, series == TL_SHIFT ? steps : 1);
    if (!tl_ctx_ok(ctx)) return NULL;
    TL_AUTO tl_column *added = NULL;
    switch (series) {
    case TL_DELTA: added = delta(ctx, earlier, column); break;
    case TL_RATE: added = rate(ctx, earlier, table, column); break;
    case TL_CUMSUM: added = cumsum(ctx, table, by, column); break;
    case TL_SHIFT: added = tl_column_view(ctx, column, earlier); break;
    }
    TL_AUTO char *added_name = tl_format(ctx, "%s_%s", name, suffixes[series]);
    return added && added_name ? tl_query_derive(ctx, table, added_name, added, NULL) : NULL;
}
