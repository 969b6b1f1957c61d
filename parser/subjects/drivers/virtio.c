/* What a virtual machine asks of its host's GPU and video codecs. */
#include "parser/import/memo.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/event_slices.h"

#include <inttypes.h>

/* The word at `index` of a list between spaces, or an empty one. */
static tl_str word_at(const char *list, uint64_t index) {
    tl_str rest = tl_str_of(list);
    for (; index && rest.len; index--) tl_str_cut(&rest, ' ');
    return rest.len ? tl_str_cut(&rest, ' ') : TL_STR("");
}

/* The specification numbers the commands from 0x100 for 2D, 0x200 for 3D and 0x300 for cursors. */
static tl_str gpu_command(uint64_t type) {
    static const char *const groups[] = {
        "",
        ("GET_DISPLAY_INFO RESOURCE_CREATE_2D RESOURCE_UNREF SET_SCANOUT RESOURCE_FLUSH "
         "TRANSFER_TO_HOST_2D RESOURCE_ATTACH_BACKING RESOURCE_DETACH_BACKING GET_CAPSET_INFO "
         "GET_CAPSET GET_EDID RESOURCE_ASSIGN_UUID RESOURCE_CREATE_BLOB SET_SCANOUT_BLOB"),
        ("CTX_CREATE CTX_DESTROY CTX_ATTACH_RESOURCE CTX_DETACH_RESOURCE RESOURCE_CREATE_3D "
         "TRANSFER_TO_HOST_3D TRANSFER_FROM_HOST_3D SUBMIT_3D RESOURCE_MAP_BLOB "
         "RESOURCE_UNMAP_BLOB"),
        "UPDATE_CURSOR MOVE_CURSOR",
    };
    return word_at(type >> 8 < TL_COUNT(groups) ? groups[type >> 8] : "", type & 0xFF);
}

enum { QUEUE, SEQUENCE, FREE, COMMAND, FENCE };

static tl_memo_kind sent_ts; /* by queue and sequence number */

static bool is_cursor(const tl_event *ev) {
    return tl_str_equal(tl_event_str(ev, QUEUE), TL_STR("cursor"));
}

static tl_track_key gpu_key(tl_import *im, const tl_event *ev, const tl_track_def *def,
                            const char *what) {
    const char *queue = is_cursor(ev) ? "Cursor" : "Control";
    return (tl_track_key){def, tl_track_format(im, "Virtgpu %s %s", queue, what)};
}

/* Adds the count of the queue's free places, and returns the lanes of its commands. */
static tl_track_key note_gpu_queue(tl_import *im, const tl_event *ev) {
    static const tl_track_def free_def = {"virtgpu_num_free", TL_GLOBAL, "count"};
    static const tl_track_def queue_def = {"virtgpu_queue_event", TL_GLOBAL};
    tl_counter_add(im, tl_track(im, gpu_key(im, ev, &free_def, "Free")), ev->ts,
                   (double)tl_event_int(ev, FREE));
    return gpu_key(im, ev, &queue_def, "Queue");
}

/* The answer to a command with a fence waits for the GPU, so it is no measure of latency. */
static void on_gpu_command(tl_import *im, const tl_event *ev) {
    int64_t sequence = tl_event_int(ev, SEQUENCE);
    tl_slice slice = {tl_slice_text(im, gpu_command(tl_event_int(ev, COMMAND))), .kind = "gpu"};
    tl_async_begin(im, note_gpu_queue(im, ev), sequence, true, ev->ts, slice);
    if (!tl_event_int(ev, FENCE))
        tl_memo_swap(im, (tl_memo_key){&sent_ts, is_cursor(ev), sequence}, ev->ts);
}

static void on_gpu_response(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"virtgpu_latency", TL_GLOBAL, "ns"};
    int64_t sequence = tl_event_int(ev, SEQUENCE);
    tl_async_end(im, note_gpu_queue(im, ev), sequence, ev->ts);
    int64_t sent = tl_memo_swap(im, (tl_memo_key){&sent_ts, is_cursor(ev), sequence}, TL_NIL);
    if (sent != TL_NIL)
        tl_counter_add(im, tl_track(im, gpu_key(im, ev, &def, "Latency")), ev->ts,
                       (double)(ev->ts - sent));
}

