/* The reader of `simpleperf report-sample --protobuf`, which is also Android Studio's `.trace`.
 * After a header come messages, each after its length. Files and threads follow the samples that
 * use them, so the scan collects those. A segment is a run of whole messages. */
#ifndef TL_FORMATS_SIMPLEPERF_REPORT_H
#define TL_FORMATS_SIMPLEPERF_REPORT_H

#include "parser/formats/simpleperf/runs.h"
#include "parser/import/import.h"
#include "parser/packets/wire.h"

extern const tl_reader tl_simpleperf_reader;

/* The rest is for this folder. */

enum { TL_REPORT_LENGTH_SIZE = 4 };

/* The one field of a message. */
enum {
    TL_REPORT_SAMPLE = 1,
    TL_REPORT_TOTALS,
    TL_REPORT_FILE,
    TL_REPORT_THREAD,
    TL_REPORT_META_INFO,
    TL_REPORT_SWITCH,
};

typedef struct {
    tl_string_id path;
    size_t first_symbol, symbols; /* in the report's `symbols` */
} tl_report_file;

typedef struct {
    int32_t pid;
    tl_string_id name;
} tl_report_thread;

typedef struct {
    tl_input *input;
    TL_VEC(tl_report_file) files;
    TL_VEC(tl_report_thread) threads;
    TL_VEC(tl_string_id) symbols, events;
    tl_map file_of_id, thread_of_tid;
    bool traces_off_cpu;
    tl_runs runs;
} tl_report;

typedef struct {
    int64_t ts, period;
    int32_t tid;
    uint64_t event;
    size_t depth;
    bool unwinding_failed;
    tl_wire fields; /* all of them, among which are its frames */
} tl_report_sample;

/* False if it is malformed. */
bool tl_report_sample_read(tl_wire fields, tl_report_sample *sample);

void tl_report_decode(void *report, const tl_segment *segment, tl_batch *batch);

#endif
