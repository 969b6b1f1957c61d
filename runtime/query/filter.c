/* `where`. Conditions are compiled against their columns, and applied a block at a time: the first
 * to every row, and each later one to the rows that are left. */
#include "runtime/query/query.h"

#include "runtime/query/order.h"

#include <stdlib.h>

enum { UNTRIED, FAILS, PASSES };

/* A cell that is not nil passes if it is in the range, in the set or matches, unless `negated`. */
typedef struct {
    enum { RANGE, SET, TEXT } form;
    tl_column *column;
    bool negated, nil_passes;
    int64_t low, high; /* RANGE: of sort keys, inclusive */
    TL_VEC(int64_t) set;
    const tl_condition *condition; /* TEXT */
    uint8_t *verdicts;             /* TEXT: by string id, as each is first met */
} test;

typedef struct {
    size_t len;
    test tests[];
} filter;

static void destroy(void *block) {
    filter *f = block;
    for (test *t = f->tests; t < f->tests + f->len; t++) {
        tl_unref(t->column);
        tl_unref(t->set.at);
        tl_unref(t->verdicts);
    }
}

/* Where a value falls among the keys of a column of numbers: on `key` (0), or just below (-1) or
 * above (1) it, with no other key in between. */
static int place_number(tl_type column, tl_value value, int64_t *key) {
    double real = tl_cell_number(value.type, value.cell);
    int64_t whole;
    if (tl_type_is_real(column)) {
        *key = tl_key_of_real(real);
        if (value.type != TL_INT) return 0;
        return tl_real_to_int(real, &whole) ? (value.cell > whole) - (value.cell < whole) : -1;
    }
    *key = value.cell;
    if (value.type != TL_FLOAT) return 0;
    if (tl_real_to_int(floor(real), key)) return real > floor(real);
    *key = real > 0 ? INT64_MAX : INT64_MIN;
    return real > 0 ? 1 : -1;
}

static bool is_nan(tl_value value) {
    return value.type == TL_FLOAT && isnan(tl_cell_to_real(value.cell));
}

static void compile_ordering(test *t, tl_comparison comparison, tl_value value) {
    bool real = tl_type_is_real(t->column->kind.type);
    bool upward = comparison == TL_GT || comparison == TL_GE;
    int64_t key, step = upward ? 1 : -1;
    int side = place_number(t->column->kind.type, value, &key);
    bool past_key = side ? side == step : comparison == TL_GT || comparison == TL_LT;
    if (is_nan(value) || (past_key && __builtin_add_overflow(key, step, &key))) return;
    t->low = upward ? key : INT64_MIN;
    t->high = !upward ? key : real ? tl_key_of_real(INFINITY) : INT64_MAX;
}

/* False if no cell of this kind can equal the value. */
static bool exact_key(const tl_kind *kind, tl_value value, int64_t *key) {
    if (kind->type == TL_STRING) return (*key = tl_pool_find(kind->pool, value.text)) != 0;
    return kind->type != TL_NONE && !is_nan(value) && place_number(kind->type, value, key) == 0;
}

static int compare_keys(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static bool compile_equality(tl_ctx *ctx, test *t, const tl_condition *condition) {
    t->nil_passes = t->negated = condition->comparison == TL_NE;
    for (size_t i = 0; i < condition->len; i++) {
        int64_t key;
        if (condition->values[i].type == TL_NONE)
            t->nil_passes = !t->negated;
        else if (exact_key(&t->column->kind, condition->values[i], &key) &&
                 !TL_PUSH(ctx, &t->set, key))
            return false;
    }
    if (t->set.len == 1) t->low = t->high = t->set.at[0];
    if (t->set.len <= 1) return true;
    t->form = SET;
    qsort(t->set.at, t->set.len, sizeof *t->set.at, compare_keys);
    return true;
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
        if (!tl_type_unify(type, given, &both))
            return tl_fail(ctx, TL_MISUSE, "column '%s' holds %s, which do not compare with %s%s",
                           condition->name, tl_type_plural(type), tl_type_plural(given),
                           given == TL_STRING && strcmp(kind->unit, "ns") == 0
                               ? "; write a time as tracelua.duration(\"16ms\")"
                               : "");
    }
    return true;
}

