/* The rows of `ftrace_event`, and the table of one kind of event with a column for each field. */
#ifndef TL_IMPORT_EVENT_TABLE_H
#define TL_IMPORT_EVENT_TABLE_H

#include "parser/import/collector.h"
#include "parser/import/import.h"

extern tl_table_def tl_ftrace_event_table;

void tl_event_store(tl_import *im, const tl_event *ev, tl_utid emitter);

/* Gives an event its rows, if this pass builds them. */
static inline void tl_event_keep(tl_import *im, const tl_event *ev, tl_utid emitter) {
    if (TL_UNLIKELY(ev->type->wanted || tl_import_wants(im, &tl_ftrace_event_table)))
        tl_event_store(im, ev, emitter);
}

/* After the pass: the events of one of the names that it wanted, by that name's id. */
tl_collector *tl_collected_events(tl_import *im, tl_string_id wanted);

#endif
