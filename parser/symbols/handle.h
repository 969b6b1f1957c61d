/* libelf's handle on a file, for those that read more than its headers. */
#ifndef TL_SYMBOLS_HANDLE_H
#define TL_SYMBOLS_HANDLE_H

#include "parser/symbols/elf.h"

#include <gelf.h>
#include <sys/stat.h>

/* Reference-counted. */
typedef struct {
    Elf *elf;
    int fd;      /* -1 once it is closed, and for a file in memory */
    char *bytes; /* of a file in memory */
} tl_elf_handle;

/* False unless `path` is a regular file with something in it, or TL_OWN_VDSO. */
bool tl_elf_stat(const char *path, struct stat *status);
uint32_t tl_elf_version(const struct stat *status);

/* These two give NULL, without a failure, for what is not ELF. The first does so too if the file is
 * no longer of that version. The second takes its own reference to the block `bytes`. */
tl_elf_handle *tl_elf_handle_open(tl_ctx *ctx, const char *path, uint32_t version);
tl_elf_handle *tl_elf_handle_of_bytes(tl_ctx *ctx, char *bytes, size_t len);

/* Closes the file. What has been read of it stays usable. */
void tl_elf_handle_detach(tl_elf_handle *handle);

/* The section of that name, or NULL. */
Elf_Scn *tl_elf_section(Elf *file, const char *name, GElf_Shdr *header);

#endif
