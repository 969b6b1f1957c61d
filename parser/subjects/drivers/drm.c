/* The kernel's graphics: vertical blanks, the jobs of DRM's scheduler, and DMA fences. */
#include "parser/import/memo.h"
#include "parser/subjects/timeline/event_slices.h"
#include "parser/subjects/timeline/flows.h"

#include <inttypes.h>

static void add_vblank(tl_import *im, const tl_event *ev, tl_str step) {
    enum { CRTC, SEQUENCE };
    static const tl_track_def def = {"drm_vblank", TL_GLOBAL};
    tl_track_key key = {&def, tl_track_format(im, "vblank-%" PRId64, tl_event_int(ev, CRTC))};
    tl_slice slice = {tl_slice_text(im, step), .kind = "gpu"};
    tl_slice_arg(im, tl_slice_instant(im, tl_track(im, key), ev->ts, slice), "vblank seqno",
                 tl_event_int(ev, SEQUENCE));
}

static void on_vblank(tl_import *im, const tl_event *ev) { add_vblank(im, ev, TL_STR("signal")); }

static void on_vblank_delivered(tl_import *im, const tl_event *ev) {
    add_vblank(im, ev, TL_STR("deliver"));
}

/* A ring does its jobs one at a time, and a timeline signals its fences in turn. So each has a
 * line of those that wait, and its track has a slice for the one at the front. */
typedef struct {
    int64_t context; /* TL_NIL for a job that has only an id */
    int64_t number;
} ticket;

static tl_memo_kind joined, served;    /* how many, by track */
static tl_memo_kind contexts, numbers; /* by track and place in its line */

static int64_t line_length(tl_import *im, tl_track_id track) {
    return tl_memo_add(im, (tl_memo_key){&joined, track}, 0) -
           tl_memo_add(im, (tl_memo_key){&served, track}, 0);
}

static ticket front_of(tl_import *im, tl_track_id track) {
    int64_t place = tl_memo_add(im, (tl_memo_key){&served, track}, 0);
    return (ticket){tl_memo_get(im, (tl_memo_key){&contexts, track, place}),
                    tl_memo_get(im, (tl_memo_key){&numbers, track, place})};
}

static void add_ticket_args(tl_import *im, tl_slice_id slice, ticket own) {
    if (own.context != TL_NIL) tl_slice_arg(im, slice, "fence context", own.context);
    tl_slice_arg(im, slice, own.context == TL_NIL ? "gpu sched job" : "fence seqno", own.number);
}

/* The slice on the thread that queued a job. */
static tl_memo_key queuer_of(tl_track_id ring, ticket job) {
    static tl_memo_kind slices;
    return (tl_memo_key){&slices, ring, job.context, job.number};
}

static void serve_front(tl_import *im, tl_track_id track, int64_t ts, tl_str name) {
    ticket front = front_of(im, track);
    tl_slice_id slice =
        tl_slice_begin(im, track, ts, (tl_slice){tl_slice_text(im, name), .kind = "gpu"});
    add_ticket_args(im, slice, front);
    int64_t queuer = tl_memo_swap(im, queuer_of(track, front), TL_NIL);
    if (queuer != TL_NIL) tl_flow_add(im, (tl_slice_id)queuer, slice);
}

static void join_line(tl_import *im, tl_track_id track, int64_t ts, tl_str name, ticket own) {
    int64_t place = tl_memo_add(im, (tl_memo_key){&joined, track}, 1) - 1;
    tl_memo_swap(im, (tl_memo_key){&contexts, track, place}, own.context);
    tl_memo_swap(im, (tl_memo_key){&numbers, track, place}, own.number);
    if (line_length(im, track) == 1) serve_front(im, track, ts, name);
}

static void leave_line(tl_import *im, tl_track_id track, int64_t ts, tl_str name) {
    if (line_length(im, track) <= 0) return;
    tl_memo_add(im, (tl_memo_key){&served, track}, 1);
    tl_slice_end(im, track, ts, NULL);
    if (line_length(im, track) > 0) serve_front(im, track, ts, name);
}

/* Since Linux 6.17 a job is known by its fence's context and number. Before, it had an id on its
 * ring, and its end gave only the address of its fence. */
enum { CONTEXT, NUMBER, RING };
enum { FENCE = CONTEXT, ID = NUMBER };

static tl_memo_kind job_rings; /* the tracks of the jobs that run, by what their ends give */

static tl_track_id ring_track(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"drm_sched_ring", TL_GLOBAL};
    tl_string_id name = tl_track_format(im, "sched-%.*s", TL_STR_ARGS(tl_event_str(ev, RING)));
    return tl_track(im, (tl_track_key){&def, name});
}

static ticket ticket_of(const tl_event *ev) {
    return (ticket){tl_event_int(ev, CONTEXT), tl_event_int(ev, NUMBER)};
}

static ticket old_ticket_of(const tl_event *ev) { return (ticket){TL_NIL, tl_event_int(ev, ID)}; }

static ticket address_of(const tl_event *ev) { return (ticket){TL_NIL, tl_event_int(ev, FENCE)}; }

static void queue_job(tl_import *im, const tl_event *ev, ticket job) {
    tl_slice slice = {tl_slice_text(im, TL_STR("drm_sched_job_queue")), .kind = "gpu"};
    tl_slice_id id = tl_slice_instant(im, tl_thread_track(im, im->emitter), ev->ts, slice);
    tl_slice_arg_text(im, id, "gpu sched ring", tl_event_str(ev, RING));
    add_ticket_args(im, id, job);
    tl_memo_swap(im, queuer_of(ring_track(im, ev), job), id);
}

