/* A process's memory and OOM score, which go both to its counters and to the `memory` table. */
#ifndef TL_SUBJECTS_KERNEL_MEMORY_H
#define TL_SUBJECTS_KERNEL_MEMORY_H

#include "parser/import/import.h"

typedef enum {
    TL_MEMORY_FILE, /* the first four as the kernel numbers them */
    TL_MEMORY_ANON,
    TL_MEMORY_SWAP,
    TL_MEMORY_SHMEM,
    TL_MEMORY_RSS,
    TL_MEMORY_SCORE,
} tl_memory_part;

void tl_memory_of_process(tl_import *im, int64_t ts, tl_upid upid, tl_memory_part part,
                          int64_t value);

/* Another of a process's counters of bytes. */
void tl_memory_counter(tl_import *im, int64_t ts, tl_upid upid, const char *name, double bytes);

/* After the last event: a process's last OOM score at or before `ts`, or TL_NIL32. From one call to
 * the next, `ts` must not go back. */
int32_t tl_memory_score_at(tl_import *im, tl_upid upid, int64_t ts);

#endif
