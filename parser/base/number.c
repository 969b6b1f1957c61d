/* Parsing integers. */
#include "parser/base/number.h"

#include "parser/base/words.h"

static bool parse_digits(tl_str text, unsigned base, uint64_t *value) {
    return tl_take_digits(&text, base, value) && text.len == 0;
}

bool tl_parse_decimal(tl_str text, int64_t *value) {
    tl_skip_blanks(&text);
    bool negative = tl_take(&text, TL_STR("-"));
    if (!negative) tl_take(&text, TL_STR("+"));
    uint64_t size;
    if (!parse_digits(text, 10, &size) || size > (uint64_t)INT64_MAX + negative) return false;
    *value = (int64_t)(negative ? -size : size);
    return true;
}

bool tl_parse_integer(tl_str text, int64_t *value) {
    if (tl_parse_decimal(text, value)) return true;
    unsigned base = tl_take(&text, TL_STR("0x")) ? 16 : 10;
    uint64_t bits;
    if (!parse_digits(text, base, &bits)) return false;
    *value = (int64_t)bits;
    return true;
}

bool tl_parse_scaled(tl_str numeral, int64_t unit, int64_t *value) {
    tl_str fraction = numeral;
    tl_str whole = tl_str_cut(&fraction, '.');
    uint64_t count = 0;
    if (whole.len && !parse_digits(whole, 10, &count)) return false;

    /* Working up from the last digit gives the same as rounding down once, at the end. */
    int64_t part = 0;
    for (size_t i = fraction.len; i-- > 0;) part = (part + (fraction.at[i] - '0') * unit) / 10;

    if (__builtin_mul_overflow(count, unit, value)) return false;
    return !__builtin_add_overflow(*value, part, value);
}
