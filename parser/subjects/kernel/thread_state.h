/* The `thread_state` table, which the scheduler's events drive when it is wanted. */
#ifndef TL_SUBJECTS_KERNEL_THREAD_STATE_H
#define TL_SUBJECTS_KERNEL_THREAD_STATE_H

#include "parser/import/import.h"

extern tl_table_def tl_thread_state_table;

/* Two switches of a CPU that disagree about who ran between them. */
typedef struct {
    int64_t from, to;
    tl_utid entered, left; /* by the first switch, and by the second */
    int16_t cpu;
} tl_contradiction;

/* The string of a state from task_state.h; none for an invalid one, which is counted. */
tl_string_id tl_state_name(tl_import *im, uint32_t state);

/* The functions below are only for a pass that wants the table. */

void tl_thread_state_switch(tl_import *im, int64_t ts, int cpu, tl_utid prev, tl_string_id state,
                            tl_utid next);

/* Comes before the switch that shows it. */
void tl_thread_state_contradict(tl_import *im, tl_contradiction found);

/* Makes a blocked or new thread runnable. `irq_context` is 0, 1 or TL_NIL8. */
void tl_thread_state_wake(tl_import *im, int64_t ts, tl_utid utid, tl_utid waker, int irq_context);

/* For a kernel that reports each state itself. `cpu` is -1 unless the thread runs. Without a state,
 * the thread's row ends and none follows it. */
void tl_thread_state_set(tl_import *im, int64_t ts, tl_utid utid, tl_string_id state, int cpu);

#endif
