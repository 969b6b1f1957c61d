/* What the switches tell other subjects. */
#ifndef TL_SUBJECTS_KERNEL_SCHED_H
#define TL_SUBJECTS_KERNEL_SCHED_H

#include "parser/import/import.h"

/* The thread that was last seen to take a CPU, or -1 before its first switch. */
tl_utid tl_sched_running(const tl_import *im, int cpu);

#endif
