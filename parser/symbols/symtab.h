/* The symbols of an ELF file. */
#ifndef TL_SYMBOLS_SYMTAB_H
#define TL_SYMBOLS_SYMTAB_H

#include "parser/symbols/elf.h"

/* Fills `symbols` and `stubs`, unless that has been done. */
void tl_elf_read_symbols(tl_ctx *ctx, tl_elf *elf);

/* The address of the symbol of that name in the full table, or 0. */
uint64_t tl_elf_address_of(tl_ctx *ctx, const tl_elf *elf, const char *name);

/* The symbol that covers an address, or NULL. */
const tl_elf_symbol *tl_elf_symbol_at(const tl_elf_symbols *symbols, uint64_t address);

#endif
