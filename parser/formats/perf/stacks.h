/* From a sample's call chain, branches or dump to its stack. */
#ifndef TL_FORMATS_PERF_STACKS_H
#define TL_FORMATS_PERF_STACKS_H

#include "parser/formats/perf/record.h"
#include "parser/subjects/profile/samples.h"

/* Fills the row's leaf, stack_id and unfinished. */
void tl_perf_resolve(tl_import *im, const tl_perf_sample *sample, tl_sample *row);

#endif
