/* Several keys as the digits of one number, so that a row's group takes one look-up. */
#ifndef TL_QUERY_DIGITS_H
#define TL_QUERY_DIGITS_H

#include "runtime/query/core/value.h"

/* The number has two halves of 31 bits, since only so narrow cells multiply quickly side by side.
 */
enum { TL_HALVES = 2 };
#define TL_NO_DIGIT (UINT32_C(1) << 31)

/* A digit is 0 for nil, and 1 for `least`. */
typedef struct {
    tl_cell least;
    uint32_t radix; /* 0 if the key is no digit */
    uint32_t place; /* what its 1 is worth */
    int half;
} tl_digit;

/* A digit for the column's cells, above those that make a half's `combinations` so far, which it
 * raises. Or none, if the cells lie too far apart. */
tl_digit tl_digit_for(tl_ctx *ctx, const tl_column *column, uint32_t combinations[TL_HALVES]);

/* Adds that digit of the rows of a block to their `halves`. Tells whether a cell is nil. */
bool tl_digit_add(tl_digit digit, const tl_column *column, size_t start, size_t count,
                  uint32_t *halves);

/* The same for another column. A nil, or a cell out of the digit's bounds, sets TL_NO_DIGIT. */
void tl_digit_add_foreign(tl_digit digit, const tl_column *column, size_t start, size_t count,
                          uint32_t *halves);

/* The whole numbers. `high` is NULL if that half has no digit. */
void tl_digits_join(const uint32_t *low, const uint32_t *high, size_t count, tl_cell *numbers);

#endif
