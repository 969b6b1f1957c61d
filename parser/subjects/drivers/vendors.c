/* Events that only one vendor's kernels have: Qualcomm's, Google's and ChromeOS's. */
#include "parser/import/facts.h"
#include "parser/import/memo.h"
#include "parser/import/threads.h"
#include "parser/subjects/kernel/power.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/event_slices.h"

#include <inttypes.h>
#include <stdio.h>

/* Adreno's driver counts in MHz. */
static void on_kgsl_frequency(tl_import *im, const tl_event *ev) {
    enum { MHZ, GPU };
    tl_gpu_frequency_add(im, ev->ts, (int32_t)tl_event_int(ev, GPU),
                         (double)tl_event_int(ev, MHZ) * 1000);
}

/* A batch of commands is known by its context and a serial number, which the driver calls its
 * timestamp. The GPU times it in ticks, which an event at its submission ties to the trace. */
enum { CONTEXT, SERIAL, TICKS, PRIORITY, END_TICKS };

static tl_memo_kind submitted_ts, submitted_ticks; /* by context and serial number */

static tl_memo_key batch_key(const tl_memo_kind *kind, const tl_event *ev) {
    return (tl_memo_key){kind, tl_event_int(ev, CONTEXT), tl_event_int(ev, SERIAL)};
}

/* Between two readings of the 19.2 MHz clock; -1 if that is back in time, or years. */
static int64_t ns_between(int64_t from_ticks, int64_t to_ticks) {
    uint64_t ticks = (uint64_t)to_ticks - (uint64_t)from_ticks;
    return ticks < UINT64_C(1) << 50 ? (int64_t)ticks * 625 / 12 : -1;
}

static void on_batch_sync(tl_import *im, const tl_event *ev) {
    tl_memo_swap(im, batch_key(&submitted_ts, ev), ev->ts);
    tl_memo_swap(im, batch_key(&submitted_ticks, ev), tl_event_int(ev, TICKS));
}

static tl_memo_kind submitters; /* a utid, by context */

static void on_batch_queued(tl_import *im, const tl_event *ev) {
    tl_memo_swap(im, (tl_memo_key){&submitters, tl_event_int(ev, CONTEXT)}, im->emitter);
}

/* The name of the process that uses a context, if it is known. */
static tl_str user_of(tl_import *im, int64_t context) {
    int64_t utid = tl_memo_get(im, (tl_memo_key){&submitters, context});
    tl_upid upid = utid == TL_NIL ? TL_NIL32 : tl_thread_row_of(im, (tl_utid)utid)->upid;
    if (upid == TL_NIL32) return (tl_str){0};
    return tl_pool_get(im->recording->pool, tl_process_row_of(im, upid)->name);
}

