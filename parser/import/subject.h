/* The events that have a handler, a list for each subject. */
#ifndef TL_IMPORT_SUBJECT_H
#define TL_IMPORT_SUBJECT_H

#include "parser/stream/event.h"

/* Each ends with an entry that has no name. */
extern const tl_event_def tl_sched_events[], tl_task_events[], tl_marker_events[],
    tl_driver_marker_events[], tl_power_events[], tl_memory_events[], tl_heap_events[],
    tl_kill_events[], tl_kernel_work_events[], tl_syscall_events[], tl_binder_events[];

/* For a team's own tracepoints, which are known by their fields and not by their name. */
extern const tl_event_def tl_custom_slice_event, tl_custom_counter_event;

/* Both give NULL if there is no handler. */
const tl_event_def *tl_event_def_named(const char *name);
const tl_event_def *tl_event_def_of(const tl_event_type *type);

#endif
