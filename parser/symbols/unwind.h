/* Stepping from a function to its caller, in a copy of a thread's registers and stack. */
#ifndef TL_SYMBOLS_UNWIND_H
#define TL_SYMBOLS_UNWIND_H

#include "parser/symbols/cfi.h"

/* Both are little-endian and have 64-bit words. Registers are given by DWARF's numbers. */
typedef struct {
    int elf_machine;
    int stack_pointer, frame_pointer;
    int program_counter;  /* -1 if it has no number */
    bool signs_addresses; /* the high bits of a return address may hold a signature */
} tl_architecture;

extern const tl_architecture tl_x86_64, tl_arm64;

typedef struct {
    const tl_architecture *architecture;
    uint64_t pc;
    bool interrupted; /* `pc` is where the function was stopped, and not a return address */
    uint64_t registers[TL_REGISTERS];
    uint32_t known; /* a bit for each of those */

    const uint8_t *stack;
    uint64_t stack_address;
    size_t stack_len;
} tl_unwinder;

typedef enum {
    TL_IN_CALLER,
    TL_NO_CALLER, /* this was the outermost frame */
    TL_STUCK,     /* the copy ends, or makes no sense */
} tl_step;

/* A step by the rule for the function's instruction, and one for code that has no rules. */
tl_step tl_unwind_by_rule(tl_unwinder *u, const tl_cfi_rule *rule);
tl_step tl_unwind_by_frame_pointer(tl_unwinder *u);

#endif
