/* What the kernel does to devices as it runs: their power, their clocks, and CPUs' hotplug. */
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/event_slices.h"

#include <inttypes.h>

/* A device is suspended for most of the time, so that state gets no slice. */
static void on_runtime_status(tl_import *im, const tl_event *ev) {
    enum { DEVICE, STATUS };
    enum { SUSPENDED = 2 };
    static const char *const states[] = {"Active", "Resuming", NULL, "Suspending"};
    static const tl_track_def def = {"linux_rpm", TL_GLOBAL};
    tl_track_id track = tl_track_named(im, &def, tl_event_str(ev, DEVICE), 0);
    if (tl_slice_find(im, track, NULL) != TL_NO_SLICE) tl_slice_end(im, track, ev->ts, NULL);
    uint64_t status = tl_event_int(ev, STATUS);
    if (status == SUSPENDED) return;
    tl_str name = tl_str_of(status < TL_COUNT(states) ? states[status] : "Invalid State");
    tl_slice_begin(im, track, ev->ts, (tl_slice){tl_slice_text(im, name), .kind = "device_pm"});
}

/* A device's name may start with its address, as in "17000010.devfreq_mif". */
static void on_device_frequency(tl_import *im, const tl_event *ev) {
    enum { DEVICE, FREQUENCY };
    static const tl_track_def def = {"linux_device_frequency", TL_GLOBAL};
    tl_str device = tl_event_str(ev, DEVICE), tail = device;
    while (tail.len && !tl_str_starts(tail, TL_STR("devfreq_")))
        tail = (tl_str){tail.at + 1, tail.len - 1};
    tl_string_id name = tail.len ? tl_track_text(im, tail)
                                 : tl_track_format(im, "devfreq_%.*s", TL_STR_ARGS(device));
    tl_counter_add(im, tl_track(im, (tl_track_key){&def, name, tl_track_text(im, device)}), ev->ts,
                   (double)tl_event_int(ev, FREQUENCY));
}

enum { PLUGGED_CPU, STEP };

static tl_track_id hotplug_track(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"cpu_hotplug", TL_OF_CPU};
    uint64_t cpu = tl_event_int(ev, PLUGGED_CPU);
    if (cpu >= TL_MAX_CPUS) return TL_NO_TRACK;
    return tl_track(
        im, (tl_track_key){&def, tl_track_format(im, "CPU Hotplug %d", (int)cpu), (int32_t)cpu});
}

static void on_hotplug_enter(tl_import *im, const tl_event *ev) {
    tl_slice slice = {tl_slice_format(im, "cpuhp(%" PRId64 ")", tl_event_int(ev, STEP)),
                      .kind = "hotplug"};
    tl_slice_arg(im, tl_slice_begin(im, hotplug_track(im, ev), ev->ts, slice), "action_cpu",
                 ev->cpu);
}

static void on_hotplug_exit(tl_import *im, const tl_event *ev) {
    tl_slice_end(im, hotplug_track(im, ev), ev->ts, NULL);
}

static const tl_event_def events[] = {
    {"rpm_status", on_runtime_status, {"name", "status"}, "slice", TL_FOR_TRACKS("si")},
    {"devfreq_frequency",
     on_device_frequency,
     {"dev_name", "freq"},
     "counter",
     TL_FOR_TRACKS("si")},
    {"cpuhp_enter", on_hotplug_enter, {"cpu", "idx"}, "slice", TL_FOR_TRACKS("ii")},
    {"cpuhp_multi_enter", on_hotplug_enter, {"cpu", "idx"}, "slice", TL_FOR_TRACKS("ii")},
    {"cpuhp_exit", on_hotplug_exit, {"cpu"}, TL_FOR_TRACKS("i")},
    {0},
};

tl_subject tl_devices_subject = {
    .name = "devices",
    .events = events,
};
