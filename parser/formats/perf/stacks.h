/* From a sample's addresses to its files, symbols and stack, by the mappings of its time. */
#ifndef TL_FORMATS_PERF_STACKS_H
#define TL_FORMATS_PERF_STACKS_H

#include "parser/formats/perf/record.h"
#include "parser/subjects/profile/samples.h"

void tl_perf_map(tl_import *im, const tl_perf_mmap *mmap);
void tl_perf_fork(tl_import *im, int32_t pid, int32_t parent, bool inherits_mappings);

/* Fills the row's leaf and stack_id. */
void tl_perf_resolve(tl_import *im, const tl_perf_sample *sample, tl_sample *row);

#endif
