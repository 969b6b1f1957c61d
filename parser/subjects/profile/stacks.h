/* Call stacks, for any table that has a stack_id. Such a table `needs` "stack"; see frames.h. */
#ifndef TL_SUBJECTS_PROFILE_STACKS_H
#define TL_SUBJECTS_PROFILE_STACKS_H

#include "parser/subjects/profile/frames.h"

/* Whoever has stacks offers it in every pass, so that trace:has() knows of them. */
extern tl_table_def tl_stack_frame_table;

/* It is hidden. Its first row stands for the caller of every outermost frame. */
extern tl_table_def tl_stack_node_table;
enum { TL_ROOT_NODE = 0 };

/* The stack_id of these frames, leaf first. Equal stacks share one, and ids count from 0 in the
 * order of first sight. TL_NIL32 for no frames, and unless tl_stacks_wanted. */
int32_t tl_stack_intern(tl_import *im, const tl_frame_id *frames, size_t count);

/* The members of a recipe that samples the stacks of all CPUs. The timer works in any virtual
 * machine. Perfetto unwinds on the device, and cannot keep up with perf's rate. */
#define TL_PERF_SAMPLING "-e cpu-clock -g"
#define TL_SAMPLING                                                                                \
    .perf = TL_PERF_SAMPLING, .config = {{"linux.perf", "perf_event_config",                       \
                                          "timebase { frequency: 100 }\n"                          \
                                          "callstack_sampling { kernel_frames: true }\n"           \
                                          "ring_buffer_pages: 1024"}}

#endif
