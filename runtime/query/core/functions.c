/* What each aggregate function computes. */
#include "runtime/query/core/aggregate.h"

#include "runtime/query/core/order.h"

#include <stdlib.h>

/* Runs its statement for each row `i` of a batch whose cell is not nil, with its group's `fold`. */
#define FOLD_EACH(aggregate, batch)                                                                \
    tl_fold *const folds = (aggregate)->folds.at, *fold;                                           \
    const tl_batch rows = *(batch);                                                                \
    for (size_t i = 0; i < rows.len; i++)                                                          \
        if (fold = &folds[rows.groups[i]], rows.cells[i] != TL_NIL)

/* The same for the commonest functions, with a `step` that is inlined. The fold of a batch that is
 * all one group then stays in registers. */
TL_INLINE void fold_with(const tl_aggregate *aggregate, const tl_batch *batch,
                         void (*step)(tl_fold *, tl_cell)) {
    if (!batch->is_one_group) {
        tl_fold *const folds = aggregate->folds.at;
        const tl_batch rows = *batch;
#pragma GCC unroll 4
        for (size_t i = 0; i < rows.len; i++)
            if (rows.cells[i] != TL_NIL) step(&folds[rows.groups[i]], rows.cells[i]);
        return;
    }
    tl_fold own = aggregate->folds.at[batch->groups[0]];
#pragma GCC unroll 4
    for (size_t i = 0; i < batch->len; i++)
        if (batch->cells[i] != TL_NIL) step(&own, batch->cells[i]);
    aggregate->folds.at[batch->groups[0]] = own;
}

static tl_type type_of(const tl_aggregate *aggregate) { return aggregate->input->type; }

static tl_kind same_kind(const tl_kind *input) { return *input; }

static tl_kind count_kind(const tl_kind *input) {
    (void)input;
    return tl_kind_of(TL_INT, "");
}

static tl_kind text_kind(const tl_kind *input) {
    (void)input;
    return tl_kind_of(TL_STRING, "");
}

/* Ids and addresses are names, not amounts. */
static const char *amount_unit(const tl_kind *input) {
    return tl_kind_has_unit(input, "id") || tl_kind_has_unit(input, "address") ? "" : input->unit;
}

static tl_kind sum_kind(const tl_kind *input) {
    return tl_kind_of(tl_type_is_real(input->type) ? input->type : TL_INT,
                      tl_kind_has_unit(input, "ts") ? "" : amount_unit(input));
}

static tl_kind mean_kind(const tl_kind *input) {
    return tl_kind_of(TL_FLOAT, input->type == TL_BOOL ? "ratio" : amount_unit(input));
}

static tl_kind spread_kind(const tl_kind *input) {
    return tl_kind_of(TL_FLOAT, tl_kind_has_unit(input, "ts") ? "ns" : amount_unit(input));
}

static inline void count_cell(tl_fold *fold, tl_cell cell) {
    (void)cell;
    fold->count++;
}

static void fold_count(const tl_aggregate *aggregate, const tl_batch *batch) {
    tl_fold *folds = aggregate->folds.at;
    const tl_batch rows = *batch;
    if (aggregate->input)
        fold_with(aggregate, batch, count_cell);
    else if (rows.is_one_group)
        folds[rows.groups[0]].count += (int64_t)rows.len;
    else
        for (size_t i = 0; i < rows.len; i++) folds[rows.groups[i]].count++;
}

static tl_cell finish_count(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_fold *fold) {
    (void)ctx;
    (void)aggregate;
    return fold->count;
}

/* Integers wrap around in `cell`, and `b` counts the turns, so only the final sum has to fit. */
static inline void add_integer(tl_fold *fold, tl_cell cell) {
    tl_cell sum;
    if (TL_UNLIKELY(__builtin_add_overflow(fold->cell, cell, &sum))) fold->b += cell < 0 ? -1 : 1;
    fold->cell = sum;
}

static inline void add_real(tl_fold *fold, tl_cell cell) { fold->a += tl_cell_to_real(cell); }

static void fold_sum(const tl_aggregate *aggregate, const tl_batch *batch) {
    if (tl_type_is_real(type_of(aggregate)))
        fold_with(aggregate, batch, add_real);
    else
        fold_with(aggregate, batch, add_integer);
}

static tl_cell finish_sum(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_fold *fold) {
    if (tl_type_is_real(type_of(aggregate))) return tl_cell_of_real(fold->a);
    if (fold->b != 0 || fold->cell == TL_NIL) tl_fail_overflow(ctx, "a sum");
    return fold->cell;
}

static void fold_mean(const tl_aggregate *aggregate, const tl_batch *batch) {
    if (!aggregate->second) {
        fold_sum(aggregate, batch);
        fold_with(aggregate, batch, count_cell);
        return;
    }
    FOLD_EACH (aggregate, batch) {
        if (rows.seconds[i] == TL_NIL) continue;
        double weight = tl_cell_number(aggregate->second->type, rows.seconds[i]);
        fold->a += tl_cell_number(type_of(aggregate), rows.cells[i]) * weight;
        fold->b += weight;
    }
}

