/* A parser of C's expressions, by precedence climbing. */
#include "parser/formats/tracepoint/print_fmt.h"

#include "parser/base/words.h"

#include <ctype.h>

enum { DEEPEST = 100 };

typedef struct {
    tl_ctx *ctx;
    tl_arena *arena;
    const tl_tracepoint *format;
    int word_size, depth;
    tl_str rest;
} parser;

static bool peek(parser *p, const char *token) {
    while (p->rest.len && isspace((unsigned char)*p->rest.at)) tl_advance(&p->rest, 1);
    return tl_str_starts(p->rest, tl_str_of(token));
}

static bool take(parser *p, const char *token) {
    return peek(p, token) && tl_take(&p->rest, tl_str_of(token));
}

static tl_str take_word(parser *p) {
    peek(p, "");
    return tl_take_word(&p->rest);
}

/* `model.operands` is a finished list. */
static tl_print_node *make(parser *p, tl_print_node model) {
    for (const tl_print_node *operand = model.operands; operand; operand = operand->next)
        model.height = TL_MAX(model.height, operand->height + 1);
    tl_print_node *node =
        model.height < DEEPEST ? tl_arena_alloc(p->ctx, p->arena, sizeof *node) : NULL;
    if (node) *node = model;
    return node;
}

static tl_print_node *parse_expression(parser *p);
static tl_print_node *parse_unary(parser *p);

/* Expressions between commas, up to `closing`, or for "" to the end. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static bool parse_list(parser *p, const char *closing, tl_print_node **list) {
    while (*closing ? !take(p, closing) : peek(p, "") && p->rest.len) {
        if (!(*list = parse_expression(p))) return false;
        list = &(*list)->next;
        if (!take(p, ",") && !(*closing ? peek(p, closing) : !p->rest.len)) return false;
    }
    return true;
}

static bool take_literal(parser *p, tl_str *literal) {
    if (!take(p, "\"")) return false;
    size_t len = 0;
    while (len < p->rest.len && p->rest.at[len] != '"') len += p->rest.at[len] == '\\' ? 2 : 1;
    if (len >= p->rest.len) return false;
    *literal = (tl_str){p->rest.at, len};
    tl_advance(&p->rest, len + 1);
    return true;
}

/* Neighbouring literals are one string. */
static tl_print_node *parse_string(parser *p) {
    tl_str text, more;
    if (!take_literal(p, &text)) return NULL;
    if (peek(p, "\"")) {
        parser ahead = *p;
        size_t len = text.len;
        while (take_literal(&ahead, &more)) len += more.len;
        char *joined = tl_arena_alloc(p->ctx, p->arena, len + 1);
        if (!joined) return NULL;
        text.at = memcpy(joined, text.at, text.len);
        for (; take_literal(p, &more); text.len += more.len)
            memcpy(joined + text.len, more.at, more.len);
    }
    return make(p, (tl_print_node){TL_NODE_STRING, .text = text});
}

static tl_print_node *parse_number(parser *p) {
    int64_t number;
    tl_str digits = p->rest;
    if (!tl_take_int(&p->rest, 10, &number)) return NULL;
    digits.len -= p->rest.len;
    if (digits.len > 1 && digits.at[0] == '0' && digits.at[1] != 'x') {
        uint64_t octal = 0;
        for (size_t i = 0; i < digits.len; i++) octal = octal * 8 + (uint64_t)(digits.at[i] - '0');
        number = (int64_t)octal;
    }
    tl_take_word(&p->rest); /* a suffix such as UL */
    return make(p, (tl_print_node){TL_NODE_NUMBER, .number = number});
}

