/* Integers in text that need not end in a NUL, and must fill it. */
#ifndef TL_BASE_NUMBER_H
#define TL_BASE_NUMBER_H

#include "parser/base/str.h"

#include <stdint.h>

/* Reads the digits that `text` starts with, but no more than surely fit, and returns their count.
 */
static inline size_t tl_leading_digits(tl_str text, int64_t *value) {
    enum { SURELY_FIT = 18 };
    size_t count = 0, most = text.len < SURELY_FIT ? text.len : SURELY_FIT;
    int64_t sum = 0;
    for (unsigned digit; count < most && (digit = (uint8_t)text.at[count] - '0') < 10; count++)
        sum = sum * 10 + digit;
    *value = sum;
    return count;
}

/* Decimal, as strtol reads it: blanks and a sign may lead. False if it does not fit. */
bool tl_parse_decimal(tl_str text, int64_t *value);

/* Decimal or 0x hex. One that only fits 64 unsigned bits becomes negative. */
bool tl_parse_integer(tl_str text, int64_t *value);

#endif