static tl_cell finish_mean(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_fold *fold) {
    (void)ctx;
    if (aggregate->second) return fold->b != 0 ? tl_cell_of_real(fold->a / fold->b) : TL_NIL;
    double sum = fold->a + (double)fold->cell + fold->b * 0x1p64;
    return fold->count ? tl_cell_of_real(sum / (double)fold->count) : TL_NIL;
}

/* Welford's method, on distances from the first cell, which are exact even for timestamps. */
static void fold_stddev(const tl_aggregate *aggregate, const tl_batch *batch) {
    tl_type type = type_of(aggregate);
    FOLD_EACH (aggregate, batch) {
        if (!fold->count++) fold->cell = rows.cells[i];
        int64_t exact;
        double x =
            tl_type_is_real(type) || __builtin_sub_overflow(rows.cells[i], fold->cell, &exact)
                ? tl_cell_number(type, rows.cells[i]) - tl_cell_number(type, fold->cell)
                : (double)exact;
        double step = x - fold->a;
        fold->a += step / (double)fold->count;
        fold->b += step * (x - fold->a);
    }
}

static tl_cell finish_stddev(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_fold *fold) {
    (void)ctx;
    (void)aggregate;
    return fold->count > 1 ? tl_cell_of_real(sqrt(fold->b / (double)(fold->count - 1))) : TL_NIL;
}

static inline bool precedes(const tl_kind *kind, tl_cell a, tl_cell b) {
    if (kind->type <= TL_INT) return a < b;
    if (kind->type == TL_STRING)
        return a != b && tl_str_compare(tl_pool_get(kind->pool, a), tl_pool_get(kind->pool, b)) < 0;
    return tl_key_of_real(tl_cell_to_real(a)) < tl_key_of_real(tl_cell_to_real(b));
}

static inline void keep_least(tl_fold *fold, tl_cell cell) {
    fold->cell = TL_UNLIKELY(!fold->count++) ? cell : TL_MIN(fold->cell, cell);
}

static inline void keep_greatest(tl_fold *fold, tl_cell cell) {
    fold->cell = TL_UNLIKELY(!fold->count++) ? cell : TL_MAX(fold->cell, cell);
}

static void fold_min(const tl_aggregate *aggregate, const tl_batch *batch) {
    if (type_of(aggregate) == TL_INT) {
        fold_with(aggregate, batch, keep_least);
        return;
    }
    FOLD_EACH (aggregate, batch) {
        if (!fold->count || precedes(aggregate->input, rows.cells[i], fold->cell)) {
            fold->cell = rows.cells[i];
            fold->count = 1;
        }
    }
}

static void fold_max(const tl_aggregate *aggregate, const tl_batch *batch) {
    if (type_of(aggregate) == TL_INT) {
        fold_with(aggregate, batch, keep_greatest);
        return;
    }
    FOLD_EACH (aggregate, batch) {
        if (!fold->count || precedes(aggregate->input, fold->cell, rows.cells[i])) {
            fold->cell = rows.cells[i];
            fold->count = 1;
        }
    }
}

static void fold_first(const tl_aggregate *aggregate, const tl_batch *batch) {
    FOLD_EACH (aggregate, batch) {
        if (!fold->count) {
            fold->cell = rows.cells[i];
            fold->count = 1;
        }
    }
}

static void fold_last(const tl_aggregate *aggregate, const tl_batch *batch) {
    FOLD_EACH (aggregate, batch) {
        fold->cell = rows.cells[i];
        fold->count = 1;
    }
}

/* Keeps the cell of the first row whose `by` is the least, or the greatest. */
static inline void fold_arg(const tl_aggregate *aggregate, const tl_batch *batch, bool greatest) {
    for (size_t i = 0; i < batch->len; i++) {
        tl_fold *fold = &aggregate->folds.at[batch->groups[i]];
        tl_cell by = batch->seconds[i];
        if (by == TL_NIL) continue;
        if (fold->count && !(greatest ? precedes(aggregate->second, fold->by, by)
                                      : precedes(aggregate->second, by, fold->by)))
            continue;
        fold->count = 1;
        fold->cell = batch->cells[i];
        fold->by = by;
    }
}

static void fold_arg_min(const tl_aggregate *aggregate, const tl_batch *batch) {
    fold_arg(aggregate, batch, false);
}

static void fold_arg_max(const tl_aggregate *aggregate, const tl_batch *batch) {
    fold_arg(aggregate, batch, true);
}

static tl_cell finish_chosen(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_fold *fold) {
    (void)ctx;
    (void)aggregate;
    return fold->count ? fold->cell : TL_NIL;
}

