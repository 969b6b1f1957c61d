/* The table `sample`, for any format that has samples. */
#ifndef TL_SUBJECTS_PROFILE_SAMPLES_H
#define TL_SUBJECTS_PROFILE_SAMPLES_H

#include "parser/subjects/profile/stacks.h"

extern tl_table_def tl_sample_table;

/* Unless tl_stacks_wanted, a sample needs no more than its time and CPU. */
typedef struct {
    int64_t ts, period;
    tl_utid utid; /* or TL_NIL32 */
    int16_t cpu;  /* below TL_MAX_CPUS, or TL_NIL16 */
    tl_string_id event;
    tl_string_id comm; /* the thread's name at this moment, if the format tells of every renaming */
    tl_frame_id leaf;  /* where it fell; not an inlined frame */
    int32_t stack_id;  /* or TL_NIL32 */
    bool unfinished;   /* its stack lacks outer frames */
    bool has_addr;
    int64_t addr; /* of the data */
} tl_sample;

/* To be called in every pass, since a sample widens the trace's bounds. */
void tl_sample_add(tl_import *im, const tl_sample *sample);

#endif
