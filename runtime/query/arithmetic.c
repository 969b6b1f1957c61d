/* Lua's arithmetic on whole columns, except that overflow is an error and x / 0 is nil. */
#include "runtime/query/query.h"

static const char *const signs[] = {"+", "-", "*", "/", "//", "%"};

static const char *additive_unit(tl_arithmetic op, const char *a, const char *b) {
    bool a_time = strcmp(a, "ts") == 0, b_time = strcmp(b, "ts") == 0;
    if (b_time) return op == TL_SUB || op == TL_MOD ? "ns" : a_time ? "" : "ts";
    if (a_time) return op == TL_MOD ? "ns" : "ts";
    return !*a ? b : !*b || strcmp(a, b) == 0 ? a : "";
}

/* A constant factor is most often a change of unit, as in `dur / 1e6`, so it leaves none. A share
 * of an amount, or an amount for each of a count, is still that kind of amount. */
static const char *unit_of(tl_arithmetic op, const tl_column *a, const tl_column *b) {
    const char *a_unit = a->kind.unit, *b_unit = b->kind.unit;
    if (tl_kind_has_unit(&a->kind, "id") || tl_kind_has_unit(&b->kind, "id")) return "";
    if (op == TL_ADD || op == TL_SUB || op == TL_MOD) return additive_unit(op, a_unit, b_unit);
    bool b_varies = !b->data || b->stride,
         b_counts = b_varies && b->kind.type == TL_INT && !*b_unit;
    if (tl_kind_has_unit(&b->kind, "ratio") || (op != TL_MUL && b_counts)) return a_unit;
    return op == TL_MUL && tl_kind_has_unit(&a->kind, "ratio") ? b_unit : "";
}

static tl_type type_of(tl_arithmetic op, tl_type a, tl_type b) {
    if (a == TL_NONE || b == TL_NONE) return TL_NONE;
    if (op == TL_DIV) return TL_FLOAT;
    if (a == TL_NUMBER || b == TL_NUMBER) return TL_NUMBER;
    return a == TL_FLOAT || b == TL_FLOAT ? TL_FLOAT : TL_INT;
}

/* Returns whether it overflowed. */
static inline bool apply_integers(tl_arithmetic op, int64_t a, int64_t b, tl_cell *out) {
    switch (op) {
    case TL_ADD: return __builtin_add_overflow(a, b, out) || *out == TL_NIL;
    case TL_SUB: return __builtin_sub_overflow(a, b, out) || *out == TL_NIL;
    case TL_MUL: return __builtin_mul_overflow(a, b, out) || *out == TL_NIL;
    default: break;
    }
    if (b == 0) return *out = TL_NIL, false;
    if (b == -1) return apply_integers(TL_MUL, a, op == TL_MOD ? 0 : -1, out);
    bool rounded_up = a % b != 0 && (a ^ b) < 0;
    *out = op == TL_MOD ? a % b + (rounded_up ? b : 0) : a / b - rounded_up;
    return *out == TL_NIL;
}

static inline tl_cell apply_reals(tl_arithmetic op, double a, double b) {
    if (op >= TL_DIV && b == 0) return TL_NIL;
    switch (op) {
    case TL_ADD: return tl_cell_of_real(a + b);
    case TL_SUB: return tl_cell_of_real(a - b);
    case TL_MUL: return tl_cell_of_real(a * b);
    case TL_DIV: return tl_cell_of_real(a / b);
    case TL_FLOOR_DIV: return tl_cell_of_real(floor(a / b));
    default: break;
    }
    double rest = fmod(a, b);
    return tl_cell_of_real(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest);
}

static bool check_operands(tl_ctx *ctx, tl_arithmetic op, const tl_column *a, const tl_column *b) {
    if (a->len != b->len)
        return tl_fail(ctx, TL_MISUSE, "the columns around %s have %zu and %zu cells", signs[op],
                       a->len, b->len);
    for (int side = 0; side < 2; side++) {
        tl_type type = (side ? b : a)->kind.type;
        if (type != TL_NONE && !tl_type_is_number(type))
            return tl_fail(ctx, TL_MISUSE, "%s needs numbers, not %s", signs[op],
                           tl_type_plural(type));
    }
    return true;
}

tl_column *tl_column_arithmetic(tl_ctx *ctx, tl_arithmetic op, const tl_column *a,
                                const tl_column *b) {
    const tl_type a_type = a->kind.type, b_type = b->kind.type, type = type_of(op, a_type, b_type);
    TL_AUTO tl_cell *cells =
        check_operands(ctx, op, a, b) ? tl_array(ctx, a->len, sizeof *cells) : NULL;
    if (!cells) return NULL;
    TL_BLOCKS (ctx, at, count, a->len) {
        tl_cell *x = cells + at, y[TL_BLOCK];
        bool overflow = false;
        tl_column_read(a, at, count, x);
        tl_column_read(b, at, count, y);
        for (size_t i = 0; i < count; i++) {
            if (x[i] == TL_NIL || y[i] == TL_NIL)
                x[i] = TL_NIL;
            else if (type == TL_INT)
                overflow |= apply_integers(op, x[i], y[i], &x[i]);
            else
                x[i] = apply_reals(op, tl_cell_number(a_type, x[i]), tl_cell_number(b_type, y[i]));
        }
        if (overflow) tl_fail_overflow(ctx, signs[op]);
    }
    tl_kind kind = tl_kind_of(type, unit_of(op, a, b));
    return tl_ctx_ok(ctx) ? tl_column_of_cells(ctx, kind, cells, a->len) : NULL;
}
