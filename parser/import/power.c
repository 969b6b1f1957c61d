/* Power: frequencies, idle states, clocks, heat, and the system's sleep. */
#include "parser/import/power.h"

#include "parser/import/facts.h"
#include "parser/import/registry.h"
#include "parser/import/tracks.h"

typedef enum { FREQUENCY, IDLE, LOWER_LIMIT, UPPER_LIMIT, CPU_COUNTERS } cpu_counter;

/* These are a large share of all events, so their tracks are remembered: each id plus one. */
typedef tl_track_id cpu_tracks[TL_MAX_CPUS][CPU_COUNTERS];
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
    if (cpu >= TL_MAX_CPUS) return tl_skip(im, "impossible_cpu");
    cpu_tracks *tracks = tl_import_state(im, &cpu_tracks_module);
    if (!tracks) return;
    tl_track_id *known = &(*tracks)[cpu][which];
    if (!*known) {
        tl_string_id name = tl_track_format(im, counters[which].name, (int)cpu);
        *known = tl_track(im, (tl_track_key){&counters[which].def, name, (int32_t)cpu}) + 1;
    }
    tl_counter_add(im, *known - 1, ts, value);
}

void tl_cpu_frequency_add(tl_import *im, int64_t ts, uint64_t cpu, double khz) {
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

void tl_cpu_frequency_confirm(tl_import *im, int64_t ts, uint64_t cpu, int64_t khz) {
    if (cpu < TL_MAX_CPUS && khz && im->cpus[cpu].kernel_khz == khz) return;
    if (cpu < TL_MAX_CPUS) im->cpus[cpu].kernel_khz = 0;
    tl_cpu_frequency_add(im, ts, cpu, (double)khz);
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

static void on_thermal_temperature(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"thermal_temperature", TL_GLOBAL, "mC"};
    add_named(im, ev->ts, &def, tl_event_str(ev, SUBJECT), "Temperature", value_of(ev));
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

/* The kernel reports each step of going to sleep. The machine is asleep within machine_suspend,
 * or, when it suspends to idle, while timekeeping is frozen, which may happen several times. */
static void on_suspend_resume(tl_import *im, const tl_event *ev) {
    enum { ACTION, START };
    static const tl_module module = {sizeof(int), finish_suspend};
    tl_str action = tl_event_str(ev, ACTION);
    int step = tl_str_equal(action, TL_STR("machine_suspend"))      ? 1
               : tl_str_equal(action, TL_STR("timekeeping_freeze")) ? 2
                                                                    : 0;
    int *steps_under_way = step ? tl_import_state(im, &module) : NULL;
    if (!steps_under_way) return;
    bool start = tl_event_int(ev, START);
    if (!start && !(*steps_under_way & step)) return tl_skip(im, "suspend_resume_without_start");
    *steps_under_way = start ? *steps_under_way | step : *steps_under_way & ~step;

    tl_suspend_row *row = open_suspend(im);
    if (row && !*steps_under_way)
        *row = (tl_suspend_row){row->ts, ev->ts - row->ts};
    else if (!row && start && (row = tl_import_row(im, TL_TABLE_SUSPEND)))
        *row = (tl_suspend_row){ev->ts, .open = true};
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
     {"temp", "thermal_zone"},
     COUNTER,
     .only_tracks = true},
    {"cdev_update", on_cdev_update, {"target", "type"}, COUNTER, .only_tracks = true},
    {"suspend_resume", on_suspend_resume, {"action", "start"}, TL_SET(TL_TABLE_SUSPEND)},
    {0},
};
