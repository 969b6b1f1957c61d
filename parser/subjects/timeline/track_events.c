/* What track events mean: which track each is on, and what it does there. */
#include "parser/subjects/timeline/track_events.h"

#include "parser/import/threads.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/stack_ids.h"

#include <stdlib.h>

extern tl_subject tl_track_events_subject;

/* On a thread's track, an end closes only what a track event began. */
static const char tag[] = "track_event";

/* An event that waits for the others of its time. */
typedef struct {
    tl_track_event event; /* its destination is its `track` */
    size_t order, first_arg, end_arg;
} held_event;

/* Which slice a link belongs to, before all those of its time have ids. */
typedef struct {
    tl_slice_id slice;
    int32_t held;      /* if not -1, the held event's place in their first order */
    tl_track_id track; /* if not TL_NO_TRACK, a held event there that encloses it goes first */
} slice_ref;

typedef struct {
    tl_flow_link link;
    slice_ref to;
} held_link;

typedef struct {
    TL_VEC(tl_flow_link) links; /* that wait for its next slice */
    uint32_t held, held_begins; /* how many of the held events are its own */
} track_state;

typedef struct {
    bool holds;
    int64_t held_ts;
    TL_VEC(held_event) held;
    TL_VEC(tl_slice_id) held_ids; /* while they are released */
    tl_held_args held_args;
    TL_VEC(held_link) held_links;
    TL_VEC(track_state) tracks;
    slice_ref latest;
    int64_t latest_ts;

    /* The slices that began in a run before a loss, and each one's run: 0 once it is whole. */
    TL_VEC(tl_slice_id) before_loss;
    tl_map runs;

    tl_map process_names; /* by upid, the one that was given here */
} event_state;

static void destroy(void *block) {
    event_state *state = block;
    tl_unref(state->held.at);
    tl_unref(state->held_ids.at);
    tl_unref(state->held_args.at);
    tl_unref(state->held_links.at);
    TL_EACH (track, &state->tracks) tl_unref(track->links.at);
    tl_unref(state->tracks.at);
    tl_unref(state->before_loss.at);
    tl_map_free(&state->runs);
    tl_map_free(&state->process_names);
}

static event_state *state_of(const tl_import *im) { return tl_state(im, &tl_track_events_subject); }

/* Tracks */

tl_track_id tl_described_track(tl_import *im, const tl_track_description *track) {
    static const tl_track_def of_slices[] = {{"global_track_event", TL_GLOBAL},
                                             {"thread_track_event", TL_OF_THREAD},
                                             {"process_track_event", TL_OF_PROCESS}};
    static const tl_track_def of_counters[] = {{"global_counter_track_event", TL_GLOBAL},
                                               {"thread_counter_track_event", TL_OF_THREAD},
                                               {"process_counter_track_event", TL_OF_PROCESS}};
    const tl_track_def *defs = track->is_counter ? of_counters : of_slices;
    tl_track_key key = {&defs[TL_GLOBAL], tl_track_text(im, track->name), .extra = track->id};
    if (track->writer.tid) {
        key.def = &defs[TL_OF_THREAD];
        key.owner = tl_thread_claim(im, track->writer.tid, track->writer.pid);
    } else if (track->writer.pid) {
        key.def = &defs[TL_OF_PROCESS];
        key.owner = tl_process(im, track->writer.pid);
    }
    tl_track_id id = tl_track(im, key);
    tl_track_describe(im, id, tl_track_text(im, track->unit),
                      tl_track_text(im, track->description));
    return id;
}

/* The track of a process, or the global one, for events that belong to no thread. */
static tl_track_key shared_track(tl_import *im, int64_t pid, tl_string_id name) {
    static const tl_track_def of_all = {"legacy_async_global_slice", TL_GLOBAL};
    static const tl_track_def of_process = {"legacy_async_process_slice", TL_OF_PROCESS};
    if (!pid) return (tl_track_key){&of_all, name};
    return (tl_track_key){&of_process, name, tl_process(im, pid)};
}

tl_track_id tl_writer_track(tl_import *im, tl_writer writer) {
    if (writer.tid) return tl_thread_track(im, tl_thread_claim(im, writer.tid, writer.pid));
    if (!writer.pid)
        return tl_described_track(im, &(tl_track_description){.name = TL_STR("Default Track")});
    tl_track_key key = shared_track(im, writer.pid, TL_NO_STRING);
    key.extra = writer.inner_tid;
    return tl_track(im, key);
}

