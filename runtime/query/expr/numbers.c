/* Operations on numbers: arithmetic, bits, signs and rounding. */
#include "runtime/query/expr/node.h"

#include "runtime/query/core/arithmetic.h"

enum { BIT_AND, BIT_OR, BIT_XOR, BIT_NOT, SHIFT_LEFT, SHIFT_RIGHT };
enum { NEGATE, ABS };
enum { FLOOR, CEIL, ROUND, EXACT };

static bool expect_numbers(tl_ctx *ctx, const tl_node *node) {
    TL_EACH (operand, &node->operands)
        if (!tl_node_expect(ctx, *operand, TL_NUMBER, node->name)) return false;
    return true;
}

static bool check_arithmetic(tl_ctx *ctx, tl_node *node) {
    const tl_node *a = node->operands.at[0], *b = node->operands.at[1];
    bool b_varies = b->form != TL_CONSTANT;
    node->kind = tl_arithmetic_kind(node->operation->variant, &a->kind, &b->kind, b_varies);
    return expect_numbers(ctx, node);
}

static bool compute_arithmetic(tl_ctx *ctx, tl_node *node, tl_expr_rows rows) {
    tl_operand sides[2];
    for (size_t i = 0; i < 2; i++) {
        tl_node *operand = node->operands.at[i];
        sides[i] = (tl_operand){operand->kind.type, tl_node_values(ctx, operand, rows)};
        if (!sides[i].cells) return false;
    }
    return tl_arithmetic_block(ctx, node->operation->variant, sides[0], sides[1], rows.len,
                               node->cells);
}

static bool check_sign(tl_ctx *ctx, tl_node *node) {
    node->kind = node->operands.at[0]->kind;
    if (tl_kind_has_unit(&node->kind, "id") || tl_kind_has_unit(&node->kind, "ts"))
        node->kind.unit[0] = '\0';
    return expect_numbers(ctx, node);
}

static bool compute_sign(tl_ctx *ctx, tl_node *node, tl_expr_rows rows) {
    const tl_cell *in = tl_node_values(ctx, node->operands.at[0], rows);
    if (!in) return false;
    const bool always = node->operation->variant == NEGATE, real = tl_type_is_real(node->kind.type);
    tl_cell *out = node->cells;
    bool overflow = false;
    for (size_t i = 0; i < rows.len; i++) {
        out[i] = in[i];
        if (in[i] == TL_NIL || (!always && in[i] >= 0)) continue;
        if (real)
            out[i] = tl_cell_of_real(-tl_cell_to_real(in[i]));
        else
            overflow |= __builtin_sub_overflow(0, in[i], &out[i]) || out[i] == TL_NIL;
    }
    return !overflow || tl_fail_overflow(ctx, node->name);
}

static bool check_rounding(tl_ctx *ctx, tl_node *node) {
    node->kind = tl_kind_of(TL_INT, node->operands.at[0]->kind.unit);
    return expect_numbers(ctx, node);
}

static double rounded(int how, double real) {
    switch (how) {
    case FLOOR: return floor(real);
    case CEIL: return ceil(real);
    case ROUND: return round(real);
    default: return real;
    }
}

static bool compute_rounding(tl_ctx *ctx, tl_node *node, tl_expr_rows rows) {
    tl_node *operand = node->operands.at[0];
    const tl_cell *in = tl_node_values(ctx, operand, rows);
    if (!in) return false;
    memcpy(node->cells, in, rows.len * sizeof *in);
    if (!tl_type_is_real(operand->kind.type)) return true;
    for (size_t i = 0; i < rows.len; i++) {
        if (in[i] == TL_NIL) continue;
        double real = tl_cell_to_real(in[i]);
        if (!tl_real_to_int(rounded(node->operation->variant, real), &node->cells[i]))
            return tl_fail(ctx, TL_MISUSE, "%s: %.17g has no integer representation", node->name,
                           real);
    }
    return true;
}

bool tl_node_make_integer(tl_ctx *ctx, tl_node **operand, const char *user) {
    static const tl_operation exact = {"", .compute = compute_rounding, .variant = EXACT};
    if (!tl_node_expect(ctx, *operand, TL_NUMBER, user)) return false;
    if (!tl_type_is_real((*operand)->kind.type)) return true;
    if (!tl_node_wrap(ctx, operand, &exact, tl_kind_of(TL_INT, ""))) return false;
    (*operand)->name = user;
    return true;
}