/* A short array has a field for each element, which together are the array again. */
static tl_print_node *field_named(parser *p, tl_str name) {
    tl_print_node node = {TL_NODE_UNKNOWN};
    const tl_event_type *type = p->format->type;
    for (int i = 0; i < type->field_count; i++) {
        tl_str own = tl_str_of(type->fields[i].name);
        if (!tl_take(&own, name) || (own.len && *own.at != '[')) continue;
        const tl_raw_field *raw = tl_tracepoint_field(p->format, type->fields[i].slot);
        if (node.kind == TL_NODE_FIELD) {
            node.field.size += raw->size;
            continue;
        }
        node = (tl_print_node){TL_NODE_FIELD, .field = *raw};
        if (!own.len) break;
        node.field.kind = TL_RAW_LIST;
    }
    return make(p, node);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static tl_print_node *parse_named(parser *p) {
    tl_str name = take_word(p);
    if (!name.len) return NULL;
    if (tl_str_equal(name, TL_STR("REC")) && take(p, "->")) return field_named(p, take_word(p));
    if (!take(p, "(")) return make(p, (tl_print_node){TL_NODE_UNKNOWN});
    tl_print_node call = {TL_NODE_CALL, .text = name};
    if (tl_str_starts(name, TL_STR("__get_"))) {
        call.operands = field_named(p, take_word(p));
        return call.operands && take(p, ")") ? make(p, call) : NULL;
    }
    return parse_list(p, ")", &call.operands) ? make(p, call) : NULL;
}

/* The first name in the list that the type holds decides; 0 if it holds none. */
static int bytes_of_type(const parser *p, tl_str type) {
    const struct {
        const char *part;
        int size;
    } sizes[] = {{"long long", 8}, {"long", p->word_size},
                 {"64", 8},        {"32", 4},
                 {"16", 2},        {"short", 2},
                 {"char", 1},      {"8", 1},
                 {"int", 4},       {"gfp_t", 4}};
    for (size_t i = 0; i < TL_COUNT(sizes); i++)
        if (tl_contains(type, tl_str_of(sizes[i].part))) return sizes[i].size;
    return 0;
}

/* As for TL_NODE_CAST; 0 for a type that changes no number. */
static int size_of_type(const parser *p, tl_str type) {
    if (tl_contains(type, TL_STR("*"))) return 0;
    bool is_unsigned = tl_contains(type, TL_STR("unsigned")) || *type.at == 'u' ||
                       tl_str_starts(type, TL_STR("__u")) || tl_contains(type, TL_STR("gfp_t"));
    int size = bytes_of_type(p, type);
    return is_unsigned ? size : -size;
}

/* After an opening bracket: names and stars, a closing bracket, and then an operand. */
static tl_str take_type(parser *p) {
    parser ahead = *p;
    peek(&ahead, "");
    tl_str type = {ahead.rest.at, 0};
    if (!ahead.rest.len || tl_is_digit(*type.at)) return type;
    int words = 0;
    bool is_pointer = false;
    while (take_word(&ahead).len) words++;
    while (take(&ahead, "*")) is_pointer = true;
    size_t len = ahead.rest.at - type.at;
    if (!words || !take(&ahead, ")") || !peek(&ahead, "") || !ahead.rest.len) return type;
    char next = *ahead.rest.at;
    bool is_known = is_pointer || words > 1 ||
                    tl_str_starts((tl_str){type.at, len}, TL_STR("int")) ||
                    tl_str_starts((tl_str){type.at, len}, TL_STR("long"));
    if (!is_known && !tl_is_word(next) && next != '(' && next != '~') return type;
    *p = ahead;
    type.len = len;
    return type;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static tl_print_node *parse_bracketed(parser *p) {
    if (take(p, "REC)->")) return field_named(p, take_word(p));
    tl_str type = take_type(p);
    tl_print_node *operand = type.len ? parse_unary(p) : parse_expression(p);
    if (!operand) return NULL;
    if (!type.len) return take(p, ")") ? operand : NULL;
    int size = size_of_type(p, type);
    return size ? make(p, (tl_print_node){TL_NODE_CAST, .number = size, .operands = operand})
                : operand;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static tl_print_node *parse_primary(parser *p) {
    if (peek(p, "\"")) return parse_string(p);
    if (take(p, "(")) return parse_bracketed(p);
    if (take(p, "{")) {
        tl_print_node list = {TL_NODE_LIST};
        return parse_list(p, "}", &list.operands) ? make(p, list) : NULL;
    }
    if (p->rest.len >= 3 && p->rest.at[0] == '\'' && p->rest.at[2] == '\'') {
        tl_advance(&p->rest, 3);
        return make(p, (tl_print_node){TL_NODE_NUMBER, .number = p->rest.at[-2]});
    }
    return p->rest.len && tl_is_digit(*p->rest.at) ? parse_number(p) : parse_named(p);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static tl_print_node *parse_indexed(parser *p) {
    tl_print_node *node = parse_primary(p);
    if (!node || !take(p, "[")) return node;
    node->next = parse_expression(p);
    if (!node->next || !take(p, "]")) return NULL;
    return make(p, (tl_print_node){TL_NODE_ELEMENT, .operands = node});
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static tl_print_node *parse_unary(parser *p) {
    if (++p->depth > DEEPEST) return NULL;
    tl_print_node *node;
    if (peek(p, "!") || peek(p, "~") || peek(p, "-") || peek(p, "+") || peek(p, "&")) {
        tl_print_node unary = {TL_NODE_UNARY, .text = {p->rest.at, 1}};
        tl_advance(&p->rest, 1);
        unary.operands = parse_unary(p);
        node = unary.operands ? make(p, unary) : NULL;
    } else {
        node = parse_indexed(p);
    }
    p->depth--;
    return node;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static tl_print_node *parse_binary(parser *p, int loosest) {
    static const struct {
        const char *token;
        int binding;
    } operators[] = {
        {"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7},
        {"<<", 8}, {">>", 8}, {"|", 3},  {"^", 4},  {"&", 5},  {"<", 7},
        {">", 7},  {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10},
    };
    for (tl_print_node *left = parse_unary(p); left;) {
        size_t at = 0;
        while (at < TL_COUNT(operators) && !peek(p, operators[at].token)) at++;
        if (at == TL_COUNT(operators) || operators[at].binding < loosest) return left;
        take(p, operators[at].token);
        if (!(left->next = parse_binary(p, operators[at].binding + 1))) return NULL;
        left = make(p, (tl_print_node){TL_NODE_BINARY, .text = tl_str_of(operators[at].token),
                                       .operands = left});
    }
    return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static tl_print_node *parse_expression(parser *p) {
    tl_print_node *condition = parse_binary(p, 1);
    if (!condition || !take(p, "?")) return condition;
    if (++p->depth > DEEPEST) return NULL;
    tl_print_node *chosen = condition->next = parse_expression(p);
    if (!chosen || !take(p, ":") || !(chosen->next = parse_expression(p))) return NULL;
    p->depth--;
    return make(p, (tl_print_node){TL_NODE_CHOICE, .operands = condition});
}

const tl_print_node *tl_print_fmt_compile(tl_ctx *ctx, tl_arena *arena, const tl_tracepoint *format,
                                          int word_size) {
    parser p = {ctx, arena, format, word_size, .rest = format->print_fmt};
    tl_print_node *list = NULL;
    return parse_list(&p, "", &list) && list && list->kind == TL_NODE_STRING ? list : NULL;
}
