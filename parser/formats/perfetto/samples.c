/* The samples of Perfetto's profiler. A sequence's defaults say what it samples, and how often. */
#include "parser/subjects/profile/samples.h"
#include "parser/formats/perfetto/scan.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/threads.h"
#include "parser/subjects/profile/callstacks.h"
#include "parser/subjects/profile/profiler.h"
#include "parser/subjects/timeline/counters.h"
#include "protos/numbers.h"

#include <inttypes.h>

enum { CPU_CLOCK = 1, TASK_CLOCK = 3 };

typedef struct {
    tl_map timebases, events; /* to a row of `perf_events`: by a sequence's defaults, and by name */
    TL_VEC(tl_string_id) names;   /* by that row, which only the first pass has */
    tl_map count_index;           /* by that row and CPU */
    TL_VEC(uint64_t) counts;      /* at the latest sample */
    int64_t last_ts[TL_MAX_CPUS]; /* of each CPU's latest sample, or 0 */
    size_t stackless_row;         /* in `loss`, plus one */
} profile;

static void destroy(void *state) {
    profile *p = state;
    tl_map_free(&p->timebases);
    tl_map_free(&p->events);
    tl_unref(p->names.at);
    tl_map_free(&p->count_index);
    tl_unref(p->counts.at);
}

/* As perf names them. */
static tl_string_id event_name(tl_import *im, const Pb__Timebase *base) {
    static const char *const counters[] = {"cpu-clock",
                                           "cpu-clock",
                                           "page-faults",
                                           "task-clock",
                                           "context-switches",
                                           "cpu-migrations",
                                           "minor-faults",
                                           "major-faults",
                                           "alignment-faults",
                                           "emulation-faults",
                                           "cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branches",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles",
                                           "dummy"};
    if (base->name.len) return tl_import_text(im, tl_pb_text(base->name));
    if (base->tracepoint) return tl_import_text(im, tl_pb_text(base->tracepoint->name));
    if (base->raw_event)
        return tl_import_format(im, "raw.0x%x.0x%" PRIx64, base->raw_event->type,
                                base->raw_event->config);
    return base->counter < TL_COUNT(counters)
               ? tl_import_text(im, tl_str_of(counters[base->counter]))
               : tl_import_format(im, "counter%u", base->counter);
}

static int32_t add_event(tl_import *im, profile *p, const Pb__Timebase *base) {
    tl_string_id name = event_name(im, base);
    int32_t index = tl_map_get(&p->events, name, (int32_t)p->names.len);
    if ((size_t)index < p->names.len) return index;
    if (!TL_PUSH(im->ctx, &p->names, name) || !tl_map_put(im->ctx, &p->events, name, index))
        return -1;
    tl_perf_event_row *row = tl_import_row(im, &tl_perf_events_table);
    if (row)
        *row =
            (tl_perf_event_row){TL_PB_INT(base, frequency), TL_PB_INT(base, period), .event = name};
    return index;
}

/* -1 on failure. */
static int32_t event_of(tl_import *im, profile *p, const tl_payload *payload,
                        const Pb__Timebase *base) {
    int32_t index = tl_map_get(&p->timebases, payload->timed->defaults, -1);
    if (index < 0 && (index = add_event(im, p, base)) >= 0)
        tl_map_put(im->ctx, &p->timebases, payload->timed->defaults, index);
    return index;
}

/* How far the CPU's count has come since its last sample. It starts at 0. */
static uint64_t advance(tl_import *im, profile *p, int32_t event, const Pb__PerfSample *s) {
    uint64_t key = tl_map_key(event, s->cpu);
    int32_t index = tl_map_get(&p->count_index, key, (int32_t)p->counts.len);
    if ((size_t)index == p->counts.len &&
        !(TL_PUSH(im->ctx, &p->counts, 0) && tl_map_put(im->ctx, &p->count_index, key, index)))
        return 0;
    uint64_t last = p->counts.at[index];
    p->counts.at[index] = s->timebase_count;
    return s->timebase_count >= last ? s->timebase_count - last : s->timebase_count;
}

/* A sample does not hold its period. The count's growth is the last resort, since it includes the
 * samples of any process that the profiler left out. */
