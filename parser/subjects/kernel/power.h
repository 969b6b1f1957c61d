/* The tracks that both kernel events and polled readings feed. */
#ifndef TL_SUBJECTS_KERNEL_POWER_H
#define TL_SUBJECTS_KERNEL_POWER_H

#include "parser/subjects/timeline/tracks.h"

/* A reading of any counter of a CPU, whose number has not been checked yet. */
void tl_cpu_counter_add(tl_import *im, int64_t ts, const tl_track_def *def, const char *name,
                        uint64_t cpu, double value);

void tl_cpu_frequency_add(tl_import *im, int64_t ts, uint64_t cpu, double khz);

/* The same for a snapshot, unless it only repeats the kernel's latest cpu_frequency event. A track
 * that has nothing else to go by is described as "snapshots only". */
void tl_cpu_frequency_confirm(tl_import *im, int64_t ts, uint64_t cpu, int64_t khz);

void tl_gpu_frequency_add(tl_import *im, int64_t ts, int32_t gpu, double khz);
void tl_clock_rate_add(tl_import *im, int64_t ts, tl_str clock, double rate);

#endif
