/* `top`: the first sort key alone rules out most rows, and only the rest are sorted.
 *
 * One pass keeps each group's best `count` keys in a heap, whose root is then the group's cut-off.
 * A second takes the rows that reach it. Their order is left to `sort`, so the two cannot differ.
 */
#include "parser/base/platform.h"
#include "runtime/query/core/order.h"
#include "runtime/query/ops/query.h"

/* The first sort key. Numbers are compared as order.h's keys, and strings by their text. */
typedef struct {
    tl_column *column;
    bool descending;
} sort_key;

typedef struct {
    tl_cell *at; /* the root is the key that sorts last */
    size_t len;
    size_t room;
    size_t ties_left; /* in the second pass: how many more rows at the cut-off can make it */
} heap;

/* Below 0 if `a` sorts first. Nil is last in both directions. */
static inline int compare(const sort_key *key, tl_cell a, tl_cell b) {
    if (a == b) return 0;
    if (a == TL_NIL) return 1;
    if (b == TL_NIL) return -1;
    const tl_kind *kind = &key->column->kind;
    if (tl_type_is_real(kind->type)) {
        a = tl_key_of_real(tl_cell_to_real(a));
        b = tl_key_of_real(tl_cell_to_real(b));
    }
    int order = (a > b) - (a < b);
    if (kind->pool) order = tl_str_compare(tl_pool_get(kind->pool, a), tl_pool_get(kind->pool, b));
    return key->descending ? -order : order;
}

static void push(const sort_key *key, heap *best, tl_cell cell) {
    size_t at = best->len++;
    while (at > 0 && compare(key, best->at[(at - 1) / 2], cell) < 0) {
        best->at[at] = best->at[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    best->at[at] = cell;
}

static void replace_root(const sort_key *key, heap *best, tl_cell cell) {
    size_t at = 0;
    for (size_t child = 1; child < best->len; child = 2 * at + 1) {
        if (child + 1 < best->len && compare(key, best->at[child + 1], best->at[child]) > 0)
            child++;
        if (compare(key, best->at[child], cell) <= 0) break;
        best->at[at] = best->at[child];
        at = child;
    }
    best->at[at] = cell;
}

/* `groups` is NULL if all rows are one group. */
static inline heap *heap_of(heap *heaps, const tl_groups *groups, size_t row) {
    return groups ? &heaps[groups->of_row[row]] : heaps;
}

/* Gives each heap room for `count` keys, or for its whole group, in the block that is returned. */
static tl_cell *make_room(tl_ctx *ctx, heap *heaps, const tl_groups *groups, size_t count) {
    size_t len = groups ? groups->count : 1;
    if (!groups) heaps->room = count;
    for (size_t row = 0; groups && row < groups->len; row++) {
        heap *best = heap_of(heaps, groups, row);
        if (best->room < count) best->room++;
    }
    size_t total = 0;
    for (size_t i = 0; i < len; i++) total += heaps[i].room;
    tl_cell *cells = tl_array(ctx, total, sizeof *cells);
    for (size_t i = 0, start = 0; cells && i < len; i++) {
        heaps[i].at = cells + start;
        start += heaps[i].room;
    }
    return cells;
}

/* Whether a look at all the cells at once shows that none reaches the cut-off, as soon holds for
 * most blocks. Nil may seem to reach it. */
TL_ALSO_FOR_AVX2 static bool all_fall_short(const sort_key *key, const heap *best,
                                            const tl_cell *cells, size_t count) {
    if (key->column->kind.type != TL_INT || best->len < best->room || best->at[0] == TL_NIL)
        return false;
    const int64_t flip = key->descending ? -1 : 0, cut_off = best->at[0] ^ flip;
    int64_t reaches = 0;
    for (size_t i = 0; i < count; i++) reaches |= (cells[i] ^ flip) <= cut_off;
    return !reaches;
}

static void find_cut_offs(tl_ctx *ctx, const sort_key *key, heap *heaps, const tl_groups *groups) {
    tl_cell cells[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, key->column->len) {
        tl_column_read(key->column, at, count, cells);
        if (!groups && all_fall_short(key, heaps, cells, count)) continue;
        for (size_t i = 0; i < count; i++) {
            heap *best = heap_of(heaps, groups, at + i);
            if (best->len < best->room)
                push(key, best, cells[i]);
            else if (compare(key, cells[i], best->at[0]) < 0)
                replace_root(key, best, cells[i]);
        }
    }
}

/* The rows up to each group's cut-off, in their order. */
static tl_table *candidates(tl_ctx *ctx, tl_table *table, const sort_key *key, heap *heaps,
                            const tl_groups *groups) {
    TL_VEC(int32_t) rows = {0};
    tl_cell cells[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, table->len) {
        tl_column_read(key->column, at, count, cells);
        if (!groups && all_fall_short(key, heaps, cells, count)) continue;
        if (!TL_RESERVE(ctx, &rows, rows.len + count)) break;
        for (size_t i = 0; i < count; i++) {
            heap *best = heap_of(heaps, groups, at + i);
            int order = compare(key, cells[i], best->at[0]);
            if (order > 0 || (order == 0 && best->ties_left == 0)) continue;
            if (order == 0) best->ties_left--;
            rows.at[rows.len++] = (int32_t)(at + i);
        }
    }
    tl_table *result = tl_ctx_ok(ctx) ? tl_query_take(ctx, table, rows.at, rows.len) : NULL;
    tl_unref(rows.at);
    return result;
}

static tl_table *narrow(tl_ctx *ctx, tl_table *table, size_t count, tl_specs keys, tl_names by) {
    sort_key key = {0};
    TL_AUTO tl_column *column = tl_query_sort_key(ctx, table, &keys.at[0], &key.descending);
    TL_AUTO tl_groups *groups = column && by.len ? tl_groups_of(ctx, table, by) : NULL;
    if (!column || !tl_ctx_ok(ctx)) return NULL;
    key.column = column;

    size_t len = groups ? groups->count : 1;
    TL_AUTO heap *heaps = tl_zeros(ctx, len, sizeof *heaps);
    TL_AUTO tl_cell *room = heaps ? make_room(ctx, heaps, groups, count) : NULL;
    if (!room) return NULL;
    /* A later key can prefer any of the rows that tie on the first. */
    for (size_t i = 0; i < len; i++) heaps[i].ties_left = keys.len > 1 ? SIZE_MAX : count;
    find_cut_offs(ctx, &key, heaps, groups);
    return tl_ctx_ok(ctx) ? candidates(ctx, table, &key, heaps, groups) : NULL;
}

tl_table *tl_query_top(tl_ctx *ctx, tl_table *table, size_t count, tl_specs keys, tl_names by) {
    enum { LEAST_GAIN = 4 }; /* to keep more than a quarter of the rows, sorting all is as fast */
    if (count == 0) count = table->len;
    bool narrows = count < table->len / LEAST_GAIN;
    TL_AUTO tl_table *rows = narrows ? narrow(ctx, table, count, keys, by) : tl_ref(table);
    TL_AUTO tl_table *sorted = rows ? tl_query_sort(ctx, rows, keys) : NULL;
    return sorted ? tl_query_head(ctx, sorted, count, by) : NULL;
}