static int64_t period_of(const Pb__Timebase *base, uint64_t growth) {
    bool clock = !base->tracepoint && !base->raw_event &&
                 (base->counter <= CPU_CLOCK || base->counter == TASK_CLOCK);
    uint64_t period = growth;
    if (base->period)
        period = base->period;
    else if (clock && base->frequency)
        period = 1000000000 / base->frequency;
    return (int64_t)TL_MAX(TL_MIN(period, UINT64_C(1) << 40), 1);
}

static tl_loss loss_of_samples(tl_layer layer, int cpu, int64_t count, const char *reason) {
    return (tl_loss){layer, cpu, count, reason, "sample"};
}

/* One row of `loss` tells of all the samples that had to go without a stack. */
static void count_stackless(tl_import *im, profile *p, int64_t ts) {
    static const char reason[] = "the profiler could not keep up, and left samples without a "
                                 "stack; lower its frequency";
    tl_tally(im, "perf_samples_skipped_dataloss", TL_DATA_LOSS, TL_NIL, 1, TL_HARMLESS);
    if (!im->first) return;
    const tl_rows *rows = tl_import_rows(im, &tl_loss_table);
    if (!p->stackless_row) {
        size_t before = rows->len;
        tl_loss_add(im, loss_of_samples(TL_LAYER_BUFFER, TL_ALL_CPUS, 0, reason), ts, ts);
        if (rows->len == before) return;
        p->stackless_row = rows->len;
    }
    tl_loss_row *row = (tl_loss_row *)rows->structs + p->stackless_row - 1;
    row->dur = ts - row->ts;
    row->events++;
}

static void count_lost(tl_import *im, profile *p, int64_t ts, int32_t event,
                       const Pb__PerfSample *s) {
    static const char reason[] = "they were the profiler's samples, and its buffer in the kernel "
                                 "filled; raise ring_buffer_pages";
    int64_t lost = (int64_t)TL_MIN(s->kernel_records_lost, UINT32_MAX);
    tl_tally(im, "perf_cpu_lost_records", TL_DATA_LOSS, s->cpu, lost, TL_HARMLESS);
    if (im->first)
        tl_loss_add(im, loss_of_samples(TL_LAYER_KERNEL, (int)s->cpu, lost, reason),
                    p->last_ts[s->cpu], ts);
    if ((size_t)event < tl_import_len(im, &tl_perf_events_table))
        ((tl_perf_event_row *)tl_import_array(im, &tl_perf_events_table))[event].nr_lost_samples +=
            lost;
}