static tl_track_id track_of(tl_import *im, const tl_track_event *event) {
    tl_import_offer(im, &tl_slice_table); /* even an end alone shows that slices were recorded */
    if (event->destination == TL_ON_TRACK) return event->track;
    if (event->destination == TL_ON_THREAD) return tl_writer_track(im, event->writer);
    return tl_track(im, shared_track(im, event->writer.pid, TL_NO_STRING));
}

/* One of the further tracks of the same thread or process, for slices that do not nest on `track`.
 */
static tl_track_id overflow_track(tl_import *im, tl_track_id track, int number) {
    static const tl_track_def def = {"overlapping_slice", TL_GLOBAL};
    const tl_track_row *row = (const tl_track_row *)tl_import_array(im, &tl_track_table) + track;
    tl_track_key key = {&def, row->name, .extra = (int64_t)tl_map_key(track, number)};
    tl_scope scope = TL_GLOBAL;
    if (row->utid != TL_NIL32) {
        scope = TL_OF_THREAD;
        key.owner = row->utid;
    } else if (row->upid != TL_NIL32) {
        scope = TL_OF_PROCESS;
        key.owner = row->upid;
    }
    return tl_track_scoped(im, &key, scope);
}

/* Slices */

static tl_slice slice_of(const tl_track_event *event) {
    return (tl_slice){event->name, event->category, tag};
}

static tl_slice_id add_complete(tl_import *im, int64_t ts, const tl_track_event *event,
                                tl_track_id own) {
    enum { MOST_OVERFLOW_TRACKS = 256 }; /* on the last, a slice is cut and counted */
    tl_track_id track = own;
    for (int i = 0; i < MOST_OVERFLOW_TRACKS && !tl_slice_fits(im, track, ts, event->dur); i++)
        track = overflow_track(im, own, i);
    return tl_slice_complete(im, track, ts, event->dur, slice_of(event));
}

static tl_slice_id add_async(tl_import *im, int64_t ts, const tl_track_event *event) {
    tl_track_key lanes = shared_track(im, event->writer.pid, event->category);
    if (event->phase == TL_PHASE_END)
        return tl_async_end_named(im, lanes, event->async_id, ts, event->name);
    tl_slice_id begun = tl_async_begin(im, lanes, event->async_id, true, ts, slice_of(event));
    if (event->phase == TL_PHASE_BEGIN) return begun;
    return tl_async_end(im, lanes, event->async_id, ts);
}

static void watch_for_loss(tl_import *im, const tl_track_event *event, tl_slice_id slice) {
    event_state *state = state_of(im);
    int32_t run = event->run_before_loss;
    if ((size_t)slice >= tl_import_len(im, &tl_slice_table)) return;
    if (event->phase == TL_PHASE_BEGIN && TL_PUSH(im->ctx, &state->before_loss, slice))
        tl_map_put(im->ctx, &state->runs, slice, run);
    if (event->phase == TL_PHASE_END && tl_map_get(&state->runs, slice, 0) == run)
        tl_map_put(im->ctx, &state->runs, slice, 0);
}

/* Writers often put a complete event after those inside it, so that of two with one start the
 * parent may come second. They are therefore held until time moves on, and added longest first.
 * Links of flows wait too, since they need the slices' ids. */

static void release_held(tl_import *im);

static void start_holding(tl_import *im, event_state *state, int64_t ts) {
    state->holds = true;
    state->held_ts = ts;
    tl_slices_await(im, ts, release_held);
}

static tl_arg_owner hold(tl_import *im, int64_t ts, const tl_track_event *event,
                         tl_track_id track) {
    event_state *state = state_of(im);
    held_event held = {*event, state->held.len, state->held_args.len};
    held.event.track = track;
    if (event->phase != TL_PHASE_COMPLETE) held.event.dur = 0;
    start_holding(im, state, ts);
    if (!TL_EXTEND(im->ctx, &state->tracks, (size_t)track + 1) ||
        !TL_PUSH(im->ctx, &state->held, held))
        return (tl_arg_owner){TL_NO_SLICE};
    state->latest.held = (int32_t)held.order;
    track_state *own = &state->tracks.at[track];
    own->held++;
    if (event->phase == TL_PHASE_BEGIN) own->held_begins++;
    if (event->phase == TL_PHASE_END) own->held_begins--;
    return (tl_arg_owner){TL_NO_SLICE, &state->held_args};
}

