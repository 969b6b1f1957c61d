/* `sort`: one stable pass for each column, from the last to the first. */
#include "runtime/query/ops/query.h"

#include "runtime/query/core/numbering.h"
#include "runtime/query/core/order.h"
#include "runtime/query/expr/expr.h"

#include <stdlib.h>

typedef struct {
    tl_str text;
    int32_t number;
} numbered_text;

static int compare_texts(const void *a, const void *b) {
    return tl_str_compare(((const numbered_text *)a)->text, ((const numbered_text *)b)->text);
}

/* Replaces string ids by their ranks. Only the distinct strings are compared. */
static bool rank_strings(tl_ctx *ctx, const tl_pool *pool, int64_t *keys, size_t len) {
    tl_numbering numbering = {.direct_limit = 4096 + 2 * len};
    TL_AUTO int32_t *numbers = tl_array(ctx, len, sizeof *numbers);
    bool numbered = numbers && tl_numbering_add(ctx, &numbering, keys, len, numbers);
    size_t count = numbering.count;
    tl_numbering_free(&numbering);
    TL_AUTO numbered_text *texts = tl_array(ctx, count, sizeof *texts);
    TL_AUTO int32_t *ranks = tl_array(ctx, count, sizeof *ranks);
    if (!numbered || !texts || !ranks) return false;

    for (size_t i = 0, seen = 0; seen < count; i++)
        if ((size_t)numbers[i] == seen)
            texts[seen++] = (numbered_text){tl_pool_get(pool, keys[i]), numbers[i]};
    qsort(texts, count, sizeof *texts, compare_texts);
    for (size_t rank = 0; rank < count; rank++) ranks[texts[rank].number] = (int32_t)rank;
    for (size_t i = 0; i < len; i++) keys[i] = ranks[numbers[i]];
    return true;
}

/* Moves the rows whose cells are nil to the end, keeping both orders, and counts the others. */
static size_t set_nils_aside(tl_ctx *ctx, tl_cell *cells, int32_t *rows, size_t len) {
    TL_VEC(int32_t) nils = {0};
    size_t kept = 0;
    for (size_t i = 0; i < len; i++) {
        if (cells[i] == TL_NIL) {
            if (!TL_PUSH(ctx, &nils, rows[i])) break;
        } else {
            cells[kept] = cells[i];
            rows[kept++] = rows[i];
        }
    }
    if (nils.len) memcpy(rows + kept, nils.at, nils.len * sizeof *rows);
    tl_unref(nils.at);
    return kept;
}

/* Without a bracket, a key can only be a name, so a typo in one gets the error for names. */
tl_column *tl_query_sort_key(tl_ctx *ctx, const tl_table *table, const tl_spec *key,
                             bool *descending) {
    *descending = key->text[0] == '-' && !tl_table_column(table, key->text);
    const char *name = key->text + *descending;
    if (tl_trace_has_column(table, name) || !strpbrk(name, "(`"))
        return tl_query_column(ctx, table, name);
    return tl_expr_column(ctx, table, key, descending);
}

static bool sort_by(tl_ctx *ctx, const tl_table *table, const tl_spec *key, int32_t *rows) {
    bool descending;
    TL_AUTO tl_column *column = tl_query_sort_key(ctx, table, key, &descending);
    TL_AUTO int64_t *keys = column ? tl_array(ctx, table->len, sizeof *keys) : NULL;
    if (!keys) return false;
    TL_BLOCKS (ctx, at, count, table->len) {
        for (size_t i = at; i < at + count; i++) keys[i] = rows[i];
        tl_column_gather(column, keys + at, count);
    }
    size_t len = tl_ctx_ok(ctx) ? set_nils_aside(ctx, keys, rows, table->len) : 0;
    if (column->kind.pool && !rank_strings(ctx, column->kind.pool, keys, len)) return false;
    if (tl_type_is_real(column->kind.type))
        for (size_t i = 0; i < len; i++) keys[i] = tl_key_of_real(tl_cell_to_real(keys[i]));
    if (descending)
        for (size_t i = 0; i < len; i++) keys[i] = ~keys[i];
    return tl_ctx_ok(ctx) && tl_sort_keys(ctx, keys, rows, len);
}

tl_table *tl_query_sort(tl_ctx *ctx, tl_table *table, tl_specs keys) {
    TL_AUTO int32_t *rows = tl_array(ctx, table->len, sizeof *rows);
    if (!rows) return NULL;
    for (size_t row = 0; row < table->len; row++) rows[row] = (int32_t)row;
    for (size_t i = keys.len; i-- > 0;)
        if (!sort_by(ctx, table, &keys.at[i], rows)) return NULL;
    return tl_query_take(ctx, table, rows, table->len);
}

tl_table *tl_query_sort_by_names(tl_ctx *ctx, tl_table *table, tl_names names) {
    TL_AUTO tl_spec *keys = tl_array(ctx, names.len, sizeof *keys);
    if (!keys) return NULL;
    for (size_t i = 0; i < names.len; i++) keys[i] = (tl_spec){names.at[i]};
    return tl_query_sort(ctx, table, (tl_specs){keys, names.len});
}
