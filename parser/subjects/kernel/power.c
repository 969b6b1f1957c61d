/* Power: frequencies, idle states, clocks and heat. */
#include "parser/subjects/kernel/power.h"

#include "parser/import/facts.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/tracks.h"

extern tl_subject tl_power_subject;

typedef enum { FREQUENCY, IDLE, LOWER_LIMIT, UPPER_LIMIT, CPU_COUNTERS } cpu_counter;

/* What is known of a CPU's frequency apart from snapshots, which tell nothing of the time between.
 */
typedef struct {
    int64_t snapshot_khz; /* the latest, or 0 */
    bool changed;         /* two snapshots differ */
} snapshots;

typedef struct {
    /* These are a large share of all events, so their tracks are remembered: each id plus one. */
    tl_track_id ids[TL_MAX_CPUS][CPU_COUNTERS];
    bool followed[TL_MAX_CPUS];      /* the kernel or a poll told of its frequency */
    int64_t kernel_khz[TL_MAX_CPUS]; /* its frequency, if the kernel told of that last; or 0 */
    snapshots snapshots[TL_MAX_CPUS];
} cpu_tracks;

static bool is_possible(tl_import *im, int64_t ts, uint64_t cpu) {
    if (cpu < TL_MAX_CPUS) return true;
    tl_discard(im, ts, "impossible_cpu",
               TL_HARMS("counter", "Readings of an impossible CPU were dropped"));
    return false;
}

void tl_cpu_counter_add(tl_import *im, int64_t ts, const tl_track_def *def, const char *name,
                        uint64_t cpu, double value) {
    if (is_possible(im, ts, cpu))
        tl_counter_add(im, tl_track_named(im, def, tl_str_of(name), (int32_t)cpu), ts, value);
}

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
    if (!is_possible(im, ts, cpu)) return;
    cpu_tracks *tracks = tl_state(im, &tl_power_subject);
    tl_track_id *known = &tracks->ids[cpu][which];
    if (!*known) {
        tl_string_id name = tl_track_format(im, counters[which].name, (int)cpu);
        *known = tl_track(im, (tl_track_key){&counters[which].def, name, (int32_t)cpu}) + 1;
    }
    tl_counter_add(im, *known - 1, ts, value);
}

void tl_cpu_frequency_add(tl_import *im, int64_t ts, uint64_t cpu, double khz) {
    cpu_tracks *tracks = tl_state(im, &tl_power_subject);
    if (cpu < TL_MAX_CPUS) tracks->followed[cpu] = true;
    add_cpu_counter(im, ts, FREQUENCY, cpu, khz);
}

void tl_gpu_frequency_add(tl_import *im, int64_t ts, int32_t gpu, double khz) {
    static const tl_track_def def = {"gpu_frequency", TL_GLOBAL, "kHz"};
    tl_counter_add(im, tl_track_named(im, &def, TL_STR("gpufreq"), gpu), ts, khz);
}

/* A global counter that is named after its subject, as in "<zone> Temperature". */
static void add_named(tl_import *im, int64_t ts, const tl_track_def *def, tl_str subject,
                      const char *suffix, double value) {
    tl_string_id name = tl_track_join(im, subject, TL_STR(" "), tl_str_of(suffix));
    tl_counter_add(im, tl_track(im, (tl_track_key){def, name}), ts, value);
}

void tl_clock_rate_add(tl_import *im, int64_t ts, tl_str clock, double rate) {
    static const tl_track_def def = {"clock_frequency", TL_GLOBAL, "Hz"};
    add_named(im, ts, &def, clock, "Frequency", rate);
}

enum { VALUE, SUBJECT, SECOND_VALUE };

static double value_of(const tl_event *ev) { return (double)tl_event_int(ev, VALUE); }

/* Describes the tracks whose readings must not be taken to last. If changes were recorded for any
 * CPU, equal snapshots of another show that it had none. */
static void finish(tl_import *im, void *state) {
    const cpu_tracks *tracks = state;
    bool any_followed = false;
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) any_followed |= tracks->followed[cpu];
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) {
        tl_track_id track = tracks->ids[cpu][FREQUENCY] - 1;
        if (track == TL_NO_TRACK || tracks->followed[cpu]) continue;
        if (any_followed && !tracks->snapshots[cpu].changed) continue;
        tl_track_describe(im, track, TL_NO_STRING, tl_track_text(im, TL_STR("snapshots only")));
    }
}

void tl_cpu_frequency_confirm(tl_import *im, int64_t ts, uint64_t cpu, int64_t khz) {
    cpu_tracks *tracks = tl_state(im, &tl_power_subject);
    if (cpu < TL_MAX_CPUS) {
        snapshots *seen = &tracks->snapshots[cpu];
        seen->changed |= seen->snapshot_khz && seen->snapshot_khz != khz;
        seen->snapshot_khz = khz;
        if (khz && tracks->kernel_khz[cpu] == khz) return;
        tracks->kernel_khz[cpu] = 0;
    }
    add_cpu_counter(im, ts, FREQUENCY, cpu, (double)khz);
}

static void on_cpu_frequency(tl_import *im, const tl_event *ev) {
    uint64_t cpu = tl_event_int(ev, SUBJECT);
    cpu_tracks *tracks = tl_state(im, &tl_power_subject);
    if (cpu < TL_MAX_CPUS) tracks->kernel_khz[cpu] = tl_event_int(ev, VALUE);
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

static const tl_event_def events[] = {
    {"cpu_frequency", on_cpu_frequency, {"state", "cpu_id"}, "counter", .only_for = "track"},
    {"cpu_idle", on_cpu_idle, {"state", "cpu_id"}, "counter", .only_for = "track"},
    {"cpu_frequency_limits",
     on_cpu_frequency_limits,
     {"max_freq", "cpu_id", "min_freq"},
     "counter",
     .only_for = "track"},
    {"gpu_frequency", on_gpu_frequency, {"state", "gpu_id"}, "counter", .only_for = "track"},
    {"clock_set_rate", on_clock_set_rate, {"state", "name"}, "counter", .only_for = "track"},
    {"clock_enable", on_clock_state, {"state", "name"}, "counter", .only_for = "track"},
    {"clock_disable", on_clock_state, {"state", "name"}, "counter", .only_for = "track"},
    {"thermal_temperature",
     on_thermal_temperature,
     {"temp", "thermal_zone", "id"},
     "counter",
     .only_for = "track"},
    {"cdev_update", on_cdev_update, {"target", "type"}, "counter", .only_for = "track"},
    {0},
};

static const tl_recipe recipes[] = {
    {"cpufreq", "power/cpu_frequency", .config = {TL_SYS_STATS_CONFIG("cpufreq_period_ms: 500")},
     .within = "counter", .tracks = "name=cpufreq"},
    {"cpuidle", "power/cpu_idle", .within = "counter", .tracks = "name=cpuidle"},
    {"thermal",
     "thermal/thermal_temperature "
     "thermal/cdev_update "
     "power/cpu_frequency_limits",
     .config = {TL_SYS_STATS_CONFIG("thermal_period_ms: 1000")}, .within = "counter",
     .tracks = "unit=mC\nunit=C\nname=* Cooling Device\nname=Cpu * Max Freq Limit"},
    {0},
};

tl_subject tl_power_subject = {
    .name = "power",
    .events = events,
    .recipes = recipes,
    .state_size = sizeof(cpu_tracks),
    .finish = finish,
};
