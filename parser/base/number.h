/* Integers in text that need not end in a NUL, and must fill it. */
#ifndef TL_BASE_NUMBER_H
#define TL_BASE_NUMBER_H

#include "parser/base/str.h"

#include <stdint.h>

/* Decimal, as strtol reads it: blanks and a sign may lead. False if it does not fit. */
bool tl_parse_decimal(tl_str text, int64_t *value);

/* Decimal or 0x hex. One that only fits 64 unsigned bits becomes negative. */
bool tl_parse_integer(tl_str text, int64_t *value);

#endif
