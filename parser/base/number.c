/* Parsing integers. */
#include "parser/base/number.h"

static unsigned digit_of(char c) {
    if (c >= '0' && c <= '9') return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : 16;
}

static bool parse_digits(tl_str text, size_t from, unsigned base, uint64_t *value) {
    *value = 0;
    for (size_t i = from; i < text.len; i++) {
        unsigned digit = digit_of(text.at[i]);
        if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit, value))
            return false;
    }
    return from < text.len;
}

bool tl_parse_decimal(tl_str text, int64_t *value) {
    int64_t plain;
    size_t at = tl_leading_digits(text, &plain);
    if (at && at == text.len) return *value = plain, true;
    at = 0;
    while (at < text.len && (text.at[at] == ' ' || text.at[at] == '\t')) at++;
    bool negative = at < text.len && text.at[at] == '-';
    at += negative || (at < text.len && text.at[at] == '+');
    uint64_t size;
    if (!parse_digits(text, at, 10, &size) || size > (uint64_t)INT64_MAX + negative) return false;
    *value = (int64_t)(negative ? -size : size);
    return true;
}

bool tl_parse_integer(tl_str text, int64_t *value) {
    if (tl_parse_decimal(text, value)) return true;
    bool hex = tl_str_starts(text, TL_STR("0x"));
    uint64_t bits;
    if (!parse_digits(text, hex ? 2 : 0, hex ? 16 : 10, &bits)) return false;
    *value = (int64_t)bits;
    return true;
}
