/* Power: frequencies, idle states, clocks, heat, and the system's sleep. */
#include "parser/subjects/kernel/power.h"

#include "parser/import/facts.h"
#include "parser/import/subject.h"
#include "parser/subjects/timeline/tracks.h"

typedef enum { FREQUENCY, IDLE, LOWER_LIMIT, UPPER_LIMIT, CPU_COUNTERS } cpu_counter;

typedef struct {
    /* These are a large share of all events, so their tracks are remembered: each id plus one. */
    tl_track_id ids[TL_MAX_CPUS][CPU_COUNTERS];
    bool followed[TL_MAX_CPUS]; /* the kernel or a poll told of its frequency */
} cpu_tracks;

static const tl_module cpu_tracks_module = {sizeof(cpu_tracks)};

/* One CPU may report for another, so `cpu` is a field and not the event's. */
static void add_cpu_counter(tl_import *im, int64_t ts, cpu_counter which, uint64_t cpu,
                            double value) {
    static const struct {
        tl_track_def def;
        const char *name;
    } counters[] = {
        [FREQUENCY] = {{"cpu_frequency", TL_OF_CPU, "kHz"}, "cpufreq"},
        [IDLE] = {{"cpu_idle", TL_OF_CPU}, "cpuidle"},
        [LOWER_LIMIT] = {{"cpu_min_frequency_limit", TL_OF_CPU, "kHz"}, "Cpu %d Min Freq Limit"},
        [UPPER_LIMIT] = {{"cpu_max_frequency_limit", TL_OF_CPU, "kHz"}, "Cpu %d Max Freq Limit"},
    };
    if (cpu >= TL_MAX_CPUS) {
        tl_discard(
            im, ts, "impossible_cpu",
            TL_HARMS(TL_SET(TL_TABLE_COUNTER), "Readings of an impossible CPU were dropped"));
        return;
    }
    cpu_tracks *tracks = tl_import_state(im, &cpu_tracks_module);
    if (!tracks) return;
    tl_track_id *known = &tracks->ids[cpu][which];
    if (!*known) {
        tl_string_id name = tl_track_format(im, counters[which].name, (int)cpu);
        *known = tl_track(im, (tl_track_key){&counters[which].def, name, (int32_t)cpu}) + 1;
    }
    tl_counter_add(im, *known - 1, ts, value);
}

void tl_cpu_frequency_add(tl_import *im, int64_t ts, uint64_t cpu, double khz) {
    cpu_tracks *tracks = tl_import_state(im, &cpu_tracks_module);
    if (tracks && cpu < TL_MAX_CPUS) tracks->followed[cpu] = true;
    add_cpu_counter(im, ts, FREQUENCY, cpu, khz);
}

void tl_gpu_frequency_add(tl_import *im, int64_t ts, int32_t gpu, double khz) {
    static const tl_track_def def = {"gpu_frequency", TL_GLOBAL, "kHz"};
    tl_counter_add(im, tl_track_named(im, &def, TL_STR("gpufreq"), gpu), ts, khz);
}

/* A global counter that is named after its subject, as in "<zone> Temperature". */
static void add_named(tl_import *im, int64_t ts, const tl_track_def *def, tl_str subject,
                      const char *suffix, double value) {
    tl_string_id name = tl_track_format(im, "%.*s %s", TL_STR_ARGS(subject), suffix);
    tl_counter_add(im, tl_track(im, (tl_track_key){def, name}), ts, value);
}

void tl_clock_rate_add(tl_import *im, int64_t ts, tl_str clock, double rate) {
    static const tl_track_def def = {"clock_frequency", TL_GLOBAL, "Hz"};
    add_named(im, ts, &def, clock, "Frequency", rate);
}

enum { VALUE, SUBJECT, SECOND_VALUE };

static double value_of(const tl_event *ev) { return (double)tl_event_int(ev, VALUE); }

/* What is known of a CPU's frequency apart from snapshots, which tell nothing of the time between.
 */
