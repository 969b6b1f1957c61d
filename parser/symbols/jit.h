/* The file perf-PID.map, in which a runtime names the code that it compiled. */
#ifndef TL_SYMBOLS_JIT_H
#define TL_SYMBOLS_JIT_H

#include "parser/symbols/elf.h"

typedef struct tl_jit_map tl_jit_map;

/* A process's map, as a new reference; it is looked for under `symfs`, which may be NULL, and then
 * in /tmp. NULL if there is none to use. `*status` is for the column of that name in `dso`. */
tl_jit_map *tl_jit_map_find(tl_ctx *ctx, const char *symfs, int32_t pid, const char **status);

/* The function that was last compiled at an address, or NULL. */
const tl_elf_symbol *tl_jit_symbol(const tl_jit_map *map, uint64_t address);

#endif
