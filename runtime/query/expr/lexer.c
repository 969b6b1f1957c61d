/* The tokens of an expression: Lua's, and also units after numbers, backquoted names and `$N`. */
#include "runtime/query/expr/lexer.h"

#include "parser/base/number.h"
#include "parser/base/words.h"
#include "runtime/query/core/duration.h"

static const char digits[] = "0123456789", hex_digits[] = "0123456789abcdefABCDEF";

/* Any character beyond ASCII counts as a letter. */
static bool is_word_byte(char byte) {
    char lower = (char)(byte | 0x20);
    return (lower >= 'a' && lower <= 'z') || tl_is_digit(byte) || byte == '_' || (byte & 0x80);
}

static bool keep_text(tl_ctx *ctx, tl_expr *expr, tl_str text, tl_token *token) {
    tl_string_id id = tl_pool_intern(ctx, expr->constants, text.at ? text : TL_STR(""));
    if (!id) return false;
    token->value = (tl_value){TL_STRING, 0, tl_pool_get(expr->constants, id)};
    return true;
}

/* A single dot joins the parts of a name, as in `debug.size` and `p99.9`. */
static size_t word_length(const char *at) {
    size_t len = 0;
    while (is_word_byte(at[len]) || (at[len] == '.' && is_word_byte(at[len + 1]))) len++;
    return len;
}

/* The length of a numeral without its unit. */
static size_t numeral_length(const char *at) {
    bool hex = at[0] == '0' && (at[1] | 0x20) == 'x';
    const char *alphabet = hex ? hex_digits : digits;
    size_t len = hex ? 2 : 0;
    len += strspn(at + len, alphabet);
    if (at[len] == '.' && at[len + 1] != '.') len += 1 + strspn(at + len + 1, alphabet);
    if ((at[len] | 0x20) != (hex ? 'p' : 'e')) return len;
    size_t exponent = len + 1 + (at[len + 1] == '-' || at[len + 1] == '+');
    return tl_is_digit(at[exponent]) ? exponent + strspn(at + exponent, digits) : len;
}

/* A part of a byte is dropped, as a part of a nanosecond is. */
static bool read_size(tl_ctx *ctx, tl_str numeral, int64_t unit, int64_t *bytes) {
    if (tl_parse_scaled(numeral, unit, bytes)) return true;
    return tl_fail(ctx, TL_MISUSE, "the size is too large for an integer");
}

/* `text` is a numeral of `len` bytes, and then its unit. */
static bool read_amount(tl_ctx *ctx, const char *text, size_t len, tl_token *token) {
    enum { SIZES = 4 };
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "ns", "us",
                                        "ms",  "s",   "min", "h",   NULL};
    int known = tl_names_find(tl_names_of(units), text + len);
    if (strspn(text, "0123456789.") != len)
        return tl_fail(ctx, TL_MISUSE, "'%.40s' is not a number", text);
    token->value.type = TL_INT;
    if (known >= 0 && known < SIZES) {
        token->unit = "bytes";
        int64_t unit = INT64_C(1024) << (10 * known);
        return read_size(ctx, (tl_str){text, len}, unit, &token->value.cell);
    }
    token->unit = "ns";
    if (known >= 0) return tl_duration_parse(ctx, text, &token->value.cell);
    /* Durations have a few more spellings, such as µs. */
    if (tl_duration_parse(&(tl_ctx){0}, text, &token->value.cell)) return true;
    return tl_fail_unknown(ctx, "unit", text + len, tl_names_of(units));
}

static bool read_number(tl_ctx *ctx, tl_expr *expr, const char *at, tl_token *token) {
    size_t numeral = numeral_length(at), len = numeral + word_length(at + numeral);
    TL_AUTO char *text = tl_format(ctx, "%.*s", (int)len, at);
    token->type = TL_TOKEN_VALUE;
    token->end += len;
    if (!text) return false;
    if (len > numeral && text[numeral] != '.') return read_amount(ctx, text, numeral, token);
    tl_host *host = expr->spec.host;
    tl_value spelt = {TL_STRING, 0, {text, len}};
    if (!host->call(ctx, host, TL_LUA_TONUMBER, &spelt, 1, &token->value)) return false;
    return token->value.type != TL_NONE || tl_fail(ctx, TL_MISUSE, "'%.40s' is not a number", text);
}