/* False for a sample of a process that was not being profiled. */
static bool count_faults(tl_import *im, profile *p, int64_t ts, const Pb__PerfSample *s,
                         tl_wire callstack) {
    enum { QUEUE_FULL = 3, NOT_IN_SCOPE = 4, NO_UNWIND_ERROR = 1 };
    if (s->sample_skipped_reason == NOT_IN_SCOPE) {
        tl_tally(im, "perf_samples_not_in_scope", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        return false;
    }
    if (s->sample_skipped_reason == QUEUE_FULL) {
        count_stackless(im, p, ts);
    } else if (s->has_sample_skipped_reason) {
        tl_tally(im, "perf_samples_skipped", TL_INFO, TL_NIL, 1, TL_HARMLESS);
    }
    if (s->unwind_error > NO_UNWIND_ERROR)
        tl_tally(im, "perf_unwind_errors", TL_INFO, TL_NIL, 1, TL_HARMLESS);
    if (s->has_callstack_iid && !callstack.at)
        tl_discard(
            im, ts, "stackprofile_invalid_callstack_id",
            TL_HARMS(
                "sample",
                "Samples have no stack, because the trace does not hold the one that they name"));
    return true;
}

static void add_sample(tl_import *im, profile *p, const tl_payload *payload, tl_sample sample) {
    const Pb__PerfSample *s = payload->message;
    tl_wire callstack = s->has_callstack_iid ? tl_payload_entry(payload, PB_InternedData_callstacks,
                                                                s->callstack_iid)
                                             : (tl_wire){0};
    if (!count_faults(im, p, sample.ts, s, callstack)) return;
    bool named = s->has_tid && s->has_pid && s->tid <= INT32_MAX && s->pid <= INT32_MAX;
    if (!named)
        sample.utid = TL_NIL32;
    else if (!s->tid || s->exported_pid_is_guessed)
        sample.utid = tl_thread(im, s->tid);
    else
        sample.utid = tl_thread_claim(im, s->tid, s->pid);
    sample.cpu = (int16_t)(s->has_cpu ? (int)s->cpu : TL_NIL16);
    if (callstack.at) tl_import_offer(im, &tl_stack_frame_table);
    if (tl_stacks_wanted(im)) {
        tl_entry_id entry = TL_NO_ENTRY;
        if (callstack.at) entry = tl_callstack_entry(payload, s->callstack_iid);
        tl_callstack stack = tl_callstack_of(im, payload, entry, tl_process_find(im, s->pid));
        sample.leaf = stack.leaf;
        sample.stack_id = stack.id;
    }
    tl_sample_add(im, &sample);
}

/* A counter has trace_processor's name, which for two events is not perf's own. */
static void add_count(tl_import *im, int64_t ts, const Pb__Timebase *base, uint32_t cpu,
                      int32_t event, uint64_t count) {
    enum { CYCLES = 10, BRANCHES = 14 };
    static const tl_track_def def = {"perf_cpu_counter", TL_OF_CPU};
    tl_string_id name = tl_import_has_tracks(im) ? event_name(im, base) : TL_NO_STRING;
    if (!base->name.len && base->counter == CYCLES) name = tl_track_text(im, TL_STR("cpu-cycles"));
    if (!base->name.len && base->counter == BRANCHES)
        name = tl_track_text(im, TL_STR("branch-instructions"));
    tl_counter_add(im, tl_track(im, (tl_track_key){&def, name, (int32_t)cpu, event}), ts,
                   (double)count);
}

static void add_counts(tl_import *im, int64_t ts, const Pb__PerfSample *s, const Pb__Timebase *base,
                       const Pb__PerfSampleDefaults *defaults, int32_t event) {
    if (s->has_timebase_count) add_count(im, ts, base, s->cpu, event, s->timebase_count);
    for (size_t i = 0; defaults && i < TL_MIN(s->n_follower_counts, defaults->n_followers); i++) {
        const Pb__Follower *follower = defaults->followers[i];
        Pb__Timebase same = {.counter = follower->counter,
                             .tracepoint = follower->tracepoint,
                             .raw_event = follower->raw_event,
                             .name = follower->name};
        add_count(im, ts, &same, s->cpu, event, s->follower_counts[i]);
    }
}

static void on_perf_sample(tl_import *im, int64_t ts, const void *data) {
    static const tl_module module = {sizeof(profile), NULL, destroy};
    static const char stopped[] = "the profiler stopped early, at its limit of memory; raise "
                                  "max_daemon_memory_kb";
    static const Pb__Timebase unstated = PB__TIMEBASE__INIT;
    const Pb__PerfSample *s = ((const tl_payload *)data)->message;
    const Pb__PerfSampleDefaults *defaults = tl_payload_defaults(im, data)->perf_sample_defaults;
    const Pb__Timebase *base = defaults && defaults->timebase ? defaults->timebase : &unstated;
    profile *p = tl_import_state(im, &module);
    int32_t event = p ? event_of(im, p, data, base) : -1;
    if (event < 0) return;
    if (s->cpu >= TL_MAX_CPUS) {
        tl_discard(im, ts, "impossible_cpu",
                   TL_HARMS("sample", "Samples were dropped for CPUs past the limit"));
        return;
    }
    if (s->kernel_records_lost) {
        count_lost(im, p, ts, event, s);
        return;
    }
    if (s->producer_event && s->producer_event->source_stop_reason && im->first)
        tl_loss_add(im, loss_of_samples(TL_LAYER_BUFFER, TL_ALL_CPUS, TL_NIL, stopped), ts,
                    TL_MAX_TS);
    if (s->producer_event) return;
    p->last_ts[s->cpu] = ts;
    int64_t period = (int64_t)TL_MIN(s->exported_period, UINT64_C(1) << 40);
    if (!s->has_exported_period) {
        add_counts(im, ts, s, base, defaults, event);
        period = period_of(base, advance(im, p, event, s));
    }
    add_sample(im, p, data, (tl_sample){ts, period, .event = p->names.at[event]});
}

const tl_payload_def tl_sample_payloads[] = {
    {PB_TracePacket_perf_sample, .in_time = on_perf_sample, .aside = true, .feeds = "sample"},
    {0},
};
