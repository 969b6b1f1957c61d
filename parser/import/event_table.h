/* The rows of `ftrace_event`, and the table of one kind of event with a column for each field. */
#ifndef TL_IMPORT_EVENT_TABLE_H
#define TL_IMPORT_EVENT_TABLE_H

#include "parser/import/collector.h"
#include "parser/import/import.h"

extern tl_table_def tl_ftrace_event_table;

void tl_event_store(tl_import *im, const tl_event *ev, tl_utid emitter);

/* Gives an event its rows, if this pass builds them. */
static inline void tl_event_keep(tl_import *im, const tl_event *ev, tl_utid emitter) {
    if (TL_UNLIKELY(ev->type->wanted || im->stores_events)) tl_event_store(im, ev, emitter);
}

/* A row of `ftrace_event`. */
typedef struct {
    int64_t row, ts;
    tl_utid utid;
    tl_string_id name; /* none if there is no such row */
} tl_kept_event;

/* Before the first event: has this pass number the events, and remember each CPU's latest that is
 * not a stack. */
void tl_event_track_latest(tl_import *im);
tl_kept_event tl_event_latest(const tl_import *im, int cpu);

/* After the pass: the events of one of the names that it wanted, by that name's id. */
tl_collector *tl_collected_events(tl_import *im, tl_string_id wanted);

#endif
