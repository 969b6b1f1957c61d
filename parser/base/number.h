/* Numbers that fill a text, which need not end in a NUL. All are read by tl_take_digits. */
#ifndef TL_BASE_NUMBER_H
#define TL_BASE_NUMBER_H

#include "parser/base/str.h"

#include <stdint.h>

/* Decimal, as strtol reads it: blanks and a sign may lead. False if it does not fit. */
bool tl_parse_decimal(tl_str text, int64_t *value);

/* Decimal or 0x hex. One that only fits 64 unsigned bits becomes negative. */
bool tl_parse_integer(tl_str text, int64_t *value);

/* `numeral` is decimal digits with at most one dot. Gives its value times `unit`, which is positive
 * and below 2^59, rounded down. No float is involved. False if that does not fit. */
bool tl_parse_scaled(tl_str numeral, int64_t unit, int64_t *value);

#endif
