/* The parts of a text that was put together from several, each with its own header, and what their
 * headers count. Parts that share a CPU are recordings of their own; those that do not are the
 * `trace` files of single CPUs, each of which repeats the counts of all. */
#ifndef TL_FORMATS_TEXT_PARTS_H
#define TL_FORMATS_TEXT_PARTS_H

#include "parser/formats/tracepoint/buffer.h"

/* Of the header's "entries-in-buffer/entries-written". */
typedef struct {
    int64_t kept, written;
} tl_entry_counts;

typedef struct {
    int64_t first_ts, last_ts;
    bool shares_cpu; /* with an earlier part */
} tl_text_span;

/* A zeroed one is empty. Free with tl_unref(spans.at). */
typedef struct {
    int64_t promised, overwritten; /* by the parts that have ended */
    TL_VEC(tl_text_span) spans;    /* of those that have events */
    tl_entry_counts previous;

    /* The part under way. */
    tl_entry_counts counts;
    tl_text_span span;
    int cpu_count;
    struct {
        int cpu;
        int64_t first_ts;
    } cpus[TL_MAX_CPUS];

    size_t part_of_cpu[TL_MAX_CPUS]; /* the latest that had its events, counting from 1 */
} tl_text_parts;

void tl_text_parts_event(tl_text_parts *parts, int cpu, int64_t ts);

/* Ends the part under way, if it has events, and tells the import what it had overwritten. */
void tl_text_parts_next(tl_import *im, tl_text_parts *parts);

/* Ends the last part, and makes a gap of the time between recordings. */
void tl_text_parts_finish(tl_import *im, tl_text_parts *parts);

#endif
