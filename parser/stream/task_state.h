/* The state in which a thread left its CPU, in one form for every format and kernel: up to three
 * characters, the first in the lowest byte. A reader gives it to sched_switch's handler as the
 * TL_FIELD_DERIVED field "end_state". */
#ifndef TL_STREAM_TASK_STATE_H
#define TL_STREAM_TASK_STATE_H

#include "parser/base/str.h"

#include <stdint.h>

enum {
    TL_STATE_INVALID = 0,
    TL_STATE_RUNNABLE = 'R',
    TL_STATE_PREEMPTED = 'R' | '+' << 8,
};

#define TL_KERNEL(major, minor) ((major)*1000 + (minor))

/* From uname's release, such as "5.10.43-android12"; 0 if it does not start so. */
int tl_kernel_of_release(tl_str release);

/* From sched_switch's prev_state, whose bits depend on the kernel's version. */
uint32_t tl_state_of_bits(int64_t bits, int kernel);

/* From letters in any order, such as "D|K". Other characters are ignored, and with no letter it is
 * runnable, or preempted if there is a `+`. */
uint32_t tl_state_of_letters(tl_str letters);

#endif
