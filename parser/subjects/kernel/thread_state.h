/* The `thread_state` table, which the scheduling handlers drive when it is wanted. */
#ifndef TL_SUBJECTS_KERNEL_THREAD_STATE_H
#define TL_SUBJECTS_KERNEL_THREAD_STATE_H

#include "parser/import/import.h"

/* The string of a state from task_state.h; none for an invalid one, which is counted. */
tl_string_id tl_state_name(tl_import *im, uint32_t state);

void tl_thread_state_switch(tl_import *im, int64_t ts, int cpu, tl_utid prev, tl_string_id state,
                            tl_utid next);

/* Comes before a switch in which `prev` leaves a CPU that another thread was seen to take. */
void tl_thread_state_contradict(tl_import *im, int cpu, tl_utid prev);

/* Makes a blocked or new thread runnable. `irq_context` is 0, 1 or TL_NIL8. */
void tl_thread_state_wake(tl_import *im, int64_t ts, tl_utid utid, tl_utid waker, int irq_context);

/* Says why the thread last blocked, if it has not run since. */
void tl_thread_state_explain(tl_import *im, tl_utid utid, bool io_wait, tl_str function);

void tl_thread_state_finish(tl_import *im);

#endif
