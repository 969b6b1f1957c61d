/* Importing the records that tell of threads and their mappings. */
#ifndef TL_FORMATS_PERF_TASKS_H
#define TL_FORMATS_PERF_TASKS_H

#include "parser/formats/perf/record.h"

/* The thread that a record names, or TL_NIL32 for tid -1. */
tl_utid tl_perf_thread(tl_import *im, int32_t pid, int32_t tid);

/* The function for a type of record, or NULL if it needs none. Its data is a tl_perf_placed_record,
 * which begins with the record. */
tl_record_fn *tl_perf_task_importer(uint32_t type);

#endif
