/* A team's own tracepoints that follow Perfetto's naming of fields make slices and counters. */
#include "parser/base/number.h"
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/slices.h"

enum { TRACK_NAME, SCOPE_TGID, SCOPE_CPU, SCOPE_OTHER, KIND_OR_VALUE, SLICE_NAME };

/* Text has no types, so a number may come as digits. */
static int64_t number(const tl_event *ev, int slot) {
    int64_t value = tl_event_int(ev, slot);
    tl_parse_integer(tl_event_str(ev, slot), &value);
    return value;
}

/* `defs` has a track of each scope. */
static tl_track_id track_of(tl_import *im, const tl_event *ev, const tl_track_def *defs) {
    tl_track_key key = {&defs[TL_OF_THREAD], tl_import_text(im, tl_event_str(ev, TRACK_NAME)),
                        im->emitter};
    if (!key.name) key.name = ev->type->name_id;
    if (tl_event_has(ev, SCOPE_TGID)) {
        key.def = &defs[TL_OF_PROCESS];
        key.owner = tl_process(im, (int32_t)number(ev, SCOPE_TGID));
    } else if (tl_event_has(ev, SCOPE_CPU)) {
        if ((uint64_t)number(ev, SCOPE_CPU) >= TL_MAX_CPUS) {
            tl_discard(im, ev->ts, "impossible_cpu",
                       TL_HARMS("track", "events of the kernel's own tracks were "
                                         "dropped, as they name an impossible CPU"));
            return TL_NO_TRACK;
        }
        key.def = &defs[TL_OF_CPU];
        key.owner = (int32_t)number(ev, SCOPE_CPU);
    } else if (tl_event_has(ev, SCOPE_OTHER)) {
        key = (tl_track_key){&defs[TL_GLOBAL], key.name, .extra = number(ev, SCOPE_OTHER)};
    }
    return tl_track(im, key);
}

static void on_slice(tl_import *im, const tl_event *ev) {
    static const tl_track_def defs[] = {{"kernel_trackevent_custom_slice", TL_GLOBAL},
                                        {"kernel_trackevent_thread_slice", TL_OF_THREAD},
                                        {"kernel_trackevent_process_slice", TL_OF_PROCESS},
                                        {"kernel_trackevent_cpu_slice", TL_OF_CPU}};
    tl_str letter = tl_event_str(ev, KIND_OR_VALUE);
    tl_slice slice = {tl_slice_text(im, tl_event_str(ev, SLICE_NAME))};
    switch (letter.len == 1 ? letter.at[0] : number(ev, KIND_OR_VALUE)) {
    case 'B': tl_slice_begin(im, track_of(im, ev, defs), ev->ts, slice); break;
    case 'E': tl_slice_end(im, track_of(im, ev, defs), ev->ts, NULL); break;
    case 'I': tl_slice_instant(im, track_of(im, ev, defs), ev->ts, slice); break;
    default:
        tl_discard(im, ev->ts, "kernel_trackevent_format_error",
                   TL_HARMS("slice", "events of the kernel's own tracks were dropped, as "
                                     "they neither begin nor end a slice"));
    }
}

static void on_counter(tl_import *im, const tl_event *ev) {
    static const tl_track_def defs[] = {{"kernel_trackevent_custom_counter", TL_GLOBAL},
                                        {"kernel_trackevent_thread_counter", TL_OF_THREAD},
                                        {"kernel_trackevent_process_counter", TL_OF_PROCESS},
                                        {"kernel_trackevent_cpu_counter", TL_OF_CPU}};
    tl_counter_add(im, track_of(im, ev, defs), ev->ts, (double)number(ev, KIND_OR_VALUE));
}

static bool has_field(const tl_event_type *type, const char *name) {
    return tl_event_slot(type, name) != UINT8_MAX;
}

static bool is_slice(const tl_event_type *type) {
    return has_field(type, "track_event_type") && has_field(type, "slice_name");
}

static bool is_counter(const tl_event_type *type) { return has_field(type, "counter_value"); }

#define TRACK_FIELDS "track_name", "scope_tgid", "scope_cpu", "scope_*"

static const tl_event_def events[] = {
    {"", on_slice, {TRACK_FIELDS, "track_event_type", "slice_name"}, "slice", .matches = is_slice},
    {"", on_counter, {TRACK_FIELDS, "counter_value"}, "counter", .matches = is_counter},
    {0},
};

tl_subject tl_custom_events_subject = {
    .name = "custom_events",
    .events = events,
};
