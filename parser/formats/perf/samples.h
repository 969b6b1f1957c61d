/* Importing samples. */
#ifndef TL_FORMATS_PERF_SAMPLES_H
#define TL_FORMATS_PERF_SAMPLES_H

#include "parser/formats/perf/record.h"

/* Its data is a tl_perf_sample. */
tl_record_fn tl_perf_import_sample;

#endif
