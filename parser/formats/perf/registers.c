/* perf numbers registers as the kernel's asm/perf_regs.h does, and unwind tables as DWARF does. */
#include "parser/formats/perf/registers.h"

enum { PC = -1, UNUSED = -2 };

/* By perf's number. */
static const int8_t x86_64_numbers[] = {
    0,  3,      2,      1,      4,      5,      6,      7,      /* ax bx cx dx si di bp sp */
    PC, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, /* ip, flags and segments */
    8,  9,      10,     11,     12,     13,     14,     15,
};

/* What `--call-graph dwarf` asks for, which shows the machine where the file does not name it. */
#define X86_64_REGISTERS UINT64_C(0xFF0FFF)
#define ARM64_REGISTERS UINT64_C(0x1FFFFFFFF)
#define ARM64_VECTOR_SIZE (UINT64_C(1) << 46)

const tl_architecture *tl_perf_architecture(const tl_import *im, const tl_perf_event *event) {
    const char *machine = im->recording->machine;
    if (tl_perf_of(im)->big_endian) return NULL;
    if (strcmp(machine, "x86_64") == 0) return &tl_x86_64;
    if (strcmp(machine, "aarch64") == 0 || strcmp(machine, "arm64") == 0) return &tl_arm64;
    if (*machine) return NULL;
    if (event->user_registers == X86_64_REGISTERS) return &tl_x86_64;
    return (event->user_registers & ~ARM64_VECTOR_SIZE) == ARM64_REGISTERS ? &tl_arm64 : NULL;
}

static int dwarf_number(const tl_architecture *architecture, size_t number) {
    if (architecture == &tl_x86_64)
        return number < TL_COUNT(x86_64_numbers) ? x86_64_numbers[number] : UNUSED;
    if (number == TL_REGISTERS) return PC;
    return number < TL_REGISTERS ? (int)number : UNUSED;
}

bool tl_perf_unwinder(const tl_import *im, const tl_perf_sample *sample, tl_unwinder *u) {
    const tl_perf_event *event = sample->origin.event;
    *u = (tl_unwinder){tl_perf_architecture(im, event), .interrupted = true};
    if (!u->architecture) return false;
    bool has_pc = false;
    tl_perf_cursor values = sample->registers;
    for (uint64_t rest = event->user_registers; rest && values.left; rest &= rest - 1) {
        int number = dwarf_number(u->architecture, (size_t)__builtin_ctzll(rest));
        uint64_t value = tl_perf_u64(&values);
        if (number == PC) {
            u->pc = value;
            has_pc = true;
        } else if (number != UNUSED) {
            u->registers[number] = value;
            u->known |= UINT32_C(1) << number;
        }
    }
    u->stack = sample->dump.at;
    u->stack_len = sample->dump.left;
    u->stack_address = u->registers[u->architecture->stack_pointer];
    return has_pc;
}
