/* ELF files, read with libelf. What is needed is copied out, so that no file stays open or mapped
 * for longer than one call. */
#ifndef TL_SYMBOLS_ELF_H
#define TL_SYMBOLS_ELF_H

#include "parser/base/map.h"
#include "parser/base/pool.h"

#include <time.h>

/* perf keeps the first 20 bytes of a build id, and pads a shorter one with zeros. */
typedef struct {
    uint8_t bytes[20];
    uint8_t len; /* 0 if there is none */
} tl_build_id;

static inline bool tl_build_id_equal(const tl_build_id *a, const tl_build_id *b) {
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

typedef struct {
    uint64_t start, end;
    const char *name;
    uint32_t index; /* in the file's table */
    uint8_t merit;  /* among the names of one address */
} tl_elf_symbol;

typedef TL_VEC(tl_elf_symbol) tl_elf_symbols;

/* As a path, it stands for the vdso of this process. */
#define TL_OWN_VDSO "[vdso]"

typedef struct {
    const char *path;
    uint32_t version; /* changes if the file is replaced or modified */
    struct timespec modified;

    int machine; /* EM_X86_64 and so on */
    tl_build_id build_id;
    bool has_code;   /* it is not a separate debug file */
    bool has_symtab; /* it is not stripped down to the symbols that it exports */
    bool has_mini_debug_info, has_lines, has_debug_frame;
    const char *debuglink; /* the name of its debug file, or NULL */
    uint32_t debuglink_crc;
    TL_VEC(struct tl_elf_segment) segments;

    bool symbols_read;             /* see symtab.h */
    tl_elf_symbols symbols, stubs; /* each by address */
    struct tl_cfi *cfi;            /* a block; see cfi.h */
    tl_arena names;
} tl_elf;

/* The files read so far, so that each is read once by whatever path. A zeroed one is empty. */
typedef struct {
    TL_VEC(tl_elf *) files; /* by the id of their inode, less one; NULL if not ELF */
    tl_pool *inodes;
} tl_elf_files;

/* Reads a file's headers. Borrowed from `files`. NULL, without a failure, unless `path` is a
 * regular, readable ELF file. */
tl_elf *tl_elf_open(tl_ctx *ctx, tl_elf_files *files, const char *path);
void tl_elf_files_free(tl_elf_files *files);

/* The address at which the byte at `offset` of the file is linked. False if it is not loaded. */
bool tl_elf_address(const tl_elf *elf, uint64_t offset, uint64_t *address);

#endif
