/* The kernel's symbols, from the text of /proc/kallsyms. */
#ifndef TL_FORMATS_TRACEPOINT_KALLSYMS_H
#define TL_FORMATS_TRACEPOINT_KALLSYMS_H

#include "parser/base/arena.h"
#include "parser/base/vec.h"

typedef struct {
    uint64_t address;
    const char *name;
    const char *module; /* such as "[ext4]"; NULL in the kernel itself */
    char type;          /* as nm prints it */
} tl_kernel_symbol;

typedef struct {
    TL_VEC(tl_kernel_symbol) symbols; /* by address; those of one address in the text's order */
    tl_arena names;
} tl_kallsyms;

/* Reference-counted; the text is not kept. It leaves out lines that are not symbols, absolute
 * symbols, and the zeros that kptr_restrict shows in place of addresses. */
tl_kallsyms *tl_kallsyms_parse(tl_ctx *ctx, tl_str text);

/* The last symbol at or before `address`, or NULL. `kallsyms` may be NULL. */
const tl_kernel_symbol *tl_kallsyms_find(const tl_kallsyms *kallsyms, uint64_t address);

#endif
