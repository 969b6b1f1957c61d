/* The symbols that simpleperf keeps in its recording. A zeroed tl_embedded has none. */
#ifndef TL_FORMATS_PERF_EMBEDDED_H
#define TL_FORMATS_PERF_EMBEDDED_H

#include "parser/formats/perf/record.h"

typedef struct {
    uint64_t address;
    const char *name; /* mangled */
    uint32_t size;
} tl_embedded_symbol;

typedef enum {
    TL_EMBEDDED_KERNEL,
    TL_EMBEDDED_MODULE,
    TL_EMBEDDED_ELF,
    TL_EMBEDDED_DEX,
    TL_EMBEDDED_JIT_MAP,
} tl_embedded_kind;

#define TL_EMBEDDED_NO_OFFSET UINT64_MAX

typedef struct {
    tl_string_id path;
    uint64_t kind;
    uint64_t min_vaddr, offset; /* where its code starts, as it is linked and in the file */
    size_t first, count;        /* of its symbols, which are in order of address */
} tl_embedded_file;

typedef struct {
    TL_VEC(tl_embedded_file) files;
    TL_VEC(tl_embedded_symbol) symbols;
    tl_map file_of_path, jit_map_of_pid;
    tl_arena names;
} tl_embedded;

/* Reads a section FILE, or with `is_protobuf` FILE2. False if it is malformed, in which case the
 * sound entries are kept. */
bool tl_embedded_read(tl_import *im, tl_embedded *embedded, tl_perf_cursor section,
                      bool is_protobuf);

void tl_embedded_free(tl_embedded *embedded);

/* The rest is for a pass that has stacks; see embedded_names.c. */

/* Has `file` named by the embedded symbols, if there are any for this mapping. */
void tl_embedded_claim(tl_import *im, const tl_perf_mmap *mmap, tl_mapped_file *file);

/* For each sample. A JIT's map file has no MMAP, so its functions are mapped at the first. */
void tl_embedded_map_jit(tl_import *im, int32_t pid);

#endif
