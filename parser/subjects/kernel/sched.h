/* The `sched` table. */
#ifndef TL_SUBJECTS_KERNEL_SCHED_H
#define TL_SUBJECTS_KERNEL_SCHED_H

#include "parser/import/import.h"

/* Two switches of a CPU that disagree about who ran between them. */
typedef struct {
    int64_t from, to;
    tl_utid entered, left; /* by the first switch, and by the second */
    int16_t cpu;
} tl_contradiction;

/* Those so far, in the order of `to`. */
const tl_contradiction *tl_sched_contradictions(tl_import *im, size_t *count);

/* Gives the open rows their lengths, and marks the lossy ones. The first pass also adds the
 * contradictions to `loss`, and the lead-ins to `cpu`. */
void tl_sched_finish(tl_import *im);

#endif
