/* The kprobes that a Perfetto config sets, each of which is a call on its thread's track. */
#include "parser/subjects/timeline/slices.h"

/* Its interned name is a call's tag, so that a return ends no other slice. */
static void on_kprobe(tl_import *im, const tl_event *ev) {
    enum { FUNCTION, TYPE };
    enum { ENTRY = 1, RETURN, INSTANT };
    tl_string_id name = tl_import_text(im, tl_event_str(ev, FUNCTION));
    if (!name) return;
    tl_slice call = {name, .tag = tl_pool_get(im->recording->pool, name).at, .kind = "kprobe"};
    tl_track_id track = tl_thread_track(im, im->emitter);
    switch (tl_event_int(ev, TYPE)) {
    case ENTRY: tl_slice_begin(im, track, ev->ts, call); break;
    case RETURN: tl_slice_end(im, track, ev->ts, call.tag); break;
    case INSTANT: tl_slice_instant(im, track, ev->ts, call); break;
    default: break;
    }
}

static const tl_event_def events[] = {
    {"kprobe_event", on_kprobe, {"name", "type"}, "slice", TL_FOR_TRACKS("si")},
    {0},
};

tl_subject tl_kprobes_subject = {
    .name = "kprobes",
    .events = events,
};
