/* The grammar, by precedence climbing. Every function returns NULL or false on failure. */
#include "runtime/query/expr/lexer.h"

#include <inttypes.h>
#include <strings.h>

/* Parsing recurses once for each level of nesting, and running once for each level of the tree,
 * which a chain such as `a + b + c` deepens without nesting. */
enum { MOST_NESTING = 200, MOST_HEIGHT = 2000 };

enum { OR = 1, AND, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT, CONCAT, SUM, PRODUCT, UNARY };

typedef struct {
    tl_ctx *ctx;
    tl_expr *expr;
    tl_token token; /* the next one */
    int nesting;
} parser;

static tl_node *parse_above(parser *p, int floor);

static bool advance(parser *p) { return tl_token_read(p->ctx, p->expr, p->token.end, &p->token); }

static bool next_is(const parser *p, const char *text) {
    bool plain = p->token.type == TL_TOKEN_SIGN || p->token.type == TL_TOKEN_WORD;
    return plain && strcmp(p->token.value.text.at, text) == 0;
}

/* What to write in the place of a word of SQL; "" for any other token. */
static const char *remedy_for(const tl_token *token) {
    static const char *const remedies[][2] = {
        {"and", "; write and"},
        {"or", "; write or"},
        {"not", "; write not"},
        {"in", "; write in"},
        {"glob", "; write glob"},
        {"like", "; write glob, with * and ?"},
        {"is", "; write == nil or ~= nil"},
        {"between", "; write x >= low and x <= high"},
        {"when", "; write case(condition, value, otherwise)"},
        {"regexp", "; write match(s, pattern) ~= nil"},
        {"where", "; where follows only an aggregate, as in count() where dur > 0"},
    };
    for (size_t i = 0; token->type == TL_TOKEN_WORD && i < TL_COUNT(remedies); i++)
        if (strcasecmp(remedies[i][0], token->value.text.at) == 0) return remedies[i][1];
    return "";
}

static bool fail_expecting(parser *p, const char *expected, const char *remedy) {
    const tl_token *token = &p->token;
    if (token->type == TL_TOKEN_END)
        return tl_expr_fail(p->ctx, p->expr, token->start, "expected %s, but the text ends",
                            expected);
    return tl_expr_fail(p->ctx, p->expr, token->start, "expected %s, not '%.*s'%s", expected,
                        (int)TL_MIN(token->end - token->start, 40),
                        p->expr->spec.text + token->start, remedy);
}

static bool close_bracket(parser *p) {
    return next_is(p, ")") ? advance(p) : fail_expecting(p, "')'", remedy_for(&p->token));
}

static tl_node *new_node(parser *p, int form, const char *name) {
    return tl_node_new(p->ctx, p->expr, form, p->token.start, name);
}

/* Takes a NULL operand as a failure. */
static bool add_operand(parser *p, tl_node *node, tl_node *operand) {
    if (!operand) return false;
    node->height = TL_MAX(node->height, operand->height + 1);
    if (node->height > MOST_HEIGHT)
        return TL_NODE_FAIL(p->ctx, node, "the expression chains more than %d operators",
                            MOST_HEIGHT);
    return TL_PUSH(p->ctx, &node->operands, operand);
}

/* Steps over the token that opens a level of nesting, and parses what follows it. */
static tl_node *parse_nested(parser *p, int floor) {
    if (p->nesting == MOST_NESTING) {
        tl_expr_fail(p->ctx, p->expr, p->token.start, "the expression is nested more than %d deep",
                     MOST_NESTING);
        return NULL;
    }
    p->nesting++;
    tl_node *node = advance(p) ? parse_above(p, floor) : NULL;
    p->nesting--;
    return node;
}

/* An aggregate's argument that is exactly a column's name is that column, whatever else it could
 * spell. Finds the longest such name after the next token, and where the argument ends. */
