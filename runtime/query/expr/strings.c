/* Operations on strings. Each numbers the distinct combinations of its operands as they come, and
 * runs once for each. Lua's own functions do the work, through the spec's host. */
#include "runtime/query/expr/node.h"

#include "runtime/query/core/numbering.h"

#include <inttypes.h>
#include <stdio.h>

/* The variants are those of tl_lua_function, and these. */
enum { LENGTH = TL_LUA_TOSTRING + 1, CONCAT, MOVE };

enum { MOST_ARGUMENTS = 4 }; /* of a function of Lua's */

typedef struct {
    tl_numbering cells; /* the operand's */
    tl_numbering pairs; /* of such a number and that of the operands before it */
} operand_numbers;

typedef struct {
    TL_VEC(tl_cell) results; /* by the number of a combination */
    TL_VEC(char) joined;     /* room for `..` */
    size_t len;
    operand_numbers operands[];
} memo;

static void destroy(void *block) {
    memo *m = block;
    tl_unref(m->results.at);
    tl_unref(m->joined.at);
    for (size_t i = 0; i < m->len; i++) {
        tl_numbering_free(&m->operands[i].cells);
        tl_numbering_free(&m->operands[i].pairs);
    }
}

static bool make_memo(tl_ctx *ctx, tl_node *node) {
    size_t len = node->operands.len;
    memo *m = tl_new(ctx, sizeof *m + len * sizeof(operand_numbers), destroy);
    if (!m) return false;
    m->len = len;
    for (size_t i = 0; i < len; i++)
        m->operands[i].cells.direct_limit = 4096 + 2 * node->expr->table->len;
    node->state = m;
    return true;
}

/* An operand's latest value at a position of its block. */
static tl_value value_at(const tl_node *operand, size_t position) {
    return tl_value_of(&operand->kind, operand->cells[position]);
}

/* Spells a value as Lua does. An integer's digits go into `room`. */
static bool spell(tl_ctx *ctx, tl_host *host, tl_value value, char room[24], tl_str *text) {
    if (value.type == TL_INT) {
        *text = (tl_str){room, (size_t)snprintf(room, 24, "%" PRId64, value.cell)};
        return true;
    }
    tl_value spelt = value;
    if (value.type != TL_STRING && !host->call(ctx, host, TL_LUA_TOSTRING, &value, 1, &spelt))
        return false;
    *text = spelt.text;
    return true;
}

static bool join(tl_ctx *ctx, tl_node *node, size_t position, tl_value *result) {
    memo *m = node->state;
    m->joined.len = 0;
    TL_EACH (operand, &node->operands) {
        char room[24];
        tl_str part;
        if (!spell(ctx, node->expr->spec.host, value_at(*operand, position), room, &part))
            return false;
        if (!TL_RESERVE(ctx, &m->joined, m->joined.len + part.len + 1)) return false;
        memcpy(m->joined.at + m->joined.len, part.at, part.len); /* NOLINT(*NonNull*): reserved */
        m->joined.len += part.len;
    }
    *result = (tl_value){TL_STRING, 0, {m->joined.at, m->joined.len}};
    return true;
}

/* The operation's value for the operands at a position, none of which is nil. */
static bool apply(tl_ctx *ctx, tl_node *node, size_t position, tl_value *result) {
    const int variant = node->operation->variant;
    if (variant == CONCAT) return join(ctx, node, position, result);
    *result = value_at(node->operands.at[0], position);
    if (variant == LENGTH) *result = (tl_value){TL_INT, (tl_cell)result->text.len};
    if (variant == LENGTH || variant == MOVE || variant == TL_LUA_TOSTRING) return true;

    tl_value arguments[MOST_ARGUMENTS];
    for (size_t i = 0; i < node->operands.len; i++)
        arguments[i] = value_at(node->operands.at[i], position);
    tl_host *host = node->expr->spec.host;
    return host->call(ctx, host, variant, arguments, node->operands.len, result);
}

/* The cell for a number that `tonumber` or `len` gave. */
static tl_cell number_cell(tl_ctx *ctx, const tl_node *node, tl_value value) {
    double real = tl_cell_number(value.type, value.cell);
    int64_t whole = 0;
    bool is_whole = tl_real_to_int(real, &whole);
    if (node->kind.type != TL_INT) {
        if (value.type == TL_INT && (!is_whole || whole != value.cell))
            tl_fail(ctx, TL_MISUSE, "tonumber cannot hold both fractions and %" PRId64, value.cell);
        return tl_cell_of_real(real);
    }
    if (value.type == TL_INT) {
        if (value.cell == TL_NIL)
            tl_fail(ctx, TL_MISUSE, "tonumber gives the integer that stands for nil");
        return value.cell;
    }
    if (!is_whole) {
        node->expr->spec.host->numerals = TL_MET_FRACTION;
        tl_fail(ctx, TL_MISUSE, "tonumber met a fraction");
    }
    return whole;
}

static tl_cell result_at(tl_ctx *ctx, tl_node *node, size_t position) {
    TL_EACH (operand, &node->operands)
        if ((*operand)->cells[position] == TL_NIL) return TL_NIL;
    tl_value result;
    if (!apply(ctx, node, position, &result) || result.type == TL_NONE) return TL_NIL;
    if (node->kind.type != TL_STRING) return number_cell(ctx, node, result);
    char room[24];
    tl_str text;
    if (!spell(ctx, node->expr->spec.host, result, room, &text)) return TL_NIL;
    return tl_pool_intern(ctx, node->kind.pool, text);
}

/* Runs the operands, and gives each row the number of its combination of their values. The node's
 * cells serve as room for pairs. */