static bool compute_real(tl_ctx *ctx, tl_node *node, tl_expr_rows rows) {
    const tl_cell *in = tl_node_values(ctx, node->operands.at[0], rows);
    if (!in) return false;
    for (size_t i = 0; i < rows.len; i++)
        node->cells[i] = in[i] == TL_NIL ? TL_NIL : tl_cell_of_real((double)in[i]);
    return true;
}

bool tl_node_make_real(tl_ctx *ctx, tl_node **operand) {
    static const tl_operation to_real = {"", .compute = compute_real};
    if ((*operand)->kind.type != TL_INT) return true;
    return tl_node_wrap(ctx, operand, &to_real, tl_kind_of(TL_NUMBER, ""));
}

/* A masked address is still an address. */
static bool check_bits(tl_ctx *ctx, tl_node *node) {
    bool address = node->operation->variant == BIT_AND &&
                   tl_kind_has_unit(&node->operands.at[0]->kind, "address");
    node->kind = tl_kind_of(TL_INT, address ? "address" : "");
    TL_EACH (operand, &node->operands)
        if (!tl_node_make_integer(ctx, operand, node->name)) return false;
    return true;
}

/* As in Lua, zeros fill in from either end, and a negative count shifts the other way. */
static uint64_t shifted(uint64_t bits, int64_t count, bool left) {
    if (count <= -64 || count >= 64) return 0;
    if (!left) count = -count;
    return count < 0 ? bits >> -count : bits << count;
}

static uint64_t apply_bits(int how, uint64_t a, uint64_t b) {
    switch (how) {
    case BIT_AND: return a & b;
    case BIT_OR: return a | b;
    case BIT_XOR: return a ^ b;
    case BIT_NOT: return ~a;
    default: return shifted(a, (int64_t)b, how == SHIFT_LEFT);
    }
}

static bool compute_bits(tl_ctx *ctx, tl_node *node, tl_expr_rows rows) {
    const int how = node->operation->variant;
    const tl_cell *a = tl_node_values(ctx, node->operands.at[0], rows), *b = a;
    if (a && how != BIT_NOT) b = tl_node_values(ctx, node->operands.at[1], rows);
    if (!b) return false;
    tl_cell *out = node->cells;
    bool became_nil = false;
    for (size_t i = 0; i < rows.len; i++) {
        bool nil = a[i] == TL_NIL || b[i] == TL_NIL;
        out[i] = nil ? TL_NIL : (tl_cell)apply_bits(how, a[i], b[i]);
        became_nil |= !nil && out[i] == TL_NIL;
    }
    return !became_nil ||
           tl_fail(ctx, TL_MISUSE, "%s gives the integer that stands for nil", node->name);
}

const tl_operation tl_number_operations[] = {
    {"+", 2, 2, check_arithmetic, compute_arithmetic, .variant = TL_ADD},
    {"-", 2, 2, check_arithmetic, compute_arithmetic, .variant = TL_SUB},
    {"*", 2, 2, check_arithmetic, compute_arithmetic, .variant = TL_MUL},
    {"/", 2, 2, check_arithmetic, compute_arithmetic, .variant = TL_DIV},
    {"//", 2, 2, check_arithmetic, compute_arithmetic, .variant = TL_FLOOR_DIV},
    {"%", 2, 2, check_arithmetic, compute_arithmetic, .variant = TL_MOD},
    {"&", 2, 2, check_bits, compute_bits, .variant = BIT_AND},
    {"|", 2, 2, check_bits, compute_bits, .variant = BIT_OR},
    {"~", 2, 2, check_bits, compute_bits, .variant = BIT_XOR},
    {"~", 1, 1, check_bits, compute_bits, .variant = BIT_NOT},
    {"<<", 2, 2, check_bits, compute_bits, .variant = SHIFT_LEFT},
    {">>", 2, 2, check_bits, compute_bits, .variant = SHIFT_RIGHT},
    {"-", 1, 1, check_sign, compute_sign, .variant = NEGATE},
    {"abs", 1, 1, check_sign, compute_sign, .variant = ABS},
    {"floor", 1, 1, check_rounding, compute_rounding, .variant = FLOOR},
    {"ceil", 1, 1, check_rounding, compute_rounding, .variant = CEIL},
    {"round", 1, 1, check_rounding, compute_rounding, .variant = ROUND},
    {0},
};
