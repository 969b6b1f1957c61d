/* The arithmetic that columns and expressions share. */
#ifndef TL_QUERY_ARITHMETIC_H
#define TL_QUERY_ARITHMETIC_H

#include "runtime/query/core/value.h"

typedef enum { TL_ADD, TL_SUB, TL_MUL, TL_DIV, TL_FLOOR_DIV, TL_MOD } tl_arithmetic;

/* The columns have one length. */
tl_column *tl_column_arithmetic(tl_ctx *ctx, tl_arithmetic op, const tl_column *a,
                                const tl_column *b);

/* A block of numbers. */
typedef struct {
    tl_type type;
    const tl_cell *cells;
} tl_operand;

/* The type and unit of `a op b`. `b_varies` is false for a constant. */
tl_kind tl_arithmetic_kind(tl_arithmetic op, const tl_kind *a, const tl_kind *b, bool b_varies);

/* `out` may be the cells of either operand. Fails on integer overflow. */
bool tl_arithmetic_block(tl_ctx *ctx, tl_arithmetic op, tl_operand a, tl_operand b, size_t count,
                         tl_cell *out);

#endif
