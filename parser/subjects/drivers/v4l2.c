/* Video4Linux: the buffers that programs queue and take back. */
#include "parser/import/memo.h"
#include "parser/subjects/timeline/event_slices.h"
#include "parser/subjects/timeline/flows.h"

#include <inttypes.h>

enum { MINOR, SEQUENCE, TYPE, INDEX };

static tl_slice_id add_buffer(tl_import *im, const tl_event *ev, const char *step) {
    tl_slice slice = {
        tl_slice_format(im, "%s minor=%" PRId64 " seq=%" PRId64 " type=%" PRId64 " index=%" PRId64,
                        step, tl_event_int(ev, MINOR), tl_event_int(ev, SEQUENCE),
                        tl_event_int(ev, TYPE), tl_event_int(ev, INDEX)),
        tl_slice_text(im, TL_STR("Video 4 Linux 2")), .kind = "video"};
    tl_slice_id id = tl_slice_instant(im, tl_thread_track(im, im->emitter), ev->ts, slice);
    tl_slice_field_args(im, id, ev, 0, "");
    return id;
}

/* The slice that queued a buffer. The driver sets its sequence number only later. */
static tl_memo_key queued(const tl_event *ev) {
    static tl_memo_kind slices;
    return (tl_memo_key){&slices, tl_event_int(ev, MINOR), tl_event_int(ev, TYPE),
                         tl_event_int(ev, INDEX)};
}

static void on_queue(tl_import *im, const tl_event *ev) {
    tl_memo_swap(im, queued(ev), add_buffer(im, ev, "VIDIOC_QBUF"));
}

static void on_dequeue(tl_import *im, const tl_event *ev) {
    tl_slice_id slice = add_buffer(im, ev, "VIDIOC_DQBUF");
    int64_t from = tl_memo_swap(im, queued(ev), TL_NIL);
    if (from != TL_NIL) tl_flow_add(im, (tl_slice_id)from, slice);
}

static void on_videobuf(tl_import *im, const tl_event *ev) { add_buffer(im, ev, ev->type->name); }

#define BUFFER                                                                                     \
    { "minor", "sequence", "type", "index", "bytesused", "flags", "field", "timestamp" }

static const tl_event_def events[] = {
    {"v4l2_qbuf", on_queue, BUFFER, "slice", TL_FOR_TRACKS("iiii")},
    {"v4l2_dqbuf", on_dequeue, BUFFER, "slice flow", TL_FOR_TRACKS("iiii")},
    {"vb2_v4l2_*", on_videobuf, BUFFER, "slice", TL_FOR_TRACKS("ii")},
    {0},
};

tl_subject tl_v4l2_subject = {
    .name = "v4l2",
    .events = events,
};
