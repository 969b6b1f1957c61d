/* What the switches tell other subjects. */
#ifndef TL_SUBJECTS_KERNEL_SCHED_H
#define TL_SUBJECTS_KERNEL_SCHED_H

#include "parser/import/import.h"

/* The thread that was last seen to take a CPU, or -1 before its first switch. */
tl_utid tl_sched_running(const tl_import *im, int cpu);

/* The two halves of a switch, for a kernel that reports them apart. Entering ends the run of any
 * other thread there. If that one is then said to leave at the same time, it gets its state. */
void tl_sched_enter(tl_import *im, int64_t ts, int cpu, tl_utid utid, int32_t priority);
void tl_sched_leave(tl_import *im, int64_t ts, int cpu, tl_utid utid, tl_string_id state);

/* The same for a recording of some threads only, whose runs leave gaps on a CPU. `cpu` is -1 if it
 * is not known. A run that begins again had its end lost, and stays open. */
void tl_sched_begin_run(tl_import *im, int64_t ts, int cpu, tl_utid utid);
void tl_sched_end_run(tl_import *im, int64_t ts, tl_utid utid, tl_string_id state);

#endif
