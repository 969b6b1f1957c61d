/* Applying rules. Neither they nor the stack are trusted: every read is checked. */
#include "parser/symbols/unwind.h"

#include "parser/base/endian.h"

#include <dwarf.h>
#include <elf.h>

const tl_architecture tl_x86_64 = {EM_X86_64, .stack_pointer = 7, .frame_pointer = 6,
                                   .program_counter = 16};
const tl_architecture tl_arm64 = {EM_AARCH64, .stack_pointer = 31, .frame_pointer = 29,
                                  .program_counter = -1, .signs_addresses = true};

enum { WORD = 8, EXPRESSION_DEPTH = 16 };

static bool read_word(const tl_unwinder *u, uint64_t address, uint64_t *out) {
    uint64_t at = address - u->stack_address;
    if (at > u->stack_len || u->stack_len - at < WORD) return false;
    *out = tl_load64(u->stack + at, false);
    return true;
}

static bool read_register(const tl_unwinder *u, uint64_t number, uint64_t *out) {
    if (number >= TL_REGISTERS || !(u->known >> number & 1)) return false;
    *out = u->registers[number];
    return true;
}

static void set_register(tl_unwinder *u, int number, uint64_t value) {
    u->registers[number] = value;
    u->known |= UINT32_C(1) << number;
}

static bool apply_operator(uint8_t opcode, uint64_t left, uint64_t right, uint64_t *out) {
    switch (opcode) {
    case DW_OP_plus: *out = left + right; return true;
    case DW_OP_minus: *out = left - right; return true;
    case DW_OP_mul: *out = left * right; return true;
    case DW_OP_and: *out = left & right; return true;
    case DW_OP_or: *out = left | right; return true;
    case DW_OP_shl: *out = right < 64 ? left << right : 0; return true;
    case DW_OP_shr: *out = right < 64 ? left >> right : 0; return true;
    case DW_OP_ge: *out = (int64_t)left >= (int64_t)right; return true;
    case DW_OP_gt: *out = (int64_t)left > (int64_t)right; return true;
    case DW_OP_le: *out = (int64_t)left <= (int64_t)right; return true;
    case DW_OP_lt: *out = (int64_t)left < (int64_t)right; return true;
    case DW_OP_eq: *out = left == right; return true;
    case DW_OP_ne: *out = left != right; return true;
    default: return false;
    }
}

typedef struct {
    uint64_t at[EXPRESSION_DEPTH];
    int len;
} operands;

static bool push(operands *stack, uint64_t value) {
    if (stack->len == EXPRESSION_DEPTH) return false;
    stack->at[stack->len++] = value;
    return true;
}

/* The operations that stubs, signal handlers and functions that realign their stack use. */
static bool perform(const tl_unwinder *u, uint64_t cfa, tl_cfi_operation op, operands *stack) {
    uint64_t value;
    if (op.opcode >= DW_OP_lit0 && op.opcode <= DW_OP_lit31)
        return push(stack, op.opcode - DW_OP_lit0);
    if (op.opcode >= DW_OP_const1u && op.opcode <= DW_OP_consts) return push(stack, op.operands[0]);
    if (op.opcode >= DW_OP_breg0 && op.opcode <= DW_OP_breg31)
        return read_register(u, op.opcode - DW_OP_breg0, &value) &&
               push(stack, value + op.operands[0]);
    if (op.opcode == DW_OP_bregx)
        return read_register(u, op.operands[0], &value) && push(stack, value + op.operands[1]);
    if (op.opcode == DW_OP_call_frame_cfa) return push(stack, cfa);

    if (stack->len < 1) return false;
    uint64_t *top = &stack->at[stack->len - 1];
    switch (op.opcode) {
    case DW_OP_deref: return read_word(u, *top, top);
    case DW_OP_dup: return push(stack, *top);
    case DW_OP_plus_uconst: *top += op.operands[0]; return true;
    case DW_OP_drop: stack->len--; return true;
    default: break;
    }
    if (stack->len < 2) return false;
    stack->len--;
    return apply_operator(op.opcode, top[-1], top[0], &top[-1]);
}