/* Counts the distinct pairs of a group and a cell. */
static bool count_distinct(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_groups *groups,
                           tl_cell *results) {
    static const char *const names[] = {"cell", "group", NULL};
    TL_AUTO tl_table *pairs = tl_table_new(ctx, NULL, groups->len);
    if (!pairs || !tl_table_put(ctx, pairs, names[0], tl_ref(aggregate->column)) ||
        !tl_table_put(ctx, pairs, names[1], tl_column_of_rows(ctx, groups->of_row, groups->len)))
        return false;
    TL_AUTO tl_groups *distinct = tl_groups_of(ctx, pairs, tl_names_of(names));
    if (!distinct) return false;
    memset(results, 0, groups->count * sizeof *results);
    for (size_t row = 0, seen = 0; seen < distinct->count; row++) {
        if ((size_t)distinct->of_row[row] != seen) continue;
        results[groups->of_row[row]] += tl_column_get(aggregate->column, row) != TL_NIL;
        seen++;
    }
    return true;
}

/* `median` is last: any pNN is that function with another percent. */
static const tl_function functions[] = {
    {"count", TL_TAKES_ANY, count_kind, fold_count, finish_count},
    {"count_distinct", TL_TAKES_ANY, count_kind, .at_once = count_distinct},
    {"sum", TL_TAKES_NUMBERS, sum_kind, fold_sum, finish_sum},
    {"min", TL_TAKES_ANY, same_kind, fold_min, finish_chosen},
    {"max", TL_TAKES_ANY, same_kind, fold_max, finish_chosen},
    {"mean", TL_TAKES_WEIGHT, mean_kind, fold_mean, finish_mean},
    {"stddev", TL_TAKES_NUMBERS, spread_kind, fold_stddev, finish_stddev},
    {"first", TL_TAKES_ANY, same_kind, fold_first, finish_chosen},
    {"last", TL_TAKES_ANY, same_kind, fold_last, finish_chosen},
    {"arg_min", TL_TAKES_BY, same_kind, fold_arg_min, finish_chosen},
    {"arg_max", TL_TAKES_BY, same_kind, fold_arg_max, finish_chosen},
    {"path", TL_TAKES_STRINGS, text_kind, .at_once = tl_paths},
    {"median", TL_TAKES_WEIGHT, same_kind, .at_once = tl_percentiles},
};

/* Reads "p95" or "p99.9". strtod would want the decimal mark of the user's locale. */
static bool read_percent(const char *name, double *percent) {
    double digits = 0, scale = 0;
    if (name[0] != 'p' || !name[1]) return false;
    for (const char *at = name + 1; *at; at++) {
        if (*at >= '0' && *at <= '9') {
            digits = digits * 10 + (*at - '0');
            scale *= 10;
        } else if (*at == '.' && scale == 0 && at[1]) {
            scale = 1;
        } else {
            return false;
        }
    }
    *percent = scale > 0 ? digits / scale : digits;
    return true;
}

const tl_function *tl_function_find(const char *name, double *percent) {
    *percent = 50;
    if (read_percent(name, percent)) return &functions[TL_COUNT(functions) - 1];
    for (size_t i = 0; i < TL_COUNT(functions); i++)
        if (strcmp(functions[i].name, name) == 0) return &functions[i];
    return NULL;
}

size_t tl_function_names(const char **names, size_t room) {
    size_t len = TL_MIN(room, TL_COUNT(functions) + 1);
    for (size_t i = 0; i < len; i++) names[i] = i < TL_COUNT(functions) ? functions[i].name : "p95";
    return len;
}

bool tl_aggregate_check(tl_ctx *ctx, const tl_aggregate *aggregate, const char *call) {
    const tl_function *function = aggregate->function;
    if (function->takes == TL_TAKES_BY)
        return aggregate->second ||
               tl_fail(ctx, TL_MISUSE, "%s takes a value and what to compare, as in %s(name, dur)",
                       call, call);
    if (!aggregate->input)
        return function->fold == fold_count || tl_fail(ctx, TL_MISUSE, "%s needs a column", call);
    tl_type type = aggregate->input->type;
    bool needs_strings = function->takes == TL_TAKES_STRINGS;
    if (function->takes != TL_TAKES_ANY && type != TL_NONE && needs_strings != (type == TL_STRING))
        return tl_fail(ctx, TL_MISUSE, "%s needs %s, but the column holds %s", call,
                       needs_strings ? "strings" : "numbers", tl_type_plural(type));
    if (!aggregate->second) return true;
    if (function->takes != TL_TAKES_WEIGHT)
        return tl_fail(ctx, TL_MISUSE, "%s takes no weight; only mean, median and pNN do", call);
    type = aggregate->second->type;
    return type == TL_NONE || tl_type_is_number(type) ||
           tl_fail(ctx, TL_MISUSE, "the weight of %s holds %s, not numbers", call,
                   tl_type_plural(type));
}

void tl_aggregate_release(tl_aggregate *aggregate) {
    tl_unref(aggregate->column);
    tl_unref(aggregate->weight);
    tl_unref(aggregate->folds.at);
    tl_unref(aggregate->pool);
}