typedef struct {
    int64_t snapshot_khz; /* the latest, or 0 */
    bool changed;         /* two snapshots differ */
} snapshots;

/* Describes the tracks whose readings must not be taken to last. If changes were recorded for any
 * CPU, equal snapshots of another show that it had none. */
static void finish_snapshots(tl_import *im, void *state) {
    const snapshots *of_cpu = state;
    const cpu_tracks *tracks = tl_import_state(im, &cpu_tracks_module);
    if (!tracks) return;
    bool any_followed = false;
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) any_followed |= tracks->followed[cpu];
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) {
        tl_track_id track = tracks->ids[cpu][FREQUENCY] - 1;
        if (track == TL_NO_TRACK || tracks->followed[cpu]) continue;
        if (any_followed && !of_cpu[cpu].changed) continue;
        tl_track_describe(im, track, TL_NO_STRING, tl_track_text(im, TL_STR("snapshots only")));
    }
}

void tl_cpu_frequency_confirm(tl_import *im, int64_t ts, uint64_t cpu, int64_t khz) {
    static const tl_module module = {TL_MAX_CPUS * sizeof(snapshots), finish_snapshots};
    snapshots *of_cpu = cpu < TL_MAX_CPUS ? tl_import_state(im, &module) : NULL;
    if (of_cpu) {
        snapshots *seen = &of_cpu[cpu];
        seen->changed |= seen->snapshot_khz && seen->snapshot_khz != khz;
        seen->snapshot_khz = khz;
        if (khz && im->cpus[cpu].kernel_khz == khz) return;
        im->cpus[cpu].kernel_khz = 0;
    }
    add_cpu_counter(im, ts, FREQUENCY, cpu, (double)khz);
}

static void on_cpu_frequency(tl_import *im, const tl_event *ev) {
    uint64_t cpu = tl_event_int(ev, SUBJECT);
    if (cpu < TL_MAX_CPUS) im->cpus[cpu].kernel_khz = tl_event_int(ev, VALUE);
    tl_cpu_frequency_add(im, ev->ts, cpu, value_of(ev));
}

/* Leaving idle is (uint32_t)-1, which some formats print as -1. */
static void on_cpu_idle(tl_import *im, const tl_event *ev) {
    add_cpu_counter(im, ev->ts, IDLE, tl_event_int(ev, SUBJECT), (uint32_t)tl_event_int(ev, VALUE));
}

static void on_cpu_frequency_limits(tl_import *im, const tl_event *ev) {
    uint64_t cpu = tl_event_int(ev, SUBJECT);
    add_cpu_counter(im, ev->ts, UPPER_LIMIT, cpu, value_of(ev));
    add_cpu_counter(im, ev->ts, LOWER_LIMIT, cpu, (double)tl_event_int(ev, SECOND_VALUE));
}

static void on_gpu_frequency(tl_import *im, const tl_event *ev) {
    tl_gpu_frequency_add(im, ev->ts, (int32_t)tl_event_int(ev, SUBJECT), value_of(ev));
}

static void on_clock_set_rate(tl_import *im, const tl_event *ev) {
    tl_clock_rate_add(im, ev->ts, tl_event_str(ev, SUBJECT), value_of(ev));
}

static void on_clock_state(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"clock_state", TL_GLOBAL};
    add_named(im, ev->ts, &def, tl_event_str(ev, SUBJECT), "State", value_of(ev));
}

/* Several zones may be of one type, so their id is part of a track's identity. */
static void on_thermal_temperature(tl_import *im, const tl_event *ev) {
    enum { ZONE_ID = SECOND_VALUE };
    enum { UNREAD = -274000 }; /* THERMAL_TEMP_INVALID, which is below absolute zero */
    static const tl_track_def def = {"thermal_temperature", TL_GLOBAL, "mC"};
    int32_t millidegrees = (int32_t)tl_event_int(ev, VALUE);
    if (millidegrees == UNREAD) return;
    tl_str type = tl_event_str(ev, SUBJECT);
    int32_t id = (int32_t)tl_event_int(ev, ZONE_ID);
    tl_string_id name = tl_track_format(im, "%.*s Temperature", TL_STR_ARGS(type));
    tl_track_id track = tl_track(im, (tl_track_key){&def, name, .extra = id});
    if (tl_event_has(ev, ZONE_ID))
        tl_track_describe(im, track, TL_NO_STRING, tl_track_format(im, "thermal_zone%d", id));
    tl_counter_add(im, track, ev->ts, millidegrees);
}

