/* Finding, on this machine, the symbols of a file that was mapped on the recorded one. */
#ifndef TL_SYMBOLS_DSO_H
#define TL_SYMBOLS_DSO_H

#include "parser/symbols/elf.h"

typedef struct {
    const tl_elf *image;   /* the file itself; NULL if none was found */
    const tl_elf *symbols; /* the same, or its separate debug file */
    const char *status;    /* for the column of that name in `dso` */
} tl_dso;

/* Looks for `path` under `symfs`, which may be NULL. A file with another build id is not used; if
 * the recording has none, the file at that path is taken on trust, as `unchecked`. */
tl_dso tl_dso_find(tl_ctx *ctx, tl_elf_files *files, const char *symfs, const char *path,
                   const tl_build_id *build_id);

/* The symbol at an offset of the file, or NULL. */
const tl_elf_symbol *tl_dso_symbol(const tl_dso *dso, uint64_t offset);

typedef struct {
    char text[2 * sizeof((tl_build_id *)0)->bytes + 1];
} tl_build_id_hex;

tl_build_id_hex tl_build_id_format(const tl_build_id *build_id);

#endif
