/* Importing samples, and the records that tell of threads and their mappings. */
#ifndef TL_FORMATS_PERF_TASKS_H
#define TL_FORMATS_PERF_TASKS_H

#include "parser/formats/perf/record.h"

/* Its data is a tl_perf_sample. */
tl_record_fn tl_perf_import_sample;

/* The function for a type of record, or NULL if it needs none. Its data is a tl_perf_record. */
tl_record_fn *tl_perf_task_importer(uint32_t type);

#endif
