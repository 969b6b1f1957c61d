/* The recorded events: their attributes, ids and names. */
#ifndef TL_FORMATS_PERF_EVENTS_H
#define TL_FORMATS_PERF_EVENTS_H

#include "parser/formats/perf/abi.h"
#include "parser/formats/perf/perf.h"

enum { TL_PERF_FIRST_ATTR_SIZE = 64 }; /* later releases have only added to it */

/* Adds the event that a perf_event_attr describes, as the owner of a list of ids. */
bool tl_perf_add_event(tl_ctx *ctx, tl_perf *perf, tl_perf_cursor attr, tl_perf_cursor ids);

/* The event that owns an id: the first if the id is 0 or there is no other. NULL if none does. */
static inline tl_perf_event *tl_perf_event_of(const tl_perf *perf, uint64_t id) {
    if (!perf->events.len) return NULL;
    int32_t index = perf->events.len == 1 || !id ? 0 : tl_map_get(&perf->event_of_id, id, -1);
    return index < 0 ? NULL : &perf->events.at[index];
}

static inline bool tl_perf_is_bpf_output(const tl_perf_event *event) {
    return event->type == TL_PERF_TYPE_SOFTWARE && event->config == TL_PERF_COUNT_SW_BPF_OUTPUT;
}

/* Names the events that the file did not, binds tracepoints to their formats, and fills the table
 * `perf_events`. */
void tl_perf_finish_events(tl_import *im, tl_perf *perf);

/* What a loss of the event's samples affects, or of any event's for NULL: `sample`, or 0 for every
 * table if they are tracepoints. */
tl_table_set tl_perf_fed_tables(const tl_perf *perf, const tl_perf_event *event);

#endif