enum { STREAM, TYPE, RESOURCE };
enum { FIRST_VIDEO_TYPE = 0x100 }; /* of commands, and of queues */

static tl_str video_word(const char *list, const tl_event *ev) {
    tl_str word = word_at(list, (uint64_t)tl_event_int(ev, TYPE) - FIRST_VIDEO_TYPE);
    return word.len ? word : TL_STR("Unknown");
}

static tl_track_key video_key(tl_import *im, const tl_event *ev, const tl_track_def *def,
                              tl_str what) {
    return (tl_track_key){def, tl_track_format(im, "virtio_video stream #%" PRId64 " %.*s",
                                               tl_event_int(ev, STREAM), TL_STR_ARGS(what))};
}

static tl_track_key resource_lanes(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"virtio_video_queue_event", TL_GLOBAL};
    return video_key(im, ev, &def, video_word("INPUT OUTPUT", ev));
}

static void on_resource_queue(tl_import *im, const tl_event *ev) {
    int64_t resource = tl_event_int(ev, RESOURCE);
    tl_slice slice = {tl_slice_format(im, "Resource #%" PRId64, resource), .kind = "video"};
    tl_async_begin(im, resource_lanes(im, ev), resource, true, ev->ts, slice);
}

static void on_resource_done(tl_import *im, const tl_event *ev) {
    tl_slice_id id = tl_async_end(im, resource_lanes(im, ev), tl_event_int(ev, RESOURCE), ev->ts);
    tl_slice_field_args(im, id, ev, 0, "");
}

/* The event has no length. trace_processor gives it this one, so that it shows on a timeline. */
static void add_video_command(tl_import *im, const tl_event *ev, tl_str direction) {
    enum { NOMINAL_DUR = 100000 };
    static const tl_track_def def = {"virtio_video_command", TL_GLOBAL};
    tl_str name = video_word("QUERY_CAPABILITY STREAM_CREATE STREAM_DESTROY STREAM_DRAIN "
                             "RESOURCE_CREATE RESOURCE_QUEUE RESOURCE_DESTROY_ALL QUEUE_CLEAR "
                             "GET_PARAMS SET_PARAMS QUERY_CONTROL GET_CONTROL SET_CONTROL "
                             "GET_PARAMS_EXT SET_PARAMS_EXT",
                             ev);
    tl_async_complete(im, video_key(im, ev, &def, direction), ev->ts, NOMINAL_DUR,
                      (tl_slice){tl_slice_text(im, name), .kind = "video"});
}

static void on_video_command(tl_import *im, const tl_event *ev) {
    add_video_command(im, ev, TL_STR("Requests"));
}

static void on_video_response(tl_import *im, const tl_event *ev) {
    add_video_command(im, ev, TL_STR("Responses"));
}

#define GPU_COMMAND                                                                                \
    {"name", "seqno", "num_free", "type", "fence_id"}, "slice counter", TL_FOR_TRACKS("siii")
#define VIDEO_COMMAND {"stream_id", "type"}, "slice", TL_FOR_TRACKS("ii")
#define VIDEO_RESOURCE                                                                             \
    {"stream_id",  "queue_type", "resource_id", "data_size0",                                      \
     "data_size1", "data_size2", "data_size3",  "timestamp"},                                      \
        "slice", TL_FOR_TRACKS("iii")

static const tl_event_def events[] = {
    {"virtio_gpu_cmd_queue", on_gpu_command, GPU_COMMAND},
    {"virtio_gpu_cmd_response", on_gpu_response, GPU_COMMAND},
    {"virtio_video_cmd", on_video_command, VIDEO_COMMAND},
    {"virtio_video_cmd_done", on_video_response, VIDEO_COMMAND},
    {"virtio_video_resource_queue", on_resource_queue, VIDEO_RESOURCE},
    {"virtio_video_resource_queue_done", on_resource_done, VIDEO_RESOURCE},
    {0},
};

tl_subject tl_virtio_subject = {
    .name = "virtio",
    .events = events,
};
