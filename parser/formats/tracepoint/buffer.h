/* What the kernel's ring buffers lost, as a scan learns it: one CPU's buffer tells of a loss
 * between two of its events. */
#ifndef TL_FORMATS_TRACEPOINT_BUFFER_H
#define TL_FORMATS_TRACEPOINT_BUFFER_H

#include "parser/import/loss.h"

typedef struct {
    int cpu;
    int64_t first_ts, last_ts; /* TL_NIL until it has an event */
    bool overran;              /* it has told of a loss */
    bool in_gap;               /* which its next event will end */
    int64_t missed;            /* in that gap, or TL_NIL */
} tl_cpu_buffer;

static inline tl_cpu_buffer tl_buffer_of(int cpu) { return (tl_cpu_buffer){cpu, TL_NIL, TL_NIL}; }

/* Adds two counts that a file gave, which may be absurd. A `b` of TL_NIL adds nothing. */
static inline int64_t tl_count_sum(int64_t a, int64_t b) {
    if (b == TL_NIL) return a;
    return TL_MIN(TL_MIN(a, TL_MAX_TS) + TL_MIN(b, TL_MAX_TS), TL_MAX_TS);
}

/* `count` events, or TL_NIL, are missing at this point. */
void tl_buffer_miss(tl_cpu_buffer *buffer, int64_t count);

/* Makes the row of the open gap, if there is one. TL_MAX_TS stands for the trace's end. */
void tl_buffer_end_gap(tl_import *im, tl_cpu_buffer *buffer, int64_t ts);

static inline void tl_buffer_event(tl_import *im, tl_cpu_buffer *buffer, int64_t ts) {
    if (TL_UNLIKELY(buffer->in_gap)) tl_buffer_end_gap(im, buffer, ts);
    if (TL_UNLIKELY(buffer->first_ts == TL_NIL)) buffer->first_ts = ts;
    buffer->last_ts = ts;
}

/* The marks among the events and the kernel's counters tell of the same losses, and either may
 * miss some, so `lost_events` in the metadata is the larger. */
typedef struct {
    int64_t read, lost_by_marks, lost_by_counters;
} tl_buffer_totals;

void tl_buffer_report(tl_import *im, tl_buffer_totals totals);

/* Warns that times are not nanoseconds. */
void tl_buffer_note_ticks(tl_import *im);

#endif
