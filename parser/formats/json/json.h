/* The reader of Chrome's JSON trace format: an array of events, alone or as the member
 * `traceEvents` of an object.
 *
 * The scan only outlines the text: it finds where each event ends and what its time is. A segment
 * is a run of whole events with a comma between each two, which the decoding threads parse. */
#ifndef TL_FORMATS_JSON_JSON_H
#define TL_FORMATS_JSON_JSON_H

#include "parser/import/import.h"

extern const tl_reader tl_json_reader;

typedef struct {
    tl_input *input;
    const tl_catalog *catalog;
    int64_t shift; /* added to every time, so that none is negative */

    /* The reader of the ftrace text in `systemTraceEvents`, if there is any. */
    void *text_reader;
    void (*decode_text)(void *reader, const tl_segment *segment, tl_batch *batch);
} tl_json;

/* What a scan finds besides the segments, whose times are not yet shifted. */
typedef struct {
    bool has_event_list;
    int64_t events, earliest_ts;
    tl_input *system_text; /* or NULL; the caller releases it */
} tl_json_contents;

/* The time of a segment whose events have none. */
#define TL_JSON_NO_TIME INT64_MAX

/* scan.c */
void tl_json_scan(tl_import *im, uint64_t start, tl_json_contents *contents);

/* system.c. Appends the text of the string whose opening quote is at `offset` to the spool, and
 * returns the offset after the string. Reports damage. */
uint64_t tl_json_pour_string(tl_import *im, tl_peeker *peeker, uint64_t offset, tl_input *spool);

/* decode.c */
void tl_json_decode(const tl_json *json, const tl_segment *segment, tl_batch *batch);

#endif
