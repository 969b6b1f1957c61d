/* Putting cells in order. A cell's sort key is an integer that orders as its value does. */
#ifndef TL_QUERY_ORDER_H
#define TL_QUERY_ORDER_H

#include "runtime/query/core/value.h"

/* The key of a double that is not nil, and back. NaN comes after infinity; -0.0 is 0.0. */
static inline int64_t tl_key_of_real(double real) {
    tl_cell bits = isnan(real) ? tl_cell_of_real(NAN) & INT64_MAX : tl_cell_of_real(real + 0.0);
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static inline tl_cell tl_key_to_real_cell(int64_t key) { return key < 0 ? key ^ INT64_MAX : key; }

/* By bytes, as memcmp does. */
int tl_str_compare(tl_str a, tl_str b);

/* Sorts `keys`, stably, and moves `rows` with them. */
bool tl_sort_keys(tl_ctx *ctx, int64_t *keys, int32_t *rows, size_t len);

/* The key that would stand at position `rank`, from 0, once sorted. It is moved there, with no
 * greater key before it and no lesser one after. */
int64_t tl_select_key(int64_t *keys, size_t len, size_t rank);

#endif
