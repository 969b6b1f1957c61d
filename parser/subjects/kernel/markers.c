/* What programs write to trace_marker: slices, instants and counters. */
#include "parser/subjects/kernel/markers.h"

#include "parser/base/utf8.h"
#include "parser/base/words.h"
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/android/atrace.h"
#include "parser/subjects/android/properties.h"
#include "parser/subjects/kernel/binder.h"
#include "parser/subjects/kernel/kills.h"
#include "parser/subjects/kernel/power.h"
#include "parser/subjects/kernel/syscalls.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/slices.h"

static const tl_track_def process_counter = {"atrace_counter", TL_OF_PROCESS};
static const tl_track_def async_slices = {"atrace_async_slice", TL_OF_PROCESS};
static const tl_track_def named_track = {"atrace_async_slice_for_track", TL_OF_PROCESS};

static tl_track_id emitter_track(tl_import *im, const tl_event *ev, int32_t tgid) {
    bool news = tgid && tl_task_of(im, im->emitter)->pid != tgid;
    return tl_thread_track(im, news ? tl_thread_claim(im, ev->tid, tgid) : im->emitter);
}

static bool is_global_counter(tl_str name) {
    return tl_str_equal(name, TL_STR("ScreenState")) ||
           tl_str_starts(name, TL_STR("battery_stats."));
}

static inline bool tells_of_a_kill(const tl_marker *marker) {
    switch (marker->kind) {
    case 'B': return tl_str_starts(marker->name, TL_STR("lmk,"));
    case 'C': return marker->value && tl_str_equal(marker->name, TL_STR("kill_one_process"));
    case 'N': return tl_str_equal(marker->track, TL_STR("lowmemorykiller"));
    default: return false;
    }
}

static void add_counter(tl_import *im, const tl_event *ev, const tl_marker *marker) {
    if (tells_of_a_kill(marker)) tl_kill_by_counter(im, ev->ts, (int32_t)marker->value);
    bool global = is_global_counter(marker->name);
    tl_track_id track =
        global ? tl_track_named(im, &tl_device_counter, marker->name, 0)
               : tl_track_named(im, &process_counter, marker->name, tl_process(im, marker->tgid));
    int32_t row = tl_counter_add(im, track, ev->ts, (double)marker->value);
    if (!global) tl_counter_arg(im, row, "utid", im->emitter);
}

static tl_track_key lanes_of(tl_import *im, const tl_marker *marker) {
    if (!marker->track.at)
        return (tl_track_key){&async_slices, tl_track_text(im, marker->name),
                              tl_process(im, marker->tgid)};
    tl_string_id name = tl_track_text(im, marker->track);
    if (marker->kind == 'N' && tl_str_equal(marker->track, TL_STR("DeviceStateChanged")))
        return (tl_track_key){&tl_device_state, name};
    return (tl_track_key){&named_track, name, tl_process(im, marker->tgid)};
}

static void add_async(tl_import *im, const tl_event *ev, const tl_marker *marker) {
    tl_track_key lanes = lanes_of(im, marker);
    tl_slice slice = {tl_slice_text(im, marker->name)};
    tl_slice_id id;
    switch (marker->kind) {
    case 'S':
        id = tl_async_begin(im, lanes, marker->value, false, ev->ts, slice);
        tl_slice_arg(im, id, "cookie", marker->value);
        break;
    case 'G':
        id = tl_async_begin(im, lanes, marker->value, true, ev->ts, slice);
        tl_slice_arg(im, id, "utid", im->emitter);
        break;
    case 'N':
        if (tells_of_a_kill(marker)) tl_kill_by_marker(im, ev->ts, marker->name, false);
        tl_slice_arg(im, tl_async_instant(im, lanes, ev->ts, slice), "utid", im->emitter);
        break;
    default:
        id = tl_async_end(im, lanes, marker->value, ev->ts);
        if (marker->kind == 'H') tl_slice_arg(im, id, "end_utid", im->emitter);
    }
}

static int witness_of(const tl_marker *marker) {
    return tl_atrace_witness_of(marker->track.at ? marker->track : marker->name);
}

/* Without tracks, most markers say only that their process exists. */
static inline tl_mention mention_of(const tl_marker *marker) {
    if (tells_of_a_kill(marker) || (marker->kind == 'C' && is_global_counter(marker->name)))
        return (tl_mention){0, TL_NO_MENTION};
    return (tl_mention){marker->tgid, witness_of(marker) << 8 | (uint8_t)marker->kind};
}

