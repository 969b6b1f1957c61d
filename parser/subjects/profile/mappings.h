/* What is mapped where in each process, for traces whose frames are raw addresses. Like frames,
 * mappings are handed over whenever tl_stacks_wanted is true, at their place in time. */
#ifndef TL_SUBJECTS_PROFILE_MAPPINGS_H
#define TL_SUBJECTS_PROFILE_MAPPINGS_H

#include "parser/subjects/profile/frames.h"
#include "parser/symbols/dso.h"
#include "parser/symbols/spaces.h"

extern tl_table_def tl_dso_table;

enum { TL_KERNEL_PID = -1 };

typedef struct {
    const char *name; /* mangled, or NULL; it stays in place until the pass ends */
    uint64_t start;   /* in any terms; it keeps namesakes apart */
} tl_symbol;

typedef struct tl_mapped_file tl_mapped_file;

/* A source of names other than an ELF file on this machine, such as the trace itself or a copy of
 * kallsyms. */
typedef struct {
    /* Called once, if a frame fell in the file. Returns the `status` for the table `dso`, or NULL
     * to have the file looked for on this machine after all. */
    const char *(*open)(tl_import *im, tl_mapped_file *file);
    tl_symbol (*symbol)(tl_import *im, const tl_mapped_file *file, uint64_t ip, uint64_t offset);
} tl_namer;

struct tl_mapped_file {
    tl_string_id name;
    tl_build_id build_id;
    const tl_namer *namer; /* may be NULL */
    int64_t detail;        /* the namer's; files that differ in it are different files */
    void *names;           /* the namer's, if `open` sets it: a block, which the pass releases */
    tl_dso dso;            /* set when it is looked for */
};

/* Maps [start, end) of a process, or of TL_KERNEL_PID, over whatever was there. `base` is the
 * address that offset 0 of the file would have. Anonymous memory without a namer is named by the
 * process's perf-PID.map. */
void tl_mapping_add(tl_import *im, int32_t pid, uint64_t start, uint64_t end, uint64_t base,
                    tl_mapped_file file);

/* Maps one function of that name, which the trace itself announces, such as a BPF program. */
void tl_mapping_add_function(tl_import *im, int32_t pid, uint64_t start, uint64_t end,
                             tl_string_id name);

void tl_mapping_remove(tl_import *im, int32_t pid, uint64_t start, uint64_t end);

/* Begins a process `pid` with the mappings of `parent`, or with none. */
void tl_mappings_fork(tl_import *im, int32_t pid, int32_t parent);
void tl_mappings_clear(tl_import *im, int32_t pid);

/* A process's mappings, good until the next change. A zeroed tl_space has none. */
tl_space tl_mappings_of(const tl_import *im, int32_t pid);

bool tl_is_mapped(const tl_import *im, tl_space space, uint64_t address);

/* The frame at an address. A return address has the source line of the call before it. */
tl_frame_id tl_frame_at(tl_import *im, tl_space space, uint64_t ip, bool is_return);

/* For a namer that knows of other paths than its file's name. It may keep the result in `dso`. */
tl_dso tl_mapped_dso_find(tl_import *im, const char *path, const tl_build_id *build_id);

/* The rest is for this folder. */

/* A file with its `dso`. The first call for a file looks for it. */
const tl_mapped_file *tl_mapped_file_found(tl_import *im, int32_t file);

/* Whether it is anonymous memory or the kernel's doing, and not a file. */
bool tl_mapped_file_is_in_memory(const tl_import *im, const tl_mapped_file *file);

tl_symbol tl_mapped_symbol(tl_import *im, int32_t file, uint64_t ip, uint64_t offset);

#endif
