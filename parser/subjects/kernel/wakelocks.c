/* What keeps the system awake: the kernel's wakeup sources as it takes and releases them, and
 * Android's polls of how long each wakelock has been held. */
#include "parser/import/facts.h"
#include "parser/import/memo.h"
#include "parser/packets/lookup.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/slices.h"
#include "protos/numbers.h"

/* Several sources may share a name, which is held while any of them is. */
static tl_memo_kind holders; /* by track */

static tl_track_id source_track(tl_import *im, const tl_event *ev, tl_string_id *name) {
    static const tl_track_def def = {"wakesource_wakelock", TL_GLOBAL};
    *name = tl_track_format(im, "Wakelock(%.*s)", TL_STR_ARGS(tl_event_str(ev, 0)));
    return tl_track(im, (tl_track_key){&def, *name});
}

static void on_activate(tl_import *im, const tl_event *ev) {
    tl_slice slice = {.kind = "wakeup_source"};
    tl_track_id track = source_track(im, ev, &slice.name);
    if (tl_memo_add(im, (tl_memo_key){&holders, track}, 1) == 1)
        tl_slice_arg(im, tl_slice_begin(im, track, ev->ts, slice), "utid", im->emitter);
}

static void on_deactivate(tl_import *im, const tl_event *ev) {
    tl_string_id name;
    tl_track_id track = source_track(im, ev, &name);
    tl_memo_key key = {&holders, track};
    bool was_held = tl_memo_add(im, key, 0) > 0;
    if (!was_held || tl_memo_add(im, key, -1) == 0) tl_slice_end(im, track, ev->ts, NULL);
}

static tl_memo_kind lock_tracks; /* by generation and the lock's id */

static void name_lock(tl_import *im, tl_generation generation, const Pb__KernelWakelock *lock) {
    static const tl_track_def def = {"android_kernel_wakelock", TL_GLOBAL, "ns"};
    static const char *const types[] = {"unknown", "kernel", "native"};
    tl_memo_key key = {&lock_tracks, generation, lock->wakelock_id};
    if (tl_memo_get(im, key) != TL_NIL) { /* the first name stands */
        tl_discard(im, TL_NIL, "kernel_wakelock_reused_id", TL_HARMLESS);
        return;
    }
    uint32_t type = lock->wakelock_type < TL_COUNT(types) ? lock->wakelock_type : 0;
    tl_track_id track = tl_track_named(im, &def, tl_pb_text(lock->wakelock_name), (int32_t)type);
    tl_track_describe(im, track, TL_NO_STRING, tl_import_text(im, tl_str_of(types[type])));
    tl_memo_swap(im, key, track);
}

static void on_poll(tl_import *im, int64_t ts, const void *data) {
    static tl_memo_kind held_ns; /* by generation and track */
    static tl_memo_kind last_poll;
    const tl_payload *payload = data;
    const Pb__KernelWakelocks *poll = payload->message;
    tl_import_offer(im, &tl_counter_table);
    if (!tl_import_has_tracks(im)) return;
    tl_generation generation = payload->timed->generation;
    int64_t polled_ts = tl_memo_swap(im, (tl_memo_key){&last_poll}, ts);
    for (size_t i = 0; i < poll->n_wakelock; i++) name_lock(im, generation, poll->wakelock[i]);

    for (size_t i = 0; i < TL_MIN(poll->n_wakelock_id, poll->n_time_held_millis); i++) {
        int64_t track =
            tl_memo_get(im, (tl_memo_key){&lock_tracks, generation, poll->wakelock_id[i]});
        if (track == TL_NIL) {
            tl_discard(
                im, ts, "kernel_wakelock_unknown_id",
                TL_HARMS("counter", "Readings of wakelocks were dropped for lack of a name"));
            continue;
        }
        int64_t total = tl_memo_add(im, (tl_memo_key){&held_ns, generation, track},
                                    (int64_t)(poll->time_held_millis[i] * 1000000));
        tl_counter_add_change(im, (tl_track_id)track, polled_ts, ts, total);
    }
    if (poll->error_flags) /* the recorder passed over a total that made no sense */
        tl_tally(im, "kernel_wakelock_implausible_value", TL_INFO, TL_NIL, 1, TL_HARMLESS);
}

static const tl_event_def events[] = {
    {"wakeup_source_activate", on_activate, {"name"}, "slice", TL_FOR_TRACKS("s")},
    {"wakeup_source_deactivate", on_deactivate, {"name"}, TL_FOR_TRACKS("s")},
    {0},
};

static const tl_payload_def packets[] = {
    {PB_TracePacket_kernel_wakelock_data, .in_time = on_poll, .aside = true, .feeds = "counter"},
    {0},
};

static const tl_recipe recipes[] = {
    {"wakeup_sources",
     "power/wakeup_source_activate "
     "power/wakeup_source_deactivate",
     .within = "slice", .tracks = "type=wakesource_wakelock"},
    {"kernel_wakelocks",
     .config = {{"android.kernel_wakelocks", "kernel_wakelocks_config", "poll_ms: 1000"}},
     .within = "counter", .tracks = "type=android_kernel_wakelock"},
    {0},
};

tl_subject tl_wakelocks_subject = {
    .name = "wakelocks",
    .events = events,
    .packets = packets,
    .recipes = recipes,
};
