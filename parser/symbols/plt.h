/* The stubs through which a program calls other files' functions. They have no symbols. */
#ifndef TL_SYMBOLS_PLT_H
#define TL_SYMBOLS_PLT_H

#include "parser/symbols/elf.h"

#include <gelf.h>

/* Appends `NAME@plt` to `elf->stubs` for each, on machines whose layout is known. */
void tl_elf_add_stubs(tl_ctx *ctx, tl_elf *elf, Elf *file);

#endif
