/* Lua's arithmetic on whole columns, except that overflow is an error and x / 0 is nil. */
#include "runtime/query/core/arithmetic.h"

#include "parser/base/platform.h"
#include "parser/model/packer.h"

static const char *const signs[] = {"+", "-", "*", "/", "//", "%"};

static const char *additive_unit(tl_arithmetic op, const char *a, const char *b) {
    bool a_time = strcmp(a, "ts") == 0, b_time = strcmp(b, "ts") == 0;
    if (b_time) return op == TL_SUB || op == TL_MOD ? "ns" : a_time ? "" : "ts";
    if (a_time) return op == TL_MOD ? "ns" : "ts";
    if (!*a) return b;
    if (!*b || strcmp(a, b) == 0) return a;
    return "";
}

/* A constant factor is most often a change of unit, as in `dur / 1e6`, so it leaves none. A share
 * of an amount, or an amount for each of a count, is still that kind of amount. */
static const char *unit_of(tl_arithmetic op, const tl_kind *a, const tl_kind *b, bool b_varies) {
    if (tl_kind_has_unit(a, "id") || tl_kind_has_unit(b, "id")) return "";
    if (op == TL_ADD || op == TL_SUB || op == TL_MOD) return additive_unit(op, a->unit, b->unit);
    bool b_counts = b_varies && b->type == TL_INT && !*b->unit;
    if (tl_kind_has_unit(b, "ratio") || (op != TL_MUL && b_counts)) return a->unit;
    return op == TL_MUL && tl_kind_has_unit(a, "ratio") ? b->unit : "";
}

static tl_type type_of(tl_arithmetic op, tl_type a, tl_type b) {
    if (a == TL_NONE || b == TL_NONE) return TL_NONE;
    if (op == TL_DIV) return TL_FLOAT;
    if (a == TL_NUMBER || b == TL_NUMBER) return TL_NUMBER;
    return a == TL_FLOAT || b == TL_FLOAT ? TL_FLOAT : TL_INT;
}

tl_kind tl_arithmetic_kind(tl_arithmetic op, const tl_kind *a, const tl_kind *b, bool b_varies) {
    return tl_kind_of(type_of(op, a->type, b->type), unit_of(op, a, b, b_varies));
}

/* Returns whether it overflowed. */
static inline bool apply_integers(tl_arithmetic op, int64_t a, int64_t b, tl_cell *out) {
    switch (op) {
    case TL_ADD: return __builtin_add_overflow(a, b, out) || *out == TL_NIL;
    case TL_SUB: return __builtin_sub_overflow(a, b, out) || *out == TL_NIL;
    case TL_MUL: return __builtin_mul_overflow(a, b, out) || *out == TL_NIL;
    default: break;
    }
    if (b == 0) {
        *out = TL_NIL;
        return false;
    }
    if (b == -1) return __builtin_mul_overflow(a, op == TL_MOD ? 0 : -1, out) || *out == TL_NIL;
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

/* Inlined once for each operator, which takes the switches out of its loops. */
TL_INLINE bool apply_block(tl_arithmetic op, tl_operand a, tl_operand b, size_t count,
                           tl_cell *out) {
    bool overflow = false;
    if (type_of(op, a.type, b.type) == TL_INT) {
        for (size_t i = 0; i < count; i++) {
            tl_cell x = a.cells[i], y = b.cells[i], result = TL_NIL;
            if (x != TL_NIL && y != TL_NIL) overflow |= apply_integers(op, x, y, &result);
            out[i] = result;
        }
        return overflow;
    }
    for (size_t i = 0; i < count; i++) {
        tl_cell x = a.cells[i], y = b.cells[i];
        if (x == TL_NIL || y == TL_NIL)
            out[i] = TL_NIL;
        else
            out[i] = apply_reals(op, tl_cell_number(a.type, x), tl_cell_number(b.type, y));
    }
    return false;
}

/* Most arithmetic is on times, as in `ts + dur`, so that is done without a branch, for several rows
 * at once. A sum has overflowed if its sign is that of neither term. */
TL_ALSO_FOR_AVX2 static bool add_integers(const tl_cell *a, const tl_cell *b, bool subtracts,
                                          size_t count, tl_cell *out) {
    const int64_t flip = subtracts ? -1 : 0;
    int64_t overflow = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t x = a[i], y = b[i] ^ flip, sum = (int64_t)((uint64_t)x + y - flip);
        int64_t is_known = -(int64_t)((a[i] != TL_NIL) & (b[i] != TL_NIL));
        overflow |= is_known & (((x ^ sum) & (y ^ sum)) | -(int64_t)(sum == TL_NIL));
        out[i] = is_known ? sum : TL_NIL;
    }
    return overflow < 0;
}

bool tl_arithmetic_block(tl_ctx *ctx, tl_arithmetic op, tl_operand a, tl_operand b, size_t count,
                         tl_cell *out) {
    if ((op == TL_ADD || op == TL_SUB) && type_of(op, a.type, b.type) == TL_INT)
        return !add_integers(a.cells, b.cells, op == TL_SUB, count, out) ||
               tl_fail_overflow(ctx, signs[op]);
    bool overflow = false;
    switch (op) {
    case TL_ADD: overflow = apply_block(TL_ADD, a, b, count, out); break;
    case TL_SUB: overflow = apply_block(TL_SUB, a, b, count, out); break;
    case TL_MUL: overflow = apply_block(TL_MUL, a, b, count, out); break;
    case TL_DIV: overflow = apply_block(TL_DIV, a, b, count, out); break;
    case TL_FLOOR_DIV: overflow = apply_block(TL_FLOOR_DIV, a, b, count, out); break;
    case TL_MOD: overflow = apply_block(TL_MOD, a, b, count, out); break;
    }
    return !overflow || tl_fail_overflow(ctx, signs[op]);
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
    if (!check_operands(ctx, op, a, b)) return NULL;
    TL_AUTO tl_packer *cells = tl_packer_new(ctx);
    if (!cells) return NULL;
    TL_BLOCKS (ctx, at, count, a->len) {
        tl_cell x[TL_BLOCK], y[TL_BLOCK], results[TL_BLOCK];
        tl_column_read(a, at, count, x);
        tl_column_read(b, at, count, y);
        tl_arithmetic_block(ctx, op, (tl_operand){a->kind.type, x}, (tl_operand){b->kind.type, y},
                            count, results);
        tl_packer_append(ctx, cells, results, count);
    }
    bool b_varies = !b->data || b->stride;
    return tl_packer_finish(ctx, cells, tl_arithmetic_kind(op, &a->kind, &b->kind, b_varies));
}
