/* The tables `cpu` and `cpu_available_frequencies`. */
#ifndef TL_SUBJECTS_KERNEL_CPUS_H
#define TL_SUBJECTS_KERNEL_CPUS_H

#include "parser/import/import.h"

typedef struct {
    int64_t capacity;
    tl_string_id processor;
    int16_t cpu, cluster_id, time_in_state_cpu_id;
    tl_utid lead_in_utid; /* the scheduler's subject sets these three */
    int64_t lead_in_ts, lead_in_dur;
} tl_cpu_row;

extern tl_table_def tl_cpu_table;

typedef struct {
    tl_str processor;
    int64_t capacity;            /* or TL_NIL */
    const uint32_t *frequencies; /* kHz */
    size_t frequency_count;
} tl_cpu_description;

/* Describes CPUs 0 to `count` - 1, in place of any earlier description. */
void tl_cpus_describe(tl_import *im, const tl_cpu_description *cpus, size_t count);

#endif
