/* The stacks that ftrace records after an event. Such an event gets a stack_id, and is a sample
 * too, as a tracepoint is in perf. */
#ifndef TL_SUBJECTS_PROFILE_EVENT_STACKS_H
#define TL_SUBJECTS_PROFILE_EVENT_STACKS_H

#include "parser/import/recording.h"

typedef struct {
    int64_t ip;            /* or TL_NIL */
    tl_str symbol, module; /* either may be absent; a module is in brackets */
} tl_traced_frame;

typedef struct {
    int cpu;
    int32_t tid;
    bool is_user;
    size_t count;
    tl_traced_frame frames[]; /* the leaf first */
} tl_traced_stack;

/* For the scan, if the file has any. */
void tl_event_stacks_recorded(tl_import *im);

/* A decoder may skip stacks in a pass for which this is false. */
bool tl_event_stacks_wanted(const tl_catalog *catalog);

/* Appends an empty stack with room for `most` frames. It must come before the event kernel_stack or
 * user_stack, if the reader gives one. NULL on failure. */
tl_traced_stack *tl_batch_stack(tl_batch *batch, int64_t ts, int cpu, int32_t tid, bool is_user,
                                size_t most);

/* False, and adds nothing, for the address 0 or -1, with which the kernel ends a stack. */
bool tl_traced_stack_add(tl_traced_stack *stack, tl_traced_frame frame);

/* "=> FRAME => FRAME", which lasts as long as the batch's events. */
tl_str tl_traced_stack_text(tl_batch *batch, const tl_traced_stack *stack);

#endif
