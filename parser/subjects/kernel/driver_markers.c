/* Drivers that write atrace's markers as events with fields. Their `pid` plays the tgid. */
#include "parser/import/facts.h"
#include "parser/subjects/kernel/markers.h"

enum { PID, NAME, VALUE, TYPE, BEGIN, OTHER_NAME, OTHER_TYPE };

static tl_marker marker_of(const tl_event *ev, int64_t kind, bool trust_pid) {
    if (kind != 'B' && kind != 'E' && kind != 'C' && kind != 'I') return (tl_marker){0};
    return (tl_marker){.kind = (char)kind,
                       .tgid = trust_pid || kind == 'C' ? (int32_t)tl_event_int(ev, PID) : 0,
                       .name = tl_event_str(ev, tl_event_has(ev, NAME) ? NAME : OTHER_NAME),
                       .value = tl_event_int(ev, VALUE)};
}

static void add_marker(tl_import *im, const tl_event *ev, tl_marker marker) {
    if (marker.kind)
        tl_marker_import(im, ev, &marker);
    else
        tl_discard(im, ev->ts, "systrace_parse_failure",
                   TL_HARMS("slice counter", "a driver's markers of an unknown kind were dropped"));
}

static tl_mention mention_of(tl_marker marker) {
    return marker.kind ? tl_marker_mention(&marker) : (tl_mention){0, TL_NO_MENTION};
}

static char phase_of_flags(int64_t flags) {
    if (flags & 1) return 'B';
    if (flags & 2) return 'E';
    if (flags & 4) return 'C';
    return 0;
}

static tl_marker read_zero(const tl_event *ev) {
    return marker_of(ev, phase_of_flags(tl_event_int(ev, TYPE)), true);
}

/* This driver's pid is often not the emitter's process. */
static tl_marker read_dpu_mark(const tl_event *ev) {
    return marker_of(ev, tl_event_int(ev, TYPE), false);
}

static tl_marker read_mark(const tl_event *ev) {
    return marker_of(ev, tl_event_int(ev, TYPE), true);
}

/* Older drivers have a flag, trace_begin, in place of a type. */
static tl_marker read_flagged_mark(const tl_event *ev) {
    int64_t kind = tl_event_int(ev, tl_event_has(ev, TYPE) ? TYPE : OTHER_TYPE);
    if (!kind && (tl_event_has(ev, TYPE) || tl_event_has(ev, BEGIN)))
        kind = tl_event_int(ev, BEGIN) ? 'B' : 'E';
    return marker_of(ev, kind, true);
}

/* The handler and the `mentions` of the events that read_STYLE reads. */
#define DEFINE_STYLE(style)                                                                        \
    static void on_##style(tl_import *im, const tl_event *ev) {                                    \
        add_marker(im, ev, read_##style(ev));                                                      \
    }                                                                                              \
    static tl_mention style##_mentions(const tl_event *ev) { return mention_of(read_##style(ev)); }

DEFINE_STYLE(zero)
DEFINE_STYLE(dpu_mark)
DEFINE_STYLE(mark)
DEFINE_STYLE(flagged_mark)

#define STYLE(style, ...) on_##style, {__VA_ARGS__}, "slice", .mentions = style##_mentions
#define MARK_FIELDS "pid", "name", "value", "type"
#define FLAGGED_FIELDS "pid", "trace_name", "value", "trace_type", "trace_begin", "name", "type"

static const tl_event_def events[] = {
    {"zero", STYLE(zero, "pid", "name", "value", "flag")},
    {"dpu_tracing_mark_write", STYLE(dpu_mark, MARK_FIELDS)},
    {"g2d_tracing_mark_write", STYLE(mark, MARK_FIELDS)},
    {"mali_tracing_mark_write", STYLE(mark, MARK_FIELDS)},
    {"lwis_tracing_mark_write", STYLE(mark, "pid", "func_name", "value", "type")},
    {"sde_tracing_mark_write", STYLE(flagged_mark, FLAGGED_FIELDS)},
    {"samsung_tracing_mark_write", STYLE(flagged_mark, FLAGGED_FIELDS)},
    /* In the kernel every driver's event has this name, whichever fields it has. */
    {"tracing_mark_write", STYLE(flagged_mark, FLAGGED_FIELDS)},
    {0},
};

tl_subject tl_driver_markers_subject = {
    .name = "driver_markers",
    .events = events,
};
