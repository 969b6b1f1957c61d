/* The user's registers in a sample. */
#ifndef TL_FORMATS_PERF_REGISTERS_H
#define TL_FORMATS_PERF_REGISTERS_H

#include "parser/formats/perf/record.h"
#include "parser/symbols/unwind.h"

/* NULL unless the event's stacks are of a machine that can be unwound. */
const tl_architecture *tl_perf_architecture(const tl_import *im, const tl_perf_event *event);

/* Fills an unwinder with what the sample has. False if that is not enough to start from. */
bool tl_perf_unwinder(const tl_import *im, const tl_perf_sample *sample, tl_unwinder *unwinder);

#endif
