/* Call frame information: for each instruction, where its caller's registers are kept. libdw reads
 * it from .eh_frame or .debug_frame. That is slow, so each rule is asked for once and copied. */
#ifndef TL_SYMBOLS_CFI_H
#define TL_SYMBOLS_CFI_H

#include "parser/symbols/dso.h"

enum { TL_REGISTERS = 32 }; /* the general ones, by DWARF's numbers */

/* A step of a DWARF expression. */
typedef struct {
    uint8_t opcode;
    uint64_t operands[2];
} tl_cfi_operation;

/* Nearly every value is a register or the CFA, plus an offset. Any other has an expression. */
typedef struct {
    int8_t target;   /* the caller's register that it gives */
    int8_t base;     /* a register, TL_FROM_CFA or TL_FROM_EXPRESSION */
    bool is_address; /* of the value, which is then on the stack */
    uint16_t operation_count;
    int64_t offset;
    const tl_cfi_operation *operations;
} tl_cfi_value;

enum { TL_FROM_CFA = -1, TL_FROM_EXPRESSION = -2 };

typedef struct {
    tl_cfi_value cfa;  /* the canonical frame address: the caller's stack pointer */
    int return_column; /* the register that holds the return address */
    bool is_outermost; /* it has no caller */
    bool is_signal;    /* its "caller" was interrupted, and made no call */
    int saved_count;
    tl_cfi_value saved[]; /* any other register is unchanged */
} tl_cfi_rule;

/* The rule at an offset of a file, which lasts as long as the file does. NULL if it has none. */
const tl_cfi_rule *tl_cfi_rule_at(tl_ctx *ctx, const tl_dso *dso, uint64_t offset);

#endif
