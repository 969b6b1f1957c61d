/* Moving cells between types and pools. */
#include "runtime/query/core/convert.h"

#include "parser/base/map.h"
#include "parser/model/packer.h"

/* Whether equal values have equal cells in both kinds. */
static bool alike(const tl_kind *a, const tl_kind *b) {
    return a->type == TL_NONE || b->type == TL_NONE ||
           (a->pool == b->pool && tl_type_is_real(a->type) == tl_type_is_real(b->type));
}

typedef struct {
    const tl_kind *from, *to;
    bool exact;  /* give nil rather than round a number or add to the pool */
    tl_map seen; /* from string id to string id */
} conversion;

static tl_cell convert_string(tl_ctx *ctx, conversion *how, tl_cell cell) {
    tl_string_id id = tl_map_get(&how->seen, cell, -1);
    if (id < 0) {
        tl_str text = tl_pool_get(how->from->pool, cell);
        tl_pool *pool = how->to->pool;
        id = how->exact ? tl_pool_find(pool, text) : tl_pool_intern(ctx, pool, text);
        tl_map_put(ctx, &how->seen, cell, id);
    }
    return id == TL_NO_STRING ? TL_NIL : id;
}

static tl_cell convert_number(const conversion *how, tl_cell cell) {
    int64_t whole = 0;
    if (how->to->type == TL_INT)
        return tl_real_to_int(tl_cell_to_real(cell), &whole) ? whole : TL_NIL;
    bool rounds = !tl_real_to_int((double)cell, &whole) || whole != cell;
    return how->exact && rounds ? TL_NIL : tl_cell_of_real((double)cell);
}

static bool append_as(tl_ctx *ctx, const tl_column *column, const tl_kind *kind, bool exact,
                      tl_packer *out) {
    conversion how = {&column->kind, kind, exact};
    const bool converts = !alike(how.from, how.to);
    tl_cell cells[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, column->len) {
        tl_column_read(column, at, count, cells);
        for (tl_cell *cell = cells; converts && cell < cells + count; cell++)
            if (*cell != TL_NIL)
                *cell = kind->pool ? convert_string(ctx, &how, *cell) : convert_number(&how, *cell);
        tl_packer_append(ctx, out, cells, count);
    }
    tl_map_free(&how.seen);
    return tl_ctx_ok(ctx);
}

tl_column *tl_column_comparable(tl_ctx *ctx, tl_column *column, const tl_kind *like) {
    if (alike(&column->kind, like)) return tl_ref(column);
    TL_AUTO tl_packer *cells = tl_packer_new(ctx);
    if (!cells || !append_as(ctx, column, like, true, cells)) return NULL;
    return tl_packer_finish(ctx, cells, *like);
}

tl_column *tl_column_concat(tl_ctx *ctx, const char *name, tl_column *first, tl_column *second) {
    const tl_kind *a = &first->kind, *b = &second->kind;
    tl_kind kind = a->type == TL_NONE ? *b : *a;
    if (!tl_type_unify(a->type, b->type, &kind.type)) {
        tl_fail(ctx, TL_MISUSE, "column '%s' holds %s in one table and %s in the other", name,
                tl_type_plural(a->type), tl_type_plural(b->type));
        return NULL;
    }
    if (!kind.unit[0]) memcpy(kind.unit, b->unit, sizeof kind.unit);
    TL_AUTO tl_pool *pool = kind.pool && !alike(a, b) ? tl_pool_new(ctx) : NULL;
    if (pool) kind.pool = pool;

    TL_AUTO tl_packer *cells = tl_packer_new(ctx);
    if (!cells || !append_as(ctx, first, &kind, false, cells) ||
        !append_as(ctx, second, &kind, false, cells))
        return NULL;
    return tl_packer_finish(ctx, cells, kind);
}

static bool can_coalesce(tl_ctx *ctx, const tl_column *first, const tl_column *second) {
    tl_type both;
    if (first->len != second->len)
        return tl_fail(ctx, TL_MISUSE, "coalesce's columns have %zu and %zu cells", first->len,
                       second->len);
    if (!tl_type_unify(first->kind.type, second->kind.type, &both))
        return tl_fail(ctx, TL_MISUSE, "coalesce cannot fill %s with %s",
                       tl_type_plural(first->kind.type), tl_type_plural(second->kind.type));
    return first->len <= TL_MAX_ROWS / 2 || tl_fail(ctx, TL_MISUSE, "too many rows to coalesce");
}

/* Joining the two end to end settles their type and pool; each row then picks one of its two. */
tl_column *tl_column_coalesce(tl_ctx *ctx, tl_column *first, tl_column *second) {
    if (!can_coalesce(ctx, first, second)) return NULL;
    TL_AUTO tl_column *both = tl_column_concat(ctx, "", first, second);
    TL_AUTO int32_t *rows = tl_array(ctx, first->len, sizeof *rows);
    if (!both || !rows) return NULL;
    TL_BLOCKS (ctx, at, count, first->len) {
        tl_cell cells[TL_BLOCK];
        tl_column_read(first, at, count, cells);
        for (size_t i = 0; i < count; i++)
            rows[at + i] = (int32_t)(at + i + (cells[i] == TL_NIL ? first->len : 0));
    }
    TL_AUTO tl_column *picks = tl_ctx_ok(ctx) ? tl_column_of_rows(ctx, rows, first->len) : NULL;
    return picks ? tl_column_view(ctx, both, picks) : NULL;
}

tl_column *tl_query_integers(tl_ctx *ctx, const tl_table *table, const char *name) {
    TL_AUTO tl_column *column = tl_query_numbers(ctx, table, name);
    if (!column || !tl_type_is_real(column->kind.type)) return tl_ref(column);
    TL_AUTO tl_cell *cells = tl_column_cells(ctx, column);
    for (size_t row = 0; cells && row < column->len; row++) {
        double real = tl_cell_to_real(cells[row]);
        if (cells[row] == TL_NIL || tl_real_to_int(real, &cells[row])) continue;
        tl_fail(ctx, TL_MISUSE, "column '%s' must hold integers, but row %zu is %g", name, row + 1,
                real);
        return NULL;
    }
    tl_kind kind = tl_kind_of(TL_INT, column->kind.unit);
    return cells ? tl_column_of_cells(ctx, kind, cells, column->len) : NULL;
}