static bool compile(tl_ctx *ctx, test *t, const tl_table *table, const tl_condition *condition) {
    *t = (test){RANGE, tl_ref(condition->column), .low = 1, .high = 0, .condition = condition};
    if (!t->column && !(t->column = tl_query_column(ctx, table, condition->name))) return false;
    const tl_kind *kind = &t->column->kind;
    if (!check_types(ctx, condition, kind)) return false;
    if (condition->comparison <= TL_NE) return compile_equality(ctx, t, condition);
    if (kind->type == TL_STRING) {
        t->form = TEXT;
        return (t->verdicts = tl_zeros(ctx, kind->pool->strings.len, 1)) != NULL;
    }
    if (kind->type != TL_NONE) compile_ordering(t, condition->comparison, condition->values[0]);
    return true;
}

static bool text_passes(const tl_condition *condition, tl_str text) {
    if (condition->comparison == TL_GLOB) {
        for (size_t i = 0; i < condition->len; i++)
            if (tl_glob_match(condition->values[i].text, text)) return true;
        return false;
    }
    int order = tl_str_compare(text, condition->values[0].text);
    if (order == 0) return condition->comparison == TL_LE || condition->comparison == TL_GE;
    return (order > 0) == (condition->comparison == TL_GT || condition->comparison == TL_GE);
}

static bool text_verdict(tl_ctx *ctx, const test *t, tl_cell id) {
    if (t->verdicts[id] == UNTRIED && tl_ctx_ok(ctx))
        t->verdicts[id] =
            text_passes(t->condition, tl_pool_get(t->column->kind.pool, id)) ? PASSES : FAILS;
    return t->verdicts[id] == PASSES;
}

static bool in_set(const test *t, int64_t key) {
    const int64_t *at = t->set.at;
    for (size_t len = t->set.len; len > 1; len -= len / 2) at += at[len / 2] <= key ? len / 2 : 0;
    return *at == key;
}

/* The commonest test by far, so it has a loop of its own, without a branch. */
static size_t keep_integer_range(const test *t, const tl_cell *cells, int32_t *rows, size_t count) {
    const uint64_t low = t->low, span = t->high - low;
    const bool negated = t->negated, nil_passes = t->nil_passes;
    const bool nil_is_wrong = ((TL_NIL - low <= span) != negated) != nil_passes;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        rows[kept] = rows[i];
        kept += (cells[i] - low <= span) ^ negated ^ ((cells[i] == TL_NIL) & nil_is_wrong);
    }
    return kept;
}

/* Keeps those of `rows` whose cells pass, and counts them. */
static size_t keep(tl_ctx *ctx, const test *t, const tl_cell *cells, int32_t *rows, size_t count) {
    bool real = tl_type_is_real(t->column->kind.type);
    if (t->form == RANGE && !real && t->low <= t->high)
        return keep_integer_range(t, cells, rows, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t key = real ? tl_key_of_real(tl_cell_to_real(cells[i])) : cells[i];
        rows[kept] = rows[i];
        kept += cells[i] == TL_NIL ? t->nil_passes
                : t->form == TEXT  ? text_verdict(ctx, t, key)
                : t->form == SET   ? in_set(t, key) != t->negated
                                   : (key >= t->low && key <= t->high) != t->negated;
    }
    return kept;
}

static size_t filter_block(tl_ctx *ctx, const filter *f, size_t start, size_t count,
                           int32_t *rows) {
    tl_cell cells[TL_BLOCK];
    size_t left = count;
    for (size_t i = 0; i < count; i++) rows[i] = (int32_t)(start + i);
    for (const test *t = f->tests; t < f->tests + f->len; t++) {
        if (left == count) {
            tl_column_read(t->column, start, count, cells);
        } else {
            for (size_t i = 0; i < left; i++) cells[i] = rows[i];
            tl_column_gather(t->column, cells, left);
        }
        left = keep(ctx, t, cells, rows, left);
    }
    return left;
}

tl_table *tl_query_where(tl_ctx *ctx, tl_table *table, const tl_condition *conditions, size_t len) {
    TL_AUTO filter *f = tl_new(ctx, sizeof *f + len * sizeof(test), destroy);
    if (!f) return NULL;
    for (size_t i = 0; i < len; i++)
        if (!compile(ctx, &f->tests[f->len++], table, &conditions[i])) return NULL;

    TL_AUTO int32_t *rows = tl_array(ctx, table->len, sizeof *rows);
    size_t kept = 0;
    if (!rows) return NULL;
    TL_BLOCKS (ctx, at, count, table->len) kept += filter_block(ctx, f, at, count, rows + kept);
    int32_t *fitted = tl_ctx_ok(ctx) ? tl_resize(ctx, rows, kept, sizeof *rows) : NULL;
    if (!fitted) return NULL;
    rows = fitted;
    return tl_query_take(ctx, table, rows, kept);
}