static void hold_link(tl_import *im, int64_t ts, tl_flow_link link, slice_ref to) {
    start_holding(im, state_of(im), ts);
    TL_PUSH(im->ctx, &state_of(im)->held_links, (held_link){link, to});
}

/* Gives the links that waited on a track to the slice that has begun there. */
static inline void take_waiting_links(tl_import *im, int64_t ts, tl_track_id track,
                                      tl_slice_id slice) {
    if ((size_t)track >= state_of(im)->tracks.len) return;
    track_state *own = &state_of(im)->tracks.at[track];
    TL_EACH (link, &own->links) hold_link(im, ts, *link, (slice_ref){slice, -1, TL_NO_TRACK});
    own->links.len = 0;
}

/* For an event on a track of its own. */
static inline tl_slice_id add_now(tl_import *im, int64_t ts, const tl_track_event *event,
                                  tl_track_id track) {
    tl_import_offer(im, &tl_slice_table); /* even an end without a begin has made a track */
    if (event->phase == TL_PHASE_END) return tl_slice_end_named(im, track, ts, tag, event->name);
    tl_slice_id slice;
    if (event->phase == TL_PHASE_BEGIN)
        slice = tl_slice_begin(im, track, ts, slice_of(event));
    else if (event->phase == TL_PHASE_INSTANT)
        slice = tl_slice_instant(im, track, ts, slice_of(event));
    else
        slice = add_complete(im, ts, event, track);
    take_waiting_links(im, ts, track, slice);
    return slice;
}

/* Other events keep their order behind a held one. An end goes first, unless its begin is held. */
static inline bool must_wait(const event_state *state, tl_phase phase, tl_track_id track) {
    if (phase == TL_PHASE_COMPLETE) return track != TL_NO_TRACK;
    if (!state->holds || (size_t)track >= state->tracks.len) return false;
    const track_state *own = &state->tracks.at[track];
    return phase == TL_PHASE_END ? own->held_begins : own->held;
}

