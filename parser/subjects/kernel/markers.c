/* What programs write to trace_marker: slices, instants and counters. */
#include "parser/subjects/kernel/markers.h"

#include "parser/base/number.h"
#include "parser/base/platform.h"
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

static bool tells_of_a_kill(const tl_marker *marker) {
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

/* What this does in a pass without tracks, print_mentions must know. */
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

static bool take_text(tl_str *rest, tl_str *text) {
    *text = tl_str_cut(rest, '|');
    return text->len > 0;
}

/* As with strtoll, a number beyond 64 bits becomes the nearest that fits. */
static bool read_number(tl_str field, int64_t *number) {
    if (!field.at) return false;
    if (tl_parse_decimal(field, number)) return true;
    bool negative = tl_take(&field, TL_STR("-"));
    for (size_t i = 0; i < field.len; i++)
        if (!tl_is_digit(field.at[i])) return false;
    *number = negative ? INT64_MIN : INT64_MAX;
    return field.len > 0;
}

static bool take_number(tl_str *rest, int64_t *number) {
    return read_number(tl_str_cut(rest, '|'), number);
}

/* OpenHarmony's hitrace has put a blank in place of the bar between the two. */
static bool take_name_and_number(tl_str rest, tl_marker *marker) {
    if (!take_text(&rest, &marker->name)) return false;
    if (rest.len) return take_number(&rest, &marker->value);
    const char *blank = tl_platform_find_last(marker->name.at, marker->name.len, ' ');
    if (!blank || blank == marker->name.at) return false;
    tl_str number = {blank + 1, marker->name.at + marker->name.len - blank - 1};
    marker->name.len = blank - marker->name.at;
    return read_number(number, &marker->value);
}

/* Older writers put a name before the cookie. */
static bool take_cookie(tl_str rest, int64_t *cookie) {
    tl_str first = tl_str_cut(&rest, '|'), second = tl_str_cut(&rest, '|');
    return read_number(second.len ? second : first, cookie);
}

/* Takes `KIND|tgid|` off the front, and returns whether the tgid is a number. Only the first
 * character of KIND counts. */
static bool take_head(tl_str *rest, tl_marker *marker) {
    int64_t tgid = 0;
    *marker = (tl_marker){rest->at[0]};
    if (rest->len > 2 && rest->at[1] == '|') { /* nearly always, and it saves two searches */
        tl_str after = {rest->at + 2, rest->len - 2};
        uint64_t digits = 0;
        bool is_number = tl_take_digits(&after, 10, &digits) && digits <= INT32_MAX;
        if (is_number && (!after.len || after.at[0] == '|')) {
            *rest = after.len ? (tl_str){after.at + 1, after.len - 1} : (tl_str){0};
            marker->tgid = (int32_t)digits;
            return true;
        }
    }
    tl_str_cut(rest, '|');
    if (!take_number(rest, &tgid)) return false;
    marker->tgid = (int32_t)tgid;
    return true;
}

/* Whether the first character stands alone or before a bar, blanks aside. */
static bool has_kind(tl_str text) {
    size_t at = 1;
    while (at < text.len && (text.at[at] == ' ' || text.at[at] == '\r')) at++;
    return at == text.len || text.at[at] == '|';
}

/* Surplus fields are ignored. */
static bool parse(tl_str rest, tl_marker *marker) {
    if (!rest.len) return false;
    if (rest.at[0] == 'E' && !has_kind(rest)) return false; /* such as "Entering loop" */
    if (!take_head(&rest, marker)) return marker->kind == 'E';
    switch (marker->kind) {
    case 'B': marker->name = rest.len ? rest : TL_STR("[empty slice name]"); return true;
    case 'E': return true;
    case 'I': return take_text(&rest, &marker->name);
    case 'C':
    case 'S':
    case 'F': return take_name_and_number(rest, marker);
    case 'N': return take_text(&rest, &marker->track) && take_text(&rest, &marker->name);
    case 'G':
        return take_text(&rest, &marker->track) && take_text(&rest, &marker->name) &&
               take_number(&rest, &marker->value);
    case 'H': return take_text(&rest, &marker->track) && take_cookie(rest, &marker->value);
    default: return false;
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

static tl_str without_line_end(tl_str text) {
    while (text.len && (text.at[text.len - 1] == '\n' || text.at[text.len - 1] == '\0')) text.len--;
    return text;
}

/* Without tracks, most markers say only that their process exists. */
static bool print_mentions(const tl_event *ev, tl_mention *mention) {
    tl_str text = tl_event_str(ev, 0);
    tl_marker marker;
    if (!tl_is_ascii(text) || !parse(without_line_end(text), &marker)) return false;
    if (tells_of_a_kill(&marker) || (marker.kind == 'C' && is_global_counter(marker.name)))
        return false;
    *mention = (tl_mention){marker.tgid, witness_of(&marker) << 8 | (uint8_t)marker.kind};
    return true;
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
    text = without_line_end(text);
    tl_marker marker;
    if (parse(text, &marker))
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
