/* What Android's simpleperf adds to a perf.data: sections and records of its own. Any file may be
 * given to these, and one of perf's has nothing for them. */
#ifndef TL_FORMATS_PERF_SIMPLEPERF_H
#define TL_FORMATS_PERF_SIMPLEPERF_H

#include "parser/formats/perf/embedded.h"
#include "parser/formats/perf/record.h"
#include "parser/formats/simpleperf/runs.h"

enum { TL_SIMPLEPERF_RECORD_TYPES = 11 };

/* A block, which a tl_perf has once it is known to be simpleperf's. */
typedef struct tl_simpleperf {
    tl_embedded embedded;
    bool traces_off_cpu;
    tl_runs runs;

    /* For the scan alone. */
    int64_t records[TL_SIMPLEPERF_RECORD_TYPES];
    TL_VEC(uint8_t) pieces; /* of a record that is too long for one header */
    int64_t lost_in_recorder;
} tl_simpleperf;

/* Whether a section is one that is read here. They must be read before the records are framed. */
bool tl_simpleperf_has_feature(int feature);

/* False if it is malformed. */
bool tl_simpleperf_read_feature(tl_perf_scan *scan, int feature, tl_perf_cursor content);

bool tl_simpleperf_owns(const tl_perf_record *record);

/* Takes in such a record as it is framed. False if it is malformed. */
bool tl_simpleperf_read_record(tl_perf_scan *scan, tl_perf_record record);

/* For the survey, with each sound sample and each other sound record of the kernel's. */
void tl_simpleperf_note_sample(tl_perf_scan *scan, const tl_perf_sample *sample);
void tl_simpleperf_note_other(tl_perf_scan *scan, const tl_perf_record *record,
                              tl_perf_origin origin);

/* After the survey. */
void tl_simpleperf_finish(tl_perf_scan *scan);

/* Whether an event's samples stand for time off the CPU. */
bool tl_simpleperf_is_off_cpu(const tl_import *im, const tl_perf_event *event);

/* The period of a sample's row. */
int64_t tl_simpleperf_period(const tl_import *im, const tl_perf_sample *sample);

#endif
