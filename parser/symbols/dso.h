/* Finding, on this machine, the code and symbols of a file that was mapped on the recorded one.
 * Only files are looked in: nothing is ever fetched from a network. */
#ifndef TL_SYMBOLS_DSO_H
#define TL_SYMBOLS_DSO_H

#include "parser/symbols/elf.h"

/* Each part may be the file itself or a separate debug file. */
typedef struct {
    tl_elf *image;      /* gives addresses, and has the code if any file does; NULL if none found */
    tl_elf *symbols;    /* NULL only if `image` is */
    tl_elf *debug;      /* has source lines; may be NULL */
    const char *status; /* for the column of that name in `dso` */
    uint64_t origin;    /* of a kernel: the address that offsets count from; else 0 */
} tl_dso;

typedef struct {
    const char *symfs;        /* may be NULL */
    struct timespec recorded; /* when the recording's file was last modified; zero if not known */
} tl_dso_places;

/* A file with another build id is not used. If the recording has none, the file at that path is
 * taken on trust, as `unchecked`, unless it is outside `symfs` and newer than the recording. */
tl_dso tl_dso_find(tl_ctx *ctx, tl_elf_files *files, const tl_dso_places *places, const char *path,
                   const tl_build_id *build_id);

/* The address at which an offset of the file is linked. False if it is not loaded. */
bool tl_dso_address(const tl_dso *dso, uint64_t offset, uint64_t *address);

/* The symbol at an offset of the file, or NULL. */
const tl_elf_symbol *tl_dso_symbol(tl_ctx *ctx, const tl_dso *dso, uint64_t offset);

/* Where a cache like perf's, in `folder`, keeps `name` for a build. A new block. */
char *tl_build_id_path(tl_ctx *ctx, const char *folder, const tl_build_id *build_id,
                       const char *name);

/* perf's own cache, ~/.debug, as a new block. NULL if there is no home folder. */
char *tl_build_id_cache(tl_ctx *ctx);

typedef struct {
    char text[2 * sizeof((tl_build_id *)0)->bytes + 1];
} tl_build_id_hex;

tl_build_id_hex tl_build_id_format(const tl_build_id *build_id);

#endif