static bool evaluate(const tl_unwinder *u, uint64_t cfa, const tl_cfi_value *value, uint64_t *out) {
    if (value->base == TL_FROM_CFA) {
        *out = cfa + (uint64_t)value->offset;
        return true;
    }
    if (value->base != TL_FROM_EXPRESSION) {
        if (!read_register(u, (uint64_t)value->base, out)) return false;
        *out += (uint64_t)value->offset;
        return true;
    }
    operands stack = {.len = 0};
    for (size_t i = 0; i < value->operation_count; i++)
        if (!perform(u, cfa, value->operations[i], &stack)) return false;
    if (stack.len == 0) return false;
    *out = stack.at[stack.len - 1];
    return true;
}

static bool restore(const tl_unwinder *u, uint64_t cfa, const tl_cfi_value *saved, uint64_t *out) {
    if (!evaluate(u, cfa, saved, out)) return false;
    if (!saved->is_address) return true;
    /* In an epilogue, rules go on giving the slot of a register that has been popped already. */
    bool was_popped = u->interrupted && *out < u->stack_address;
    return was_popped ? read_register(u, (uint64_t)saved->target, out) : read_word(u, *out, out);
}

static tl_step enter_caller(tl_unwinder *u, uint64_t pc, uint64_t stack_pointer, bool interrupted) {
    u->pc = pc;
    u->interrupted = interrupted;
    set_register(u, u->architecture->stack_pointer, stack_pointer);
    return pc ? TL_IN_CALLER : TL_NO_CALLER;
}

tl_step tl_unwind_by_rule(tl_unwinder *u, const tl_cfi_rule *rule) {
    if (rule->is_outermost) return TL_NO_CALLER;
    const tl_architecture *architecture = u->architecture;
    if (architecture->program_counter >= 0) set_register(u, architecture->program_counter, u->pc);
    uint64_t cfa, stack_pointer, pc;
    if (!evaluate(u, 0, &rule->cfa, &cfa)) return TL_STUCK;

    /* The stack grows downward, and only an interrupted function can have no frame of its own. */
    if (!read_register(u, (uint64_t)architecture->stack_pointer, &stack_pointer)) return TL_STUCK;
    bool moves_outward = cfa > stack_pointer || (cfa == stack_pointer && u->interrupted);
    if (!moves_outward && !rule->is_signal) return TL_STUCK;

    /* All values are in terms of this function's registers, so none is changed until all are read.
     */
    uint64_t values[TL_REGISTERS];
    uint32_t restored = 0;
    bool return_address_saved = false;
    for (int i = 0; i < rule->saved_count; i++) {
        if (restore(u, cfa, &rule->saved[i], &values[i])) restored |= UINT32_C(1) << i;
        if (rule->saved[i].target == rule->return_column) return_address_saved = true;
    }
    for (int i = 0; i < rule->saved_count; i++) {
        if (restored >> i & 1)
            set_register(u, rule->saved[i].target, values[i]);
        else
            u->known &= ~(UINT32_C(1) << rule->saved[i].target);
    }
    /* A function that has made a call no longer has its own return address in the link register. */
    if (!return_address_saved && !u->interrupted) return TL_STUCK;
    if (!read_register(u, (uint64_t)rule->return_column, &pc)) return TL_STUCK;
    return enter_caller(u, pc, cfa, rule->is_signal);
}

/* The frame pointer leads to a record of the caller's frame pointer and the return address. */
tl_step tl_unwind_by_frame_pointer(tl_unwinder *u) {
    const tl_architecture *architecture = u->architecture;
    uint64_t record, stack_pointer, outer_record, pc;
    if (!read_register(u, (uint64_t)architecture->frame_pointer, &record)) return TL_STUCK;
    if (!read_register(u, (uint64_t)architecture->stack_pointer, &stack_pointer)) return TL_STUCK;
    /* A thread starts with a frame pointer of 0, but other code may use that register for a 0. */
    if (record == 0 && !u->interrupted) return TL_NO_CALLER;
    if (record < stack_pointer || record % WORD != 0) return TL_STUCK;
    if (!read_word(u, record, &outer_record) || !read_word(u, record + WORD, &pc)) return TL_STUCK;
    set_register(u, architecture->frame_pointer, outer_record);
    return enter_caller(u, pc, record + WORD + WORD, false);
}
