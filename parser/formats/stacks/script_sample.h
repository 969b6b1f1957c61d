/* From the lines of `perf script` to samples. */
#ifndef TL_FORMATS_STACKS_SCRIPT_SAMPLE_H
#define TL_FORMATS_STACKS_SCRIPT_SAMPLE_H

#include "parser/stream/batch.h"

void tl_script_decode(void *input, const tl_segment *segment, tl_batch *batch);

#endif