static void on_batch_retired(tl_import *im, const tl_event *ev) {
    static const tl_track_def def = {"adreno_gpu_cmdbatch", TL_GLOBAL};
    int64_t sync_ts = tl_memo_swap(im, batch_key(&submitted_ts, ev), TL_NIL);
    int64_t sync_ticks = tl_memo_get(im, batch_key(&submitted_ticks, ev));
    int64_t start_ticks = tl_event_int(ev, TICKS);
    int64_t after = ns_between(sync_ticks, start_ticks);
    int64_t before = ns_between(start_ticks, sync_ticks);
    int64_t dur = ns_between(start_ticks, tl_event_int(ev, END_TICKS));
    /* The first batches of a trace were submitted before it, and some never reach the GPU. */
    if (sync_ts == TL_NIL || dur < 0 || (after < 0 && (before < 0 || before > sync_ts))) {
        tl_tally(im, "adreno_cmdbatch_without_time", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        return;
    }
    tl_str user = user_of(im, tl_event_int(ev, CONTEXT));
    tl_string_id name =
        tl_track_format(im, "GPU %.*s%s(Ctx=%" PRId64 ", Prio=%" PRId64 ")", TL_STR_ARGS(user),
                        user.len ? " " : "", tl_event_int(ev, CONTEXT), tl_event_int(ev, PRIORITY));
    tl_async_complete(im, (tl_track_key){&def, name},
                      after >= 0 ? sync_ts + after : sync_ts - before, dur,
                      (tl_slice){tl_slice_text(im, TL_STR("GPU")), .kind = "gpu"});
}

static void on_dcvsh_frequency(tl_import *im, const tl_event *ev) {
    enum { CPU, KHZ };
    static const tl_track_def def = {"cpu_frequency_throttle", TL_OF_CPU, "kHz"};
    tl_cpu_counter_add(im, ev->ts, &def, "cpufreq_throttle", tl_event_int(ev, CPU),
                       (double)tl_event_int(ev, KHZ));
}

static void on_cpu_util(tl_import *im, const tl_event *ev) {
    enum { CPU, FIRST_VALUE };
    static const struct {
        tl_track_def def;
        const char *name;
    } counters[] = {
        {{"cpu_utilization", TL_OF_CPU}, "Util"},
        {{"cpu_capacity", TL_OF_CPU}, "Cap"},
        {{"cpu_nr_running", TL_OF_CPU, "count"}, "Nr Running"},
    };
    for (int i = 0; i < (int)TL_COUNT(counters); i++) {
        char name[48];
        snprintf(name, sizeof name, "Cpu %" PRId64 " %s", tl_event_int(ev, CPU), counters[i].name);
        tl_cpu_counter_add(im, ev->ts, &counters[i].def, name, tl_event_int(ev, CPU),
                           (double)tl_event_int(ev, FIRST_VALUE + i));
    }
}

enum { ZONE, TEMPERATURE, COOLING, SAMPLE_TS };

static void add_acpm_sample(tl_import *im, const tl_event *ev, int64_t ts) {
    static const char *const zones[] = {"BIG", "MID", "LITTLE", "GPU", "ISP", "TPU", "AUR"};
    static const tl_track_def temperature = {"acpm_thermal_temperature", TL_GLOBAL, "C"};
    static const tl_track_def cooling = {"acpm_cooling_device_counter", TL_GLOBAL};
    uint64_t zone = tl_event_int(ev, ZONE);
    if (zone >= TL_COUNT(zones) || ts < 0 || ts > TL_MAX_TS) {
        tl_discard(im, ev->ts, "thermal_exynos_acpm_invalid_sample",
                   TL_HARMS("counter", "Temperatures were dropped for an unknown zone or time"));
        return;
    }
    tl_track_key key = {&temperature, tl_track_format(im, "%s Temperature", zones[zone])};
    tl_counter_add(im, tl_track(im, key), ts, (double)tl_event_int(ev, TEMPERATURE));
    key = (tl_track_key){&cooling, tl_track_format(im, "Tj-%s Cooling Device", zones[zone])};
    tl_counter_add(im, tl_track(im, key), ts, (double)tl_event_int(ev, COOLING));
}

static void on_acpm_sample(tl_import *im, const tl_event *ev) { add_acpm_sample(im, ev, ev->ts); }

/* The firmware keeps samples and hands them over later, so their times do not move the bounds. */
static void on_acpm_bulk(tl_import *im, const tl_event *ev) {
    int64_t start_ts = im->start_ts, end_ts = im->end_ts;
    add_acpm_sample(im, ev, tl_event_has(ev, SAMPLE_TS) ? tl_event_int(ev, SAMPLE_TS) : ev->ts);
    im->start_ts = start_ts;
    im->end_ts = end_ts;
}

/* The reading is how long a sensor's sample took to reach the kernel. */
static void on_sensorhub_data(tl_import *im, const tl_event *ev) {
    enum { SENSOR, NOW, SAMPLED, QUEUED };
    static const tl_track_def def = {"cros_ec_sensorhub_data", TL_GLOBAL, "ns"};
    uint64_t sampled = tl_event_int(ev, SAMPLED);
    tl_string_id name =
        tl_track_format(im, "cros_ec.cros_ec_sensorhub_data.%" PRId64, tl_event_int(ev, SENSOR));
    int32_t row = tl_counter_add(im, tl_track(im, (tl_track_key){&def, name}), ev->ts,
                                 (double)(int64_t)(tl_event_int(ev, NOW) - sampled));
    tl_counter_arg(im, row, "ec_num", tl_event_int(ev, SENSOR));
    tl_counter_arg(im, row, "ec_delta", (int64_t)(tl_event_int(ev, QUEUED) - sampled));
    tl_counter_arg(im, row, "sample_ts", (int64_t)sampled);
}

#define ACPM {"tz_id", "current_temp", "cdev_state", "timestamp"}, "counter", TL_FOR_TRACKS("iii")

static const tl_event_def events[] = {
    {"kgsl_gpu_frequency",
     on_kgsl_frequency,
     {"gpu_freq", "gpu_id"},
     "counter",
     TL_FOR_TRACKS("ii")},
    {"kgsl_adreno_cmdbatch_queued", on_batch_queued, {"id"}, TL_FOR_TRACKS("i")},
    {"kgsl_adreno_cmdbatch_sync",
     on_batch_sync,
     {"id", "timestamp", "ticks"},
     TL_FOR_TRACKS("iii")},
    {"kgsl_adreno_cmdbatch_retired",
     on_batch_retired,
     {"id", "timestamp", "start", "prio", "retire"},
     "slice",
     TL_FOR_TRACKS("iiiii")},
    {"dcvsh_freq", on_dcvsh_frequency, {"cpu", "freq"}, "counter", TL_FOR_TRACKS("ii")},
    {"sched_cpu_util_cfs",
     on_cpu_util,
     {"cpu", "cpu_util", "capacity", "nr_running"},
     "counter",
     TL_FOR_TRACKS("iiii")},
    {"thermal_exynos_acpm_high_overhead", on_acpm_sample, ACPM},
    {"thermal_exynos_acpm_bulk", on_acpm_bulk, ACPM},
    {"cros_ec_sensorhub_data",
     on_sensorhub_data,
     {"ec_sensor_num", "current_time", "current_timestamp", "fifo_timestamp"},
     "counter",
     TL_FOR_TRACKS("iii")},
    {0},
};

tl_subject tl_vendors_subject = {
    .name = "vendors",
    .events = events,
};
