/* The reader of perf.data, and what its parts share.
 *
 * The scan has three steps: `header` reads the file's header, `frame` finds the sound records and
 * lists them as segments, and `survey` goes through those for their times and for perf's
 * accounting. In each pass `decode` then turns segments into kernel events and into records for
 * `tasks` and `samples` to import. */
#ifndef TL_FORMATS_PERF_PERF_H
#define TL_FORMATS_PERF_PERF_H

#include "parser/formats/perf/cursor.h"
#include "parser/formats/tracepoint/tracing.h"
#include "parser/import/import.h"
#include "parser/subjects/profile/mappings.h"

extern const tl_reader tl_perf_reader;

/* One of the events that were recorded: perf's `evsel`. */
typedef struct {
    uint32_t type;
    uint64_t config, sample_type, read_format, branch_sample_type;
    uint64_t user_registers; /* a bit for each that its samples have */
    size_t longest_chain;
    uint64_t period; /* or frequency */
    bool is_frequency, is_inherited, sample_id_all, writes_backward, has_switches;
    bool is_off_cpu; /* it is that of --off-cpu, and has its samples inside their raw data */
    tl_string_id name;
    int64_t samples, dumps, lost_samples, dropped_samples;
    bool is_kernel_event; /* its samples are tracepoints that can be decoded */
} tl_perf_event;

typedef struct {
    tl_kallsyms *kallsyms; /* may be NULL */
    uint64_t shift;        /* from the recorded kernel's addresses to those in `kallsyms` */
} tl_perf_kernel;

/* A file that holds records, or what was unpacked from its compressed ones. A segment's `detail` is
 * its part. */
typedef struct {
    tl_input *input;
    char *place; /* what follows "at byte N" in a message */
    bool is_unpacked;
} tl_perf_source;

enum { TL_PERF_IN_FILE }; /* the first part */

/* Where the user half of a call chain is, which the kernel wrote on its way back to the program. */
typedef struct {
    uint64_t offset;
    uint32_t part, size;
} tl_perf_deferred;

/* Once the scan is over, nothing in it changes. */
typedef struct {
    const tl_input *file;
    TL_VEC(tl_perf_source) parts;
    bool is_in_folder;
    bool big_endian;

    int64_t earliest, latest; /* a sample's time outside these is garbled */
    int64_t end_ts;           /* of the last record */

    TL_VEC(tl_perf_event) events;
    tl_map event_of_id;

    TL_VEC(tl_perf_deferred) deferred;
    tl_map deferred_of_cookie;
    size_t branch_depth; /* how many branches the CPU can record */

    TL_VEC(tl_build_id) build_ids;
    tl_map build_id_of_name;

    tl_perf_kernel kernel;   /* from the user's kallsyms file */
    tl_string_id anchor;     /* the symbol, such as `_text`, that the kernel's mapping names */
    uint64_t anchor_address; /* 0 if it is not known */
    tl_string_id hostname;
    tl_string_id release;     /* as in `uname -r` */
    tl_build_id kernel_build; /* if that mapping has one */

    tl_tracing *tracing;   /* the formats of tracepoints */
    bool has_newtask;      /* that tracepoint tells of new threads, as FORK does */
    bool has_sched_switch; /* that one tells of switches, as SWITCH does */

    struct tl_simpleperf *simpleperf; /* NULL unless that wrote the file */
} tl_perf;

static inline const tl_perf *tl_perf_of(const tl_import *im) {
    return im->recording->stream.reader;
}

/* Takes its own reference to `input`, and takes over that to `place`. */
bool tl_perf_add_part(tl_ctx *ctx, tl_perf *perf, tl_input *input, char *place);

static inline const tl_input *tl_perf_input(const tl_perf *perf, const tl_segment *segment) {
    return perf->parts.at[segment->detail].input;
}

static inline const char *tl_perf_place(const tl_perf *perf, uint64_t part) {
    return perf->parts.at[part].place;
}

typedef struct {
    uint64_t offset, size;
} tl_perf_section;

/* Bytes that the framing passed over. The survey reports them, when it knows the time. */
typedef struct {
    size_t next_segment;
    char *message;
} tl_perf_skip;

/* Of the rings that are written backwards; see overwrite.h. Sizes are in bytes. */
typedef struct {
    uint64_t size; /* 0 if it is not known */
    uint64_t run, longest_run, largest_record;
    int64_t last_ts;
} tl_perf_rings;

/* What only the scan needs. */
typedef struct {
    tl_import *im;
    tl_perf *perf;
    tl_peeker peeker; /* of the file */

    bool is_pipe, has_thread_files;
    bool unfinished;      /* the header was never completed */
    tl_perf_section data; /* as the header has it, so it may pass the file's end */
    uint64_t features[3]; /* a bit for each section that follows the data; no later one is used */
    TL_VEC(tl_perf_skip) skips;
    struct tl_perf_surveyor *survey; /* a block */
    tl_perf_rings rings;
    int64_t lost; /* what the records count */
} tl_perf_scan;

/* Reads the header and the events that it lists. */
bool tl_perf_read_header(tl_perf_scan *scan);

/* Read the sections after the data, which a finished file has and a pipe has not: perf's, and
 * simpleperf's. */
void tl_perf_read_features(tl_perf_scan *scan);
void tl_perf_read_later_features(tl_perf_scan *scan);

/* A feature but the formats of tracepoints, from a section or a pipe's record. False if it is
 * malformed. */
bool tl_perf_read_feature(tl_perf_scan *scan, uint64_t feature, tl_perf_cursor content);

/* An entry of the list of build ids, which is also the body of a record. */
void tl_perf_read_build_id(tl_perf_scan *scan, uint16_t misc, tl_perf_cursor body);

/* The build id of a mapped file: its record's own if it has one, else the listed one, if any. */
tl_build_id tl_perf_build_id(const tl_perf *perf, tl_string_id name, tl_build_id own);

/* Lists the segments, without their times, and takes in a pipe's events. */
bool tl_perf_frame(tl_perf_scan *scan);

/* Gives their times to the segments that have none yet, and counts their records. */
void tl_perf_survey_segments(tl_perf_scan *scan, tl_peeker *peeker);

/* Does so for the rest, and reports counts, loss and damage. */
bool tl_perf_survey(tl_perf_scan *scan);

void tl_perf_decode(void *reader, const tl_segment *segment, tl_batch *batch);

#endif