static void on_cdev_update(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"cooling_device_counter", TL_GLOBAL};
    add_named(im, ev->ts, &def, tl_event_str(ev, SUBJECT), "Cooling Device", value_of(ev));
}

static tl_suspend_row *open_suspend(const tl_import *im) {
    const tl_rows *rows = &im->rows[TL_TABLE_SUSPEND];
    tl_suspend_row *last = rows->len ? (tl_suspend_row *)rows->at + rows->len - 1 : NULL;
    return last && last->open ? last : NULL;
}

static void finish_suspend(tl_import *im, void *state) {
    (void)state;
    tl_suspend_row *row = open_suspend(im);
    if (row) row->dur = im->end_ts - row->ts;
}

/* The kernel reports each step of going to sleep and waking. The clock stands still within
 * machine_suspend, and catches up within syscore_resume. A machine that suspends to idle is asleep
 * while timekeeping is frozen, which may happen several times. */
static void on_suspend_resume(tl_import *im, const tl_event *ev) {
    enum { ACTION, START };
    static const tl_module module = {sizeof(int), finish_suspend};
    tl_str action = tl_event_str(ev, ACTION);
    int step = 0;
    if (tl_str_equal(action, TL_STR("syscore_resume"))) step = 1;
    if (tl_str_equal(action, TL_STR("timekeeping_freeze"))) step = 2;
    int *steps_under_way = step ? tl_import_state(im, &module) : NULL;
    if (!steps_under_way) return;

    tl_suspend_row *row = open_suspend(im);
    if (tl_event_int(ev, START)) {
        *steps_under_way |= step;
        if (row) return;
        row = tl_import_row(im, TL_TABLE_SUSPEND);
        if (row) *row = (tl_suspend_row){ev->ts, .open = true};
    } else if (*steps_under_way & step) {
        *steps_under_way &= ~step;
        if (row && !*steps_under_way) *row = (tl_suspend_row){row->ts, ev->ts - row->ts};
    } else {
        tl_discard(
            im, ev->ts, "suspend_resume_without_start",
            TL_HARMS(TL_SET(TL_TABLE_SUSPEND), "A suspend ended that was not seen to begin"));
    }
}

#define COUNTER TL_SET(TL_TABLE_COUNTER)

const tl_event_def tl_power_events[] = {
    {"cpu_frequency", on_cpu_frequency, {"state", "cpu_id"}, COUNTER, .only_tracks = true},
    {"cpu_idle", on_cpu_idle, {"state", "cpu_id"}, COUNTER, .only_tracks = true},
    {"cpu_frequency_limits",
     on_cpu_frequency_limits,
     {"max_freq", "cpu_id", "min_freq"},
     COUNTER,
     .only_tracks = true},
    {"gpu_frequency", on_gpu_frequency, {"state", "gpu_id"}, COUNTER, .only_tracks = true},
    {"clock_set_rate", on_clock_set_rate, {"state", "name"}, COUNTER, .only_tracks = true},
    {"clock_enable", on_clock_state, {"state", "name"}, COUNTER, .only_tracks = true},
    {"clock_disable", on_clock_state, {"state", "name"}, COUNTER, .only_tracks = true},
    {"thermal_temperature",
     on_thermal_temperature,
     {"temp", "thermal_zone", "id"},
     COUNTER,
     .only_tracks = true},
    {"cdev_update", on_cdev_update, {"target", "type"}, COUNTER, .only_tracks = true},
    {"suspend_resume", on_suspend_resume, {"action", "start"}, TL_SET(TL_TABLE_SUSPEND)},
    {0},
};
