/* Inferring a column's type from its values. */
#include "runtime/query/core/value.h"

#include <inttypes.h>
#include <stdio.h>

tl_kind tl_kind_of(tl_type type, const char *unit) {
    tl_kind kind = {type};
    snprintf(kind.unit, sizeof kind.unit, "%s", unit);
    return kind;
}

bool tl_type_unify(tl_type a, tl_type b, tl_type *both) {
    if (a == b || b == TL_NONE) {
        *both = a;
        return true;
    }
    if (a == TL_NONE) {
        *both = b;
        return true;
    }
    *both = TL_NUMBER;
    return tl_type_is_number(a) && tl_type_is_number(b);
}

bool tl_fail_overflow(tl_ctx *ctx, const char *what) {
    return tl_fail(ctx, TL_MISUSE, "integer overflow in %s; multiply by 1.0 to work in floats",
                   what);
}

static void destroy(void *block) {
    tl_builder *builder = block;
    tl_unref(builder->kind.pool);
    tl_unref(builder->cells.at);
}

tl_builder *tl_builder_new(tl_ctx *ctx, size_t expected) {
    TL_AUTO tl_builder *builder = tl_new(ctx, sizeof *builder, destroy);
    return builder && TL_RESERVE(ctx, &builder->cells, expected) ? tl_ref(builder) : NULL;
}

static bool widen(tl_ctx *ctx, tl_builder *builder, const char *name, tl_type type) {
    tl_type old = builder->kind.type, both;
    if (!tl_type_unify(old, type, &both))
        return tl_fail(ctx, TL_MISUSE, "column '%s' mixes %s and %s (row %zu)", name,
                       tl_type_plural(old), tl_type_plural(type), builder->cells.len + 1);
    if (both == old) return true;
    if (both == TL_STRING && !(builder->kind.pool = tl_pool_new(ctx))) return false;
    builder->kind.type = both;
    if (old != TL_INT) return true;
    TL_EACH (cell, &builder->cells)
        if (*cell != TL_NIL) *cell = tl_cell_of_real((double)*cell);
    return true;
}

static tl_cell cell_for(tl_ctx *ctx, const tl_kind *kind, tl_value value) {
    if (value.type == TL_NONE) return TL_NIL;
    if (value.type == TL_STRING) return tl_pool_intern(ctx, kind->pool, value.text);
    if (tl_type_is_real(kind->type)) {
        double real = tl_cell_number(value.type, value.cell);
        return tl_cell_of_real(isnan(real) ? NAN : real); /* one NaN has nil's bits */
    }
    if (value.cell == TL_NIL)
        tl_fail(ctx, TL_MISUSE, "a column cannot hold %" PRId64 ", which stands for nil", TL_NIL);
    return value.cell;
}

bool tl_builder_add(tl_ctx *ctx, tl_builder *builder, const char *name, tl_value value) {
    if (value.type != builder->kind.type && !widen(ctx, builder, name, value.type)) return false;
    tl_cell cell = cell_for(ctx, &builder->kind, value);
    return tl_ctx_ok(ctx) && TL_PUSH(ctx, &builder->cells, cell);
}

tl_column *tl_builder_finish(tl_ctx *ctx, const tl_builder *builder) {
    TL_AUTO tl_column *wide =
        tl_column_of_cells(ctx, builder->kind, builder->cells.at, builder->cells.len);
    return wide ? tl_column_pack(ctx, wide) : NULL;
}

tl_column *tl_value_repeat(tl_ctx *ctx, tl_value value, size_t len) {
    TL_AUTO tl_builder *one = tl_builder_new(ctx, 1);
    if (!one || !tl_builder_add(ctx, one, "", value)) return NULL;
    return tl_column_repeat(ctx, one->kind, one->cells.at[0], len);
}
