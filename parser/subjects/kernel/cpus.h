/* The tables `cpu` and `cpu_available_frequencies`. */
#ifndef TL_SUBJECTS_KERNEL_CPUS_H
#define TL_SUBJECTS_KERNEL_CPUS_H

#include "parser/import/import.h"

typedef struct {
    tl_str processor;
    int64_t capacity;            /* or TL_NIL */
    const uint32_t *frequencies; /* kHz */
    size_t frequency_count;
} tl_cpu_description;

/* Describes CPUs 0 to `count` - 1, in place of any earlier description. */
void tl_cpus_describe(tl_import *im, const tl_cpu_description *cpus, size_t count);

/* Adds the CPUs that only have events. */
void tl_cpus_finish(tl_import *im);

/* The CPUs that have events or lost some. */
int tl_cpus_traced(const tl_import *im);

#endif
