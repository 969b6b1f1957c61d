/* Drivers that write atrace's markers as events with fields. Their `pid` plays the tgid. */
#include "parser/import/facts.h"
#include "parser/subjects/kernel/markers.h"

enum { PID, NAME, VALUE, TYPE, BEGIN, OTHER_NAME, OTHER_TYPE };

static void add_marker(tl_import *im, const tl_event *ev, int64_t kind, bool trust_pid) {
    if (kind != 'B' && kind != 'E' && kind != 'C' && kind != 'I') {
        tl_discard(im, ev->ts, "systrace_parse_failure",
                   TL_HARMS("slice counter", "a driver's markers of an unknown kind were dropped"));
        return;
    }
    tl_marker marker = {.kind = (char)kind,
                        .tgid = trust_pid || kind == 'C' ? (int32_t)tl_event_int(ev, PID) : 0,
                        .name = tl_event_str(ev, tl_event_has(ev, NAME) ? NAME : OTHER_NAME),
                        .value = tl_event_int(ev, VALUE)};
    tl_marker_import(im, ev, &marker);
}

static char phase_of_flags(int64_t flags) {
    if (flags & 1) return 'B';
    if (flags & 2) return 'E';
    if (flags & 4) return 'C';
    return 0;
}

static void on_zero(tl_import *im, const tl_event *ev) {
    add_marker(im, ev, phase_of_flags(tl_event_int(ev, TYPE)), true);
}

/* This driver's pid is often not the emitter's process. */
static void on_dpu_mark(tl_import *im, const tl_event *ev) {
    add_marker(im, ev, tl_event_int(ev, TYPE), false);
}

static void on_mark(tl_import *im, const tl_event *ev) {
    add_marker(im, ev, tl_event_int(ev, TYPE), true);
}

/* Older drivers have a flag, trace_begin, in place of a type. */
static void on_flagged_mark(tl_import *im, const tl_event *ev) {
    int64_t kind = tl_event_int(ev, tl_event_has(ev, TYPE) ? TYPE : OTHER_TYPE);
    if (!kind && (tl_event_has(ev, TYPE) || tl_event_has(ev, BEGIN)))
        kind = tl_event_int(ev, BEGIN) ? 'B' : 'E';
    add_marker(im, ev, kind, true);
}

#define MARK_FIELDS {"pid", "name", "value", "type"}, "slice"
#define FLAGGED_FIELDS                                                                             \
    {"pid", "trace_name", "value", "trace_type", "trace_begin", "name", "type"}, "slice"

static const tl_event_def events[] = {
    {"zero", on_zero, {"pid", "name", "value", "flag"}, "slice"},
    {"dpu_tracing_mark_write", on_dpu_mark, MARK_FIELDS},
    {"g2d_tracing_mark_write", on_mark, MARK_FIELDS},
    {"mali_tracing_mark_write", on_mark, MARK_FIELDS},
    {"lwis_tracing_mark_write", on_mark, {"pid", "func_name", "value", "type"}, "slice"},
    {"sde_tracing_mark_write", on_flagged_mark, FLAGGED_FIELDS},
    {"samsung_tracing_mark_write", on_flagged_mark, FLAGGED_FIELDS},
    /* In the kernel every driver's event has this name, whichever fields it has. */
    {"tracing_mark_write", on_flagged_mark, FLAGGED_FIELDS},
    {0},
};

tl_subject tl_driver_markers_subject = {
    .name = "driver_markers",
    .events = events,
};
