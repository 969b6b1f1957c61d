/* Track events: the slices, counters and names that programs write about themselves, in whatever
 * format. A reader calls these from its records, so in time order, and in every pass, since they
 * make threads and processes. The reader also extends the bounds, with tl_import_reach_aside. */
#ifndef TL_SUBJECTS_TIMELINE_TRACK_EVENTS_H
#define TL_SUBJECTS_TIMELINE_TRACK_EVENTS_H

#include "parser/import/writer.h"
#include "parser/subjects/timeline/args.h"
#include "parser/subjects/timeline/flows.h"

typedef enum {
    TL_PHASE_BEGIN,
    TL_PHASE_END, /* of the innermost slice that a track event began there, by name if it can be */
    TL_PHASE_INSTANT,
    /* It has a `dur`, and is not asynchronous. Of those that start at one time the longest is the
     * outermost, in whatever order they come. One that would outlast the complete slice around it
     * goes to a track of its own. */
    TL_PHASE_COMPLETE,
} tl_phase;

/* Where an event goes. A writer that is not known stands for the whole trace. */
typedef enum {
    TL_ON_TRACK,   /* `track`, which costs no lookup */
    TL_ON_THREAD,  /* of `writer`, or its process if it has no thread */
    TL_ON_PROCESS, /* of `writer` */
    TL_ON_LANES,   /* of `writer`'s process, where those of one category and `async_id` nest */
} tl_destination;

typedef struct {
    tl_phase phase;
    tl_destination destination;
    tl_track_id track;
    tl_writer writer;
    tl_string_id name, category; /* an end needs only the category of its lanes */
    int64_t async_id;
    int64_t dur; /* not negative, and it does not lead past TL_MAX_TS */

    /* 0, or a number for the run of events that this one is in, if the events after that run were
     * lost. A slice that begins in such a run is lossy unless the same run ends it. */
    int32_t run_before_loss;

    bool has_stack;
    int32_t stack_id;
} tl_track_event;

/* Returns what takes the event's args, until the next event is added. */
tl_arg_owner tl_track_event_add(tl_import *im, int64_t ts, const tl_track_event *event);

/* Quicker ways to add a begin or an end that is TL_ON_TRACK, and has no more than is given here,
 * nor links or args. False if it must go through tl_track_event_add after all. */
bool tl_track_event_begin(tl_import *im, int64_t ts, tl_track_id track, tl_string_id name,
                          tl_string_id category);
bool tl_track_event_end(tl_import *im, int64_t ts, tl_track_id track);

/* Puts the slice of the event that was added last into a flow. */
void tl_track_event_link(tl_import *im, tl_flow_link link);

/* The same for an event that makes no slice of its own, and is not on lanes. It stands for the
 * slice around it or, if `binds_to_next`, for the next to begin on its track. */
void tl_track_flow_event(tl_import *im, int64_t ts, const tl_track_event *event, tl_flow_link link,
                         bool binds_to_next);

/* A track that a program describes. It is the same track whenever all but the last two agree. */
typedef struct {
    tl_writer writer; /* its thread or process, if it has one */
    int64_t id;
    bool is_counter;
    tl_str name, unit, description; /* any may be absent */
} tl_track_description;

/* The track for TL_ON_TRACK or a counter. A reader keeps the id, to save the lookup. */
tl_track_id tl_described_track(tl_import *im, const tl_track_description *track);

/* Adds a reading without moving the bounds. */
void tl_track_counter_add(tl_import *im, tl_track_id track, int64_t ts, double value);

/* The track that TL_ON_THREAD stands for. A thread's is the one that its atrace markers are on. */
tl_track_id tl_writer_track(tl_import *im, tl_writer writer);

/* The names that the kernel and the process list give stand. These fill in, and replace what they
 * said before. Each makes its thread or process, even without a name. */
void tl_writer_name_thread(tl_import *im, tl_writer writer, tl_str name);
void tl_writer_name_process(tl_import *im, tl_writer writer, tl_str name);

#endif
