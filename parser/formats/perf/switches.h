/* The records of `perf record --switch-events`, which feed `sched` and `thread_state`. */
#ifndef TL_FORMATS_PERF_SWITCHES_H
#define TL_FORMATS_PERF_SWITCHES_H

#include "parser/formats/perf/record.h"

/* For SWITCH, SWITCH_CPU_WIDE and EXIT. Its data is a tl_perf_placed_record. */
void tl_perf_import_switch(tl_import *im, int64_t ts, const void *data);

#endif