static int longest_first(const void *left, const void *right) {
    const held_event *a = left, *b = right;
    if (a->event.dur != b->event.dur) return a->event.dur > b->event.dur ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static void add_held_args(tl_import *im, const held_event *held, tl_slice_id slice) {
    for (size_t i = held->first_arg; i < held->end_arg && slice != TL_NO_SLICE; i++) {
        tl_entry_row *row = tl_import_row(im, &tl_slice_args_table);
        if (!row) return;
        *row = state_of(im)->held_args.at[i];
        row->owner = slice;
    }
}

/* Returns the least id that they got. */
static tl_slice_id release_events(tl_import *im, event_state *state) {
    size_t count = state->held.len;
    tl_slice_id first = INT32_MAX;
    if (!TL_EXTEND(im->ctx, &state->held_ids, count)) return first;
    for (size_t i = 0; i < count; i++)
        state->held.at[i].end_arg =
            i + 1 < count ? state->held.at[i + 1].first_arg : state->held_args.len;
    if (count > 1) qsort(state->held.at, count, sizeof *state->held.at, longest_first);
    TL_EACH (held, &state->held) {
        tl_slice_id slice = add_now(im, state->held_ts, &held->event, held->event.track);
        if (held->event.run_before_loss) watch_for_loss(im, &held->event, slice);
        if (held->event.has_stack)
            tl_stack_id_set(im, &tl_slice_stack_table, slice, held->event.stack_id);
        if (slice != TL_NO_SLICE && held->event.phase != TL_PHASE_END) first = TL_MIN(first, slice);
        state->held_ids.at[held->order] = slice;
        add_held_args(im, held, slice);
        state->tracks.at[held->event.track].held = 0;
        state->tracks.at[held->event.track].held_begins = 0;
    }
    return first;
}

static void release_held(tl_import *im) {
    event_state *state = state_of(im);
    tl_slice_id first_released = release_events(im, state);
    TL_EACH (held, &state->held_links) {
        if (!tl_ctx_ok(im->ctx)) break;
        tl_slice_id slice = held->to.held < 0 ? held->to.slice : state->held_ids.at[held->to.held];
        tl_slice_id around = tl_slice_around(im, held->to.track, state->held_ts);
        if (slice == TL_NO_SLICE || around >= first_released) slice = around;
        tl_flow_add_link(im, &held->link, slice);
    }
    state->held.len = 0;
    state->held_args.len = 0;
    state->held_links.len = 0;
    state->holds = false;
    tl_slices_await(im, 0, NULL);
}

static inline void move_on(tl_import *im, const event_state *state, int64_t ts) {
    if (TL_UNLIKELY(state->holds) && ts != state->held_ts) release_held(im);
}

tl_arg_owner tl_track_event_add(tl_import *im, int64_t ts, const tl_track_event *event) {
    event_state *state = state_of(im);
    move_on(im, state, ts);
    state->latest = (slice_ref){TL_NO_SLICE, -1, TL_NO_TRACK};
    state->latest_ts = ts;

    tl_slice_id slice;
    if (event->destination == TL_ON_LANES) {
        slice = add_async(im, ts, event);
    } else {
        tl_track_id track = track_of(im, event);
        if (must_wait(state, event->phase, track)) return hold(im, ts, event, track);
        slice = add_now(im, ts, event, track);
    }
    if (event->run_before_loss) watch_for_loss(im, event, slice);
    if (event->has_stack) tl_stack_id_set(im, &tl_slice_stack_table, slice, event->stack_id);
    state->latest.slice = slice;
    return (tl_arg_owner){slice};
}

bool tl_track_event_begin(tl_import *im, int64_t ts, tl_track_id track, tl_string_id name,
                          tl_string_id category) {
    if (state_of(im)->holds) return false;
    tl_slice_id slice = tl_slice_begin(im, track, ts, (tl_slice){name, category, tag});
    take_waiting_links(im, ts, track, slice);
    return true;
}

bool tl_track_event_end(tl_import *im, int64_t ts, tl_track_id track) {
    if (state_of(im)->holds) return false;
    tl_import_offer(im, &tl_slice_table);
    tl_slice_end(im, track, ts, tag);
    return true;
}

/* Flows */

void tl_track_event_link(tl_import *im, tl_flow_link link) {
    hold_link(im, state_of(im)->latest_ts, link, state_of(im)->latest);
}

void tl_track_flow_event(tl_import *im, int64_t ts, const tl_track_event *event, tl_flow_link link,
                         bool binds_to_next) {
    event_state *state = state_of(im);
    move_on(im, state, ts);
    tl_track_id track = track_of(im, event);
    if (!binds_to_next || track == TL_NO_TRACK)
        hold_link(im, ts, link, (slice_ref){tl_slice_around(im, track, ts), -1, track});
    else if (TL_EXTEND(im->ctx, &state->tracks, (size_t)track + 1))
        TL_PUSH(im->ctx, &state->tracks.at[track].links, link);
}

/* Counters */

void tl_track_counter_add(tl_import *im, tl_track_id track, int64_t ts, double value) {
    int64_t start_ts = im->start_ts, end_ts = im->end_ts;
    tl_counter_add(im, track, ts, value);
    im->start_ts = start_ts;
    im->end_ts = end_ts;
}

/* Names */

void tl_writer_name_thread(tl_import *im, tl_writer writer, tl_str name) {
    if (!writer.tid) return;
    tl_thread_name(im, tl_thread_claim(im, writer.tid, writer.pid), TL_NAME_HINT, name);
}

void tl_writer_name_process(tl_import *im, tl_writer writer, tl_str name) {
    tl_upid upid = tl_process(im, writer.pid);
    if (!name.len) return;
    tl_map *given = &state_of(im)->process_names;
    tl_process_row *row = tl_process_row_of(im, upid);
    if (row->name && row->name != tl_map_get(given, upid, TL_NO_STRING)) return;
    row->name = tl_import_text(im, name);
    tl_map_put(im->ctx, given, upid, row->name);
}

static void finish(tl_import *im, void *block) {
    event_state *state = block;
    release_held(im);
    TL_EACH (slice, &state->before_loss)
        if (tl_map_get(&state->runs, *slice, 0)) tl_slice_flag_lossy(im, *slice);
}

/* It finishes before tracks and slices, to which it still adds. */
tl_subject tl_track_events_subject = {
    .name = "track_events",
    .state_size = sizeof(event_state),
    .finish = finish,
    .destroy = destroy,
};
