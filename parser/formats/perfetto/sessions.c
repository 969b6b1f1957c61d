/* The recordings of a file: the seams where they were joined, and ends that were cut off. */
#include "parser/formats/perfetto/scan.h"

#include <stdlib.h>

/* The service writes `tracing_disabled` ahead of the data that it reads last. A whole recording
 * also has its `trace_stats`, and `ftrace_stats` unless a full buffer refused them. */
bool tl_scan_is_cut(const tl_scan *scan, const tl_session *session) {
    if (session->damaged || !session->disabled || !session->kernel_events.any) return false;
    if (!session->has_trace_stats) return true;
    return !session->has_ftrace_stats && !scan->file->buffers[scan->file->ftrace_buffer].refused;
}

/* When a recording has data: kernel events if it has any, since a CPU's last thread would seem to
 * run on from there. */
typedef struct {
    int64_t first_ts, last_ts;
    bool of_kernel;
} extent;

static extent extent_of(const tl_session *session) {
    const tl_time_range *kernel = &session->kernel_events;
    if (!kernel->any) return (extent){session->payloads.first_ts, session->payloads.last_ts};
    int64_t from = session->keeps_leftovers ? 0 : session->started;
    return (extent){TL_MAX(kernel->first_ts, from), TL_MAX(kernel->last_ts, from), true};
}

static int by_start(const void *left, const void *right) {
    const extent *a = left, *b = right;
    return (a->first_ts > b->first_ts) - (a->first_ts < b->first_ts);
}

static void add_gap(tl_scan *scan, const char *reason, int64_t from, int64_t to) {
    tl_loss_add(scan->im, (tl_loss){TL_LAYER_BUFFER, TL_ALL_CPUS, TL_NIL, reason}, from, to);
}

/* A recording without kernel events may run beside one that has them, as a program's own does. It
 * neither contradicts that one nor fills the time between two such. */
static void add_seams(tl_scan *scan, const extent *extents, size_t count) {
    static const char between[] = "the file holds recordings joined end to end, and nothing was "
                                  "recorded between them";
    static const char overlap[] = "the file holds joined recordings whose kernel events overlap in "
                                  "time, and cannot be told apart there";
    bool any_kernel = false;
    for (size_t i = 0; i < count; i++) any_kernel |= extents[i].of_kernel;
    int64_t reach = -1, kernel_start = TL_MAX_TS;
    for (const extent *next = extents; next < extents + count; next++) {
        if (any_kernel && !next->of_kernel) continue;
        if (reach >= 0 && next->first_ts > reach)
            add_gap(scan, between, reach, next->first_ts);
        else if (reach >= 0 && any_kernel)
            add_gap(scan, overlap, next->first_ts, TL_MIN(reach, next->last_ts));
        reach = TL_MAX(reach, next->last_ts);
        kernel_start = TL_MIN(kernel_start, next->first_ts);
    }
    if (!any_kernel) return;
    if (extents[0].last_ts < kernel_start) add_gap(scan, between, 0, kernel_start);
    if (extents[count - 1].first_ts > reach) add_gap(scan, between, reach, TL_MAX_TS);
}

void tl_scan_finish_sessions(tl_scan *scan) {
    static const char cut[] = "the file is cut short between two packets, or its recorder died: "
                              "the ftrace_stats or trace_stats that end a recording are missing";
    const tl_perfetto *reader = scan->reader;
    TL_AUTO extent *extents = tl_array(scan->ctx, reader->packets.sessions.len, sizeof *extents);
    if (!extents) return;
    size_t count = 0;
    TL_EACH (session, &reader->packets.sessions) {
        if (tl_scan_is_cut(scan, session))
            tl_loss_add(scan->im, (tl_loss){TL_LAYER_FILE, TL_ALL_CPUS, TL_NIL, cut}, TL_NIL, 0);
        if (session->kernel_events.any || session->payloads.any)
            extents[count++] = extent_of(session);
    }
    qsort(extents, count, sizeof *extents, by_start);
    add_seams(scan, extents, count);
}