static bool number_rows(tl_ctx *ctx, tl_node *node, tl_expr_rows rows, int32_t *numbers) {
    memo *m = node->state;
    int32_t *own = tl_node_room(ctx, node, 1);
    bool first = true;
    memset(numbers, 0, rows.len * sizeof *numbers);
    for (size_t k = 0; k < node->operands.len; k++) {
        const tl_cell *cells = tl_node_values(ctx, node->operands.at[k], rows);
        if (!cells) return false;
        if (node->operands.at[k]->form == TL_CONSTANT) continue;
        if (!tl_numbering_add(ctx, &m->operands[k].cells, cells, rows.len, first ? numbers : own))
            return false;
        if (!first) {
            for (size_t i = 0; i < rows.len; i++)
                node->cells[i] = (tl_cell)tl_map_key(numbers[i], own[i]);
            if (!tl_numbering_add(ctx, &m->operands[k].pairs, node->cells, rows.len, numbers))
                return false;
        }
        first = false;
    }
    return true;
}

static bool compute_once_each(tl_ctx *ctx, tl_node *node, tl_expr_rows rows) {
    int32_t *numbers = tl_node_room(ctx, node, 0);
    if (!numbers || (!node->state && !make_memo(ctx, node))) return false;
    if (!number_rows(ctx, node, rows, numbers)) return false;
    memo *m = node->state;
    for (size_t i = 0; i < rows.len; i++) {
        if (TL_UNLIKELY((size_t)numbers[i] == m->results.len)) {
            tl_cell result = result_at(ctx, node, i);
            if (!tl_ctx_ok(ctx) || !TL_PUSH(ctx, &m->results, result)) return false;
        }
        node->cells[i] = m->results.at[numbers[i]];
    }
    return true;
}

bool tl_node_move_strings(tl_ctx *ctx, tl_node **operand, tl_pool *pool) {
    static const tl_operation move = {"", .compute = compute_once_each, .variant = MOVE};
    if ((*operand)->kind.type == TL_NONE || (*operand)->kind.pool == pool) return true;
    return tl_node_wrap(ctx, operand, &move, (tl_kind){TL_STRING, "", pool});
}

static bool give_strings(tl_ctx *ctx, tl_node *node) {
    node->kind = (tl_kind){TL_STRING, "", tl_expr_new_pool(ctx, node->expr)};
    return node->kind.pool != NULL;
}

/* The first `count` operands are strings, and any others are positions or counts. */
static bool expect_strings(tl_ctx *ctx, tl_node *node, size_t count) {
    for (size_t i = 0; i < node->operands.len && tl_ctx_ok(ctx); i++) {
        if (i < count)
            tl_node_expect(ctx, node->operands.at[i], TL_STRING, node->name);
        else
            tl_node_make_integer(ctx, &node->operands.at[i], node->name);
    }
    return tl_ctx_ok(ctx);
}

static bool check_function(tl_ctx *ctx, tl_node *node) {
    size_t strings = node->operation->variant == TL_LUA_SUB ? 1 : node->operation->least;
    return expect_strings(ctx, node, strings) && give_strings(ctx, node);
}

static bool check_length(tl_ctx *ctx, tl_node *node) {
    node->kind = tl_kind_of(TL_INT, "");
    return expect_strings(ctx, node, 1);
}

static bool compute_same(tl_ctx *ctx, tl_node *node, tl_expr_rows rows) {
    const tl_cell *cells = tl_node_values(ctx, node->operands.at[0], rows);
    if (cells) memcpy(node->cells, cells, rows.len * sizeof *cells);
    return cells != NULL;
}

static bool check_tonumber(tl_ctx *ctx, tl_node *node) {
    static const tl_operation same = {"tonumber", .compute = compute_same};
    bool has_base = node->operands.len == 2;
    if (!has_base && tl_type_is_number(node->operands.at[0]->kind.type)) {
        node->operation = &same;
        node->kind = node->operands.at[0]->kind;
        return true;
    }
    bool integers = has_base || node->expr->spec.host->numerals != TL_ANY_NUMBERS;
    node->kind = tl_kind_of(integers ? TL_INT : TL_NUMBER, "");
    return expect_strings(ctx, node, 1);
}

static bool check_concat(tl_ctx *ctx, tl_node *node) {
    TL_EACH (operand, &node->operands)
        if ((*operand)->kind.type == TL_BOOL)
            return TL_NODE_FAIL(ctx, *operand,
                                ".. needs strings or numbers, not booleans; tostring spells one");
    return give_strings(ctx, node);
}

const tl_operation tl_string_operations[] = {
    {"..", 2, TL_ANY_COUNT, check_concat, compute_once_each, .variant = CONCAT},
    {"match", 2, 3, check_function, compute_once_each, .variant = TL_LUA_MATCH},
    {"gsub", 3, MOST_ARGUMENTS, check_function, compute_once_each, .variant = TL_LUA_GSUB},
    {"sub", 2, 3, check_function, compute_once_each, .variant = TL_LUA_SUB},
    {"len", 1, 1, check_length, compute_once_each, .variant = LENGTH},
    {"lower", 1, 1, check_function, compute_once_each, .variant = TL_LUA_LOWER},
    {"upper", 1, 1, check_function, compute_once_each, .variant = TL_LUA_UPPER},
    {"tonumber", 1, 2, check_tonumber, compute_once_each, .variant = TL_LUA_TONUMBER},
    {"tostring", 1, 1, give_strings, compute_once_each, .variant = TL_LUA_TOSTRING},
    {0},
};
