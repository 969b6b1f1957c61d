/* Single values, what cells mean as numbers, and columns that are built a value at a time. */
#ifndef TL_QUERY_VALUE_H
#define TL_QUERY_VALUE_H

#include "runtime/query/core/names.h"

#include <math.h>

/* Nil (TL_NONE), a TL_BOOL, TL_INT or TL_FLOAT in `cell`, or a TL_STRING in `text`. */
typedef struct {
    tl_type type;
    tl_cell cell;
    tl_str text;
} tl_value;

/* `TL_BLOCKS (ctx, at, count, len)` steps through `len` rows, TL_BLOCK at a time, until the context
 * fails; look at the context afterwards. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators */
#define TL_BLOCKS(ctx, at, count, len)                                                             \
    for (size_t at = 0, count; count = TL_MIN(TL_BLOCK, (len)-at), count && tl_ctx_ok(ctx);        \
         at += count)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether an integer equals `real`. The one that stands for nil is odd and above 2^53, so it is
 * never the answer. */
static inline bool tl_real_to_int(double real, int64_t *integer) {
    if (!(real >= -0x1p63 && real < 0x1p63)) return false;
    *integer = (int64_t)real;
    return (double)*integer == real;
}

/* A cell of a column of numbers or booleans; not nil. */
static inline double tl_cell_number(tl_type type, tl_cell cell) {
    return tl_type_is_real(type) ? tl_cell_to_real(cell) : (double)cell;
}

/* A whole TL_NUMBER becomes a TL_INT, and any other a TL_FLOAT. */
static inline tl_value tl_value_of(const tl_kind *kind, tl_cell cell) {
    int64_t whole;
    if (cell == TL_NIL) return (tl_value){TL_NONE};
    if (kind->type == TL_STRING) return (tl_value){TL_STRING, 0, tl_pool_get(kind->pool, cell)};
    if (kind->type != TL_NUMBER) return (tl_value){kind->type, cell};
    if (tl_real_to_int(tl_cell_to_real(cell), &whole)) return (tl_value){TL_INT, whole};
    return (tl_value){TL_FLOAT, cell};
}

/* The kind of column that holds no strings. */
tl_kind tl_kind_of(tl_type type, const char *unit);

static inline bool tl_kind_has_unit(const tl_kind *kind, const char *unit) {
    return strcmp(kind->unit, unit) == 0;
}

/* The type that holds both, where there is one: integers and floats together are TL_NUMBER. */
bool tl_type_unify(tl_type a, tl_type b, tl_type *both);

/* Fails with "integer overflow in WHAT". */
bool tl_fail_overflow(tl_ctx *ctx, const char *what);

/* Takes its type from the values that it is given. */
typedef struct {
    tl_kind kind;
    TL_VEC(tl_cell) cells;
} tl_builder;

/* A block, with room for `expected` values. */
tl_builder *tl_builder_new(tl_ctx *ctx, size_t expected);

/* `name` is the column's, for the error when types do not mix. */
bool tl_builder_add(tl_ctx *ctx, tl_builder *builder, const char *name, tl_value value);
tl_column *tl_builder_finish(tl_ctx *ctx, const tl_builder *builder);

/* `len` times the same value. */
tl_column *tl_value_repeat(tl_ctx *ctx, tl_value value, size_t len);

#endif