/* Reads what follows a backslash, and returns its length; 0 if it is no escape. */
static size_t read_escape(const char *at, char *byte) {
    static const char letters[] = "abfnrtv\\\"'\n", meanings[] = "\a\b\f\n\r\t\v\\\"'\n";
    const char *letter = *at ? strchr(letters, *at) : NULL;
    if (letter) {
        *byte = meanings[letter - letters];
        return 1;
    }
    bool hex = *at == 'x';
    size_t len = strspn(at + hex, hex ? hex_digits : digits);
    len = TL_MIN(len, hex ? 2U : 3U);
    uint64_t value = 0;
    tl_take_digits(&(tl_str){at + hex, len}, hex ? 16 : 10, &value);
    *byte = (char)value;
    return value > UINT8_MAX || (hex && len < 2) ? 0 : hex + len;
}

/* In backquotes there are no escapes, but two backquotes stand for one. */
static bool read_quoted(tl_ctx *ctx, tl_expr *expr, const char *start, tl_token *token) {
    const char quote = *start, *at = start + 1;
    const bool is_name = quote == '`';
    TL_VEC(char) text = {0};
    while (tl_ctx_ok(ctx) && (*at != quote || (is_name && at[1] == quote))) {
        char byte = *at++;
        if (!byte) {
            tl_fail(ctx, TL_MISUSE, "the closing %c is missing", quote);
        } else if (byte == quote) {
            at++;
        } else if (byte == '\\' && !is_name) {
            size_t len = read_escape(at, &byte);
            if (!len)
                tl_fail(ctx, TL_MISUSE, "the string has an unknown escape; \\\\ is a backslash");
            at += len;
        }
        TL_PUSH(ctx, &text, byte);
    }
    token->type = is_name ? TL_TOKEN_QUOTED_NAME : TL_TOKEN_VALUE;
    token->end += (size_t)(at + 1 - start);
    bool read = tl_ctx_ok(ctx) && keep_text(ctx, expr, (tl_str){text.at, text.len}, token);
    tl_unref(text.at);
    return read;
}

static bool read_sign(tl_ctx *ctx, const char *at, tl_token *token) {
    /* A longer sign comes before the one that it starts with. A remedy marks another language's. */
    static const struct {
        const char *sign, *remedy;
    } signs[] = {
        {"!=", "~="}, {"<>", "~="}, {"&&", "and"},   {"||", "or, or .. to join strings"},
        {"=="},       {"~="},       {"<="},          {">="},
        {"<<"},       {">>"},       {"//"},          {".."},
        {"=", "=="},  {"!", "not"}, {"#", "len(s)"}, {"^", "x * x, or 1 << n"},
        {"+"},        {"-"},        {"*"},           {"/"},
        {"%"},        {"&"},        {"|"},           {"~"},
        {"<"},        {">"},        {"("},           {")"},
        {","},
    };
    for (size_t i = 0; i < TL_COUNT(signs); i++) {
        size_t len = strlen(signs[i].sign);
        if (strncmp(at, signs[i].sign, len) != 0) continue;
        if (signs[i].remedy)
            return tl_fail(ctx, TL_MISUSE, "there is no operator %s; write %s", signs[i].sign,
                           signs[i].remedy);
        token->type = TL_TOKEN_SIGN;
        token->value.text = (tl_str){signs[i].sign, len};
        token->end += len;
        return true;
    }
    if (*at < ' ' || *at > '~') return tl_fail(ctx, TL_MISUSE, "unexpected byte %d", *at);
    return tl_fail(ctx, TL_MISUSE, "unexpected '%c'", *at);
}

static bool read_token(tl_ctx *ctx, tl_expr *expr, const char *at, tl_token *token) {
    if (!*at) return true;
    if (tl_is_digit(*at) || (*at == '.' && tl_is_digit(at[1])))
        return read_number(ctx, expr, at, token);
    if (*at == '"' || *at == '\'' || *at == '`') return read_quoted(ctx, expr, at, token);
    if (*at == '$' && tl_is_digit(at[1])) {
        token->type = TL_TOKEN_BOUND;
        tl_str numeral = {at + 1, strspn(at + 1, digits)};
        int64_t position = 0;
        if (!tl_parse_decimal(numeral, &position)) position = INT64_MAX; /* bound to nothing */
        token->value = (tl_value){TL_INT, position};
        token->end += 1 + numeral.len;
        return true;
    }
    if (!is_word_byte(*at)) return read_sign(ctx, at, token);
    size_t len = word_length(at);
    token->type = TL_TOKEN_WORD;
    token->end += len;
    return keep_text(ctx, expr, (tl_str){at, len}, token);
}

bool tl_token_read(tl_ctx *ctx, tl_expr *expr, size_t from, tl_token *token) {
    size_t start = from + strspn(expr->spec.text + from, TL_BLANKS);
    *token = (tl_token){TL_TOKEN_END, start, start, .unit = ""};
    if (!tl_ctx_ok(ctx)) return false;
    return read_token(ctx, expr, expr->spec.text + start, token) || tl_expr_blame(ctx, expr, start);
}
