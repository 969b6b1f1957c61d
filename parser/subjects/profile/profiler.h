/* What a profiler says of its own recording: its events, records and accounts. */
#ifndef TL_SUBJECTS_PROFILE_PROFILER_H
#define TL_SUBJECTS_PROFILE_PROFILER_H

#include "parser/import/import.h"

typedef struct {
    int64_t count;
    tl_string_id type;
} tl_perf_record_row;

extern tl_table_def tl_perf_records_table;

typedef struct {
    int64_t frequency, period, nr_lost_samples, nr_dropped_samples;
    tl_string_id event;
} tl_perf_event_row;

extern tl_table_def tl_perf_events_table;

#define TL_UNNAMED_EVENT "samples"

/* For a format that gives only the names of events. It adds a row unless there is one already. */
void tl_perf_event_seen(tl_import *im, tl_string_id event);

#endif