static const char *whole_name(const parser *p, size_t *end) {
    const char *text = p->expr->spec.text, *longest = NULL;
    size_t start = p->token.end + strspn(text + p->token.end, TL_BLANKS);
    *end = start;
    TL_EACH (field, &p->expr->table->fields) {
        size_t len = strlen(field->name);
        if (!len || strncmp(text + start, field->name, len) != 0) continue;
        size_t after = start + len + strspn(text + start + len, TL_BLANKS);
        if (after <= *end || (text[after] != ',' && text[after] != ')')) continue;
        longest = field->name;
        *end = after;
    }
    return longest;
}

/* The next token is the bracket or the comma before it. */
static tl_node *parse_argument(parser *p, const tl_node *call) {
    if (call->form != TL_AGGREGATE) return parse_nested(p, 0);
    size_t end, start = p->token.end + strspn(p->expr->spec.text + p->token.end, TL_BLANKS);
    const char *name = whole_name(p, &end);
    if (!name && p->expr->spec.text[start] == '*') {
        tl_expr_fail(p->ctx, p->expr, start, "no column '*'; count() counts rows");
        return NULL;
    }
    if (!name) return parse_nested(p, 0);
    p->token.end = end;
    return advance(p) ? tl_node_new(p->ctx, p->expr, TL_COLUMN, start, name) : NULL;
}

/* Adds the items of a list in brackets, whose opening one is next, to the node's operands. */
static bool parse_list(parser *p, tl_node *node) {
    const char *after = p->expr->spec.text + p->token.end;
    if (after[strspn(after, TL_BLANKS)] == ')') return advance(p) && close_bracket(p);
    do {
        if (!add_operand(p, node, parse_argument(p, node))) return false;
    } while (next_is(p, ","));
    return close_bracket(p);
}

static tl_node *parse_call(parser *p, tl_node *node) {
    double percent;
    node->form = tl_function_find(node->name, &percent) ? TL_AGGREGATE : TL_OPERATION;
    if (!parse_list(p, node)) return NULL;
    if (node->form != TL_AGGREGATE || !next_is(p, "where")) return node;
    node->filter = parse_nested(p, 0);
    return node->filter ? node : NULL;
}

static tl_node *parse_constant(parser *p, tl_value value, const char *unit) {
    tl_node *node = new_node(p, TL_CONSTANT, "");
    if (!node) return NULL;
    node->kind = tl_kind_of(value.type, unit);
    return tl_node_set_constant(p->ctx, node, value) && advance(p) ? node : NULL;
}

static tl_node *parse_bound(parser *p, bool after_in) {
    const tl_spec *spec = &p->expr->spec;
    const int64_t number = p->token.value.cell;
    const tl_bound *bound = NULL;
    if (number >= 1 && (uint64_t)number <= spec->bound_count) bound = &spec->bound[number - 1];

    const char *problem = NULL;
    if (!bound)
        problem = "has no value; values follow the text in where or in tracelua.expr";
    else if (bound->form == TL_UNBOUND)
        problem = "is nil; tracelua.null binds nil";
    else if (after_in && bound->form == TL_BOUND_VALUE)
        problem = "follows in, so it must be a list or a column";
    else if (!after_in && bound->form != TL_BOUND_VALUE)
        problem = "is a list or a column, which stands only right after in";
    if (problem) {
        tl_expr_fail(p->ctx, p->expr, p->token.start, "$%" PRId64 " %s", number, problem);
        return NULL;
    }
    if (!after_in) return parse_constant(p, bound->value, "");
    tl_node *node = new_node(p, TL_BOUND_SET, "");
    if (!node) return NULL;
    node->bound = bound;
    return advance(p) ? node : NULL;
}

/* The precedence of the next token as a binary operator, or 0. */
static int precedence(const parser *p) {
    static const struct {
        const char *sign;
        int level;
    } operators[] = {
        {"or", OR},         {"and", AND},        {"==", COMPARISON},   {"~=", COMPARISON},
        {"<", COMPARISON},  {"<=", COMPARISON},  {">", COMPARISON},    {">=", COMPARISON},
        {"in", COMPARISON}, {"not", COMPARISON}, {"glob", COMPARISON}, {"|", BIT_OR},
        {"~", BIT_XOR},     {"&", BIT_AND},      {"<<", SHIFT},        {">>", SHIFT},
        {"..", CONCAT},     {"+", SUM},          {"-", SUM},           {"*", PRODUCT},
        {"/", PRODUCT},     {"//", PRODUCT},     {"%", PRODUCT},
    };
    for (size_t i = 0; i < TL_COUNT(operators); i++)
        if (next_is(p, operators[i].sign)) return operators[i].level;
    return 0;
}