tl_mention tl_marker_mention(const tl_marker *marker) { return mention_of(marker); }

/* What this does in a pass without tracks, mention_of must know. */
void tl_marker_import(tl_import *im, const tl_event *ev, const tl_marker *marker) {
    if (im->first) tl_atrace_confirm(im, witness_of(marker));
    switch (marker->kind) {
    case 'B':
        tl_slice_begin(im, emitter_track(im, ev, marker->tgid), ev->ts,
                       (tl_slice){tl_slice_text(im, marker->name)});
        if (tells_of_a_kill(marker)) tl_kill_by_marker(im, ev->ts, marker->name, true);
        if (tl_binder_is_idl(marker->name)) tl_binder_name_call(im, marker->name);
        break;
    case 'E': tl_slice_end(im, emitter_track(im, ev, marker->tgid), ev->ts, NULL); break;
    case 'I':
        tl_slice_instant(im, emitter_track(im, ev, marker->tgid), ev->ts,
                         (tl_slice){tl_slice_text(im, marker->name)});
        break;
    case 'C': add_counter(im, ev, marker); break;
    default: add_async(im, ev, marker);
    }
}

/* LISA and devlib write each CPU's frequency as a marker, so that it is known from the start. */
static bool add_devlib_frequency(tl_import *im, int64_t ts, tl_str text) {
    int64_t khz, cpu;
    if (!tl_take(&text, TL_STR("cpu_frequency_devlib:")) ||
        (khz = tl_int_after(text, TL_STR("state="), -1)) < 0 ||
        (cpu = tl_int_after(text, TL_STR("cpu_id="), -1)) < 0)
        return false;
    tl_recording_expect(im->ctx, im->recording, TL_STR("cpu_frequency"));
    tl_cpu_frequency_confirm(im, ts, cpu, khz);
    return true;
}

/* Programs also write plain messages, which are no slice or counter and stay in `print`. */
static tl_harm harm_of_unread(tl_str text) {
    if (text.len < 2 || text.at[1] != '|') return TL_HARMLESS;
    if (text.at[0] == 'C')
        return TL_HARMS("counter",
                        "markers of counters were dropped, as they are not C|pid|name|integer");
    if (text.at[0] && strchr("BISFNGH", text.at[0]))
        return TL_HARMS("slice",
                        "markers of slices were dropped, as they lack a pid, name or cookie");
    return TL_HARMLESS;
}

static tl_mention print_mentions(const tl_event *ev) {
    tl_str text = tl_event_str(ev, 0);
    tl_marker marker;
    if (!tl_is_ascii(text) || !tl_marker_parse(tl_marker_text(text), &marker))
        return (tl_mention){0, TL_NO_MENTION};
    return mention_of(&marker);
}

/* A trace.dat does not say which events were on, so `traceLua record` writes a marker for each. */
static bool note_enabled_event(tl_import *im, tl_str text) {
    const tl_str prefix = TL_STR("traceLua enabled ");
    if (!tl_str_starts(text, prefix)) return false;
    tl_str event = {text.at + prefix.len, text.len - prefix.len};
    if (im->first) tl_recording_vouch(im->ctx, im->recording, event);
    return true;
}

static void on_print(tl_import *im, const tl_event *ev) {
    tl_syscall_cut_write(im, ev->ts);
    tl_str text = tl_event_str(ev, 0);
    TL_AUTO char *cleaned = NULL;
    if (!tl_is_ascii(text)) {
        if (!(cleaned = tl_array(im->ctx, text.len, 1))) return;
        text = (tl_str){cleaned, tl_utf8_keep_valid(text, cleaned)};
    }
    text = tl_marker_text(text);
    tl_marker marker;
    if (tl_marker_parse(text, &marker))
        tl_marker_import(im, ev, &marker);
    else if (!add_devlib_frequency(im, ev->ts, text) && !note_enabled_event(im, text) &&
             !tl_str_starts(text, TL_STR("trace_event_clock_sync:")))
        tl_discard(im, ev->ts, "systrace_parse_failure", harm_of_unread(text));
}

static const tl_event_def events[] = {
    {"print", on_print, {"buf"}, "slice", .mentions = print_mentions},
    {0},
};

tl_subject tl_markers_subject = {
    .name = "markers",
    .events = events,
};