static void run_job(tl_import *im, const tl_event *ev, ticket job, ticket at_end) {
    tl_track_id ring = ring_track(im, ev);
    tl_memo_swap(im, (tl_memo_key){&job_rings, at_end.context, at_end.number}, ring);
    join_line(im, ring, ev->ts, TL_STR("job"), job);
}

static void end_job(tl_import *im, const tl_event *ev, ticket job) {
    int64_t ring = tl_memo_swap(im, (tl_memo_key){&job_rings, job.context, job.number}, TL_NIL);
    if (ring != TL_NIL) leave_line(im, (tl_track_id)ring, ev->ts, TL_STR("job"));
}

static void on_job_queue(tl_import *im, const tl_event *ev) { queue_job(im, ev, ticket_of(ev)); }

static void on_job_run(tl_import *im, const tl_event *ev) {
    run_job(im, ev, ticket_of(ev), ticket_of(ev));
}

static void on_job_done(tl_import *im, const tl_event *ev) { end_job(im, ev, ticket_of(ev)); }

static void on_old_job_queue(tl_import *im, const tl_event *ev) {
    queue_job(im, ev, old_ticket_of(ev));
}

static void on_old_job_run(tl_import *im, const tl_event *ev) {
    run_job(im, ev, old_ticket_of(ev), address_of(ev));
}

static void on_old_job_done(tl_import *im, const tl_event *ev) { end_job(im, ev, address_of(ev)); }

enum { TIMELINE = RING };

static tl_memo_kind emits; /* by track: its driver reports when a fence reaches the hardware */

/* A context keeps its first name. The fences of "unbound" only stand for groups of others. */
static tl_track_id timeline_track(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"drm_fence", TL_GLOBAL};
    static tl_memo_kind tracks; /* by context */
    tl_str timeline = tl_event_str(ev, TIMELINE);
    if (tl_str_equal(timeline, TL_STR("unbound"))) return TL_NO_TRACK;
    tl_memo_key key = {&tracks, tl_event_int(ev, CONTEXT)};
    int64_t known = tl_memo_get(im, key);
    if (known != TL_NIL) return (tl_track_id)known;
    tl_string_id name =
        tl_track_format(im, "fence-%.*s-%" PRId64, TL_STR_ARGS(timeline), key.first);
    tl_track_id track = tl_track(im, (tl_track_key){&def, name});
    tl_memo_swap(im, key, track);
    return track;
}

static void on_fence_init(tl_import *im, const tl_event *ev) {
    tl_track_id track = timeline_track(im, ev);
    if (track != TL_NO_TRACK && tl_memo_get(im, (tl_memo_key){&emits, track}) == TL_NIL)
        join_line(im, track, ev->ts, TL_STR("fence"), ticket_of(ev));
}

/* This is the better start, so from a timeline's first on, the fences' creation is passed over. */
static void on_fence_emit(tl_import *im, const tl_event *ev) {
    tl_track_id track = timeline_track(im, ev);
    if (track == TL_NO_TRACK) return;
    int64_t waiting = line_length(im, track);
    if (tl_memo_swap(im, (tl_memo_key){&emits, track}, true) == TL_NIL && waiting) {
        tl_slice_end(im, track, ev->ts, NULL);
        tl_memo_add(im, (tl_memo_key){&served, track}, waiting);
    }
    join_line(im, track, ev->ts, TL_STR("fence"), ticket_of(ev));
}

/* A fence before the front is older than the recording. */
static void on_fence_signaled(tl_import *im, const tl_event *ev) {
    tl_track_id track = timeline_track(im, ev);
    if (track != TL_NO_TRACK && tl_event_int(ev, NUMBER) >= front_of(im, track).number)
        leave_line(im, track, ev->ts, TL_STR("fence"));
}

static const char fence_wait[] = "dma_fence_wait";

static void on_wait_start(tl_import *im, const tl_event *ev) {
    add_ticket_args(im, tl_work_begin(im, ev, fence_wait, "gpu"), ticket_of(ev));
}

static void on_wait_end(tl_import *im, const tl_event *ev) { tl_work_end(im, ev, fence_wait); }

#define JOB {"fence_context", "fence_seqno", "name"}, "slice flow", TL_FOR_TRACKS("iis")
#define OLD_JOB {"fence", "id", "name"}, "slice flow", TL_FOR_TRACKS("iis")
#define DMA_FENCE {"context", "seqno", "timeline"}, "slice", TL_FOR_TRACKS("iis")

static const tl_event_def events[] = {
    {"drm_vblank_event", on_vblank, {"crtc", "seq"}, "slice", TL_FOR_TRACKS("i")},
    {"drm_vblank_event_delivered",
     on_vblank_delivered,
     {"crtc", "seq"},
     "slice",
     TL_FOR_TRACKS("i")},
    {"drm_sched_job_queue", on_job_queue, JOB},
    {"drm_sched_job_run", on_job_run, JOB},
    {"drm_sched_job_done", on_job_done, {"fence_context", "fence_seqno"}, TL_FOR_TRACKS("ii")},
    {"drm_sched_job", on_old_job_queue, OLD_JOB},
    {"drm_run_job", on_old_job_run, OLD_JOB},
    {"drm_sched_process_job", on_old_job_done, {"fence"}, TL_FOR_TRACKS("i")},
    {"dma_fence_init", on_fence_init, DMA_FENCE},
    {"dma_fence_emit", on_fence_emit, DMA_FENCE},
    {"dma_fence_signaled", on_fence_signaled, DMA_FENCE},
    {"dma_fence_wait_start", on_wait_start, DMA_FENCE},
    {"dma_fence_wait_end", on_wait_end, TL_FOR_TRACKS("")},
    {0},
};

tl_subject tl_drm_subject = {
    .name = "drm",
    .events = events,
};