static tl_node *parse_operand(parser *p) {
    const tl_token token = p->token;
    if (token.type == TL_TOKEN_VALUE) return parse_constant(p, token.value, token.unit);
    if (token.type == TL_TOKEN_BOUND) return parse_bound(p, false);
    if (next_is(p, "nil")) return parse_constant(p, (tl_value){TL_NONE}, "");
    if (next_is(p, "true") || next_is(p, "false"))
        return parse_constant(p, (tl_value){TL_BOOL, next_is(p, "true")}, "");
    if (next_is(p, "(")) {
        tl_node *inner = parse_nested(p, 0);
        return inner && close_bracket(p) ? inner : NULL;
    }
    if (next_is(p, "not") || next_is(p, "-") || next_is(p, "~")) {
        tl_node *node = new_node(p, TL_OPERATION, token.value.text.at);
        return node && add_operand(p, node, parse_nested(p, UNARY)) ? node : NULL;
    }
    if (token.type == TL_TOKEN_END || token.type == TL_TOKEN_SIGN || precedence(p)) {
        fail_expecting(p, "a value", "");
        return NULL;
    }
    tl_node *node = new_node(p, TL_COLUMN, token.value.text.at);
    if (!node || !advance(p)) return NULL;
    return token.type == TL_TOKEN_WORD && next_is(p, "(") ? parse_call(p, node) : node;
}

/* What follows `in`, which is the next token. */
static bool parse_set(parser *p, tl_node *node) {
    if (!advance(p)) return false;
    if (p->token.type == TL_TOKEN_BOUND) return add_operand(p, node, parse_bound(p, true));
    if (next_is(p, "(")) return parse_list(p, node);
    return fail_expecting(p, "a list in brackets, or the $1 of a list or a column", "");
}

/* A run of `and`, `or` or `..` becomes one node, since each is associative. */
static tl_node *parse_binary(parser *p, tl_node *left, int level) {
    const char *sign = p->token.value.text.at;
    tl_node *node = new_node(p, TL_OPERATION, sign);
    if (!node || !add_operand(p, node, left)) return NULL;
    if (next_is(p, "in")) return parse_set(p, node) ? node : NULL;
    const bool associative = level == OR || level == AND || level == CONCAT;
    do {
        if (!advance(p) || !add_operand(p, node, parse_above(p, level))) return NULL;
    } while (associative && next_is(p, sign));
    return node;
}

/* `a not in b` is `not (a in b)`, and likewise for glob. */
static tl_node *parse_negated(parser *p, tl_node *left) {
    tl_node *node = new_node(p, TL_OPERATION, "not");
    if (!node || !advance(p)) return NULL;
    if (!next_is(p, "in") && !next_is(p, "glob")) {
        fail_expecting(p, "in or glob after not", remedy_for(&p->token));
        return NULL;
    }
    return add_operand(p, node, parse_binary(p, left, COMPARISON)) ? node : NULL;
}

/* Takes the operators whose precedence is above `floor`. */
static tl_node *parse_above(parser *p, int floor) {
    tl_node *node = parse_operand(p);
    while (node && precedence(p) > floor)
        node = next_is(p, "not") ? parse_negated(p, node) : parse_binary(p, node, precedence(p));
    return node;
}

tl_node *tl_expr_parse(tl_ctx *ctx, tl_expr *expr) {
    parser p = {ctx, expr};
    tl_node *root = advance(&p) ? parse_above(&p, 0) : NULL;
    if (!root || p.token.type == TL_TOKEN_END) return root;
    fail_expecting(&p, "an operator or the end", remedy_for(&p.token));
    return NULL;
}
