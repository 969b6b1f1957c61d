/* Attributes, and the names that perf gives to events. */
#include "parser/formats/perf/events.h"

#include "parser/formats/perf/abi.h"
#include "parser/formats/perf/registers.h"
#include "parser/formats/perf/simpleperf.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/subjects/profile/profiler.h"

#include <inttypes.h>

enum {
    FLAG_INHERIT = 1,
    FLAG_FREQ = 10,
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_CONTEXT_SWITCH = 26,
    FLAG_WRITE_BACKWARD = 27
};
enum { USUAL_LONGEST_CHAIN = 127 }; /* kernel.perf_event_max_stack */

/* The flags are bit-fields, which a big-endian compiler lays out from the top. */
static bool has_flag(uint64_t flags, int flag, bool big_endian) {
    return flags >> (big_endian ? 63 - flag : flag) & 1;
}

bool tl_perf_add_event(tl_ctx *ctx, tl_perf *perf, tl_perf_cursor attr, tl_perf_cursor ids) {
    tl_perf_event event = {.type = tl_perf_u32(&attr)};
    tl_perf_u32(&attr); /* size */
    event.config = tl_perf_u64(&attr);
    event.period = tl_perf_u64(&attr);
    event.sample_type = tl_perf_u64(&attr);
    event.read_format = tl_perf_u64(&attr);
    uint64_t flags = tl_perf_u64(&attr);
    event.is_frequency = has_flag(flags, FLAG_FREQ, attr.big_endian);
    event.sample_id_all = has_flag(flags, FLAG_SAMPLE_ID_ALL, attr.big_endian);
    event.writes_backward = has_flag(flags, FLAG_WRITE_BACKWARD, attr.big_endian);
    event.has_switches = has_flag(flags, FLAG_CONTEXT_SWITCH, attr.big_endian);
    event.is_inherited = has_flag(flags, FLAG_INHERIT, attr.big_endian);

    /* An older attr ends before these, which then read as 0. */
    tl_perf_take(&attr, 24); /* when to wake perf, and breakpoints */
    event.branch_sample_type = tl_perf_u64(&attr);
    event.user_registers = tl_perf_u64(&attr);
    tl_perf_take(&attr, 20); /* the size of dumps, the clock, other registers, AUX data */
    event.longest_chain = tl_perf_u16(&attr);
    if (!event.longest_chain) event.longest_chain = USUAL_LONGEST_CHAIN;

    int32_t index = (int32_t)perf->events.len;
    bool ok = TL_PUSH(ctx, &perf->events, event);
    while (ok && ids.left >= 8) ok = tl_map_put(ctx, &perf->event_of_id, tl_perf_u64(&ids), index);
    return ok;
}

tl_table_set tl_perf_fed_tables(const tl_perf *perf, const tl_perf_event *event) {
    TL_EACH (each, &perf->events)
        if ((!event || each == event) && each->type == TL_PERF_TYPE_TRACEPOINT) return NULL;
    TL_EACH (each, &perf->events)
        if (!event && each->has_switches) return "sample sched";
    return "sample";
}

/* clang-format off */
static const char *const hardware[] = {
    "cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses",
    "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
};
static const char *const software[] = {
    "cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations", "minor-faults",
    "major-faults", "alignment-faults", "emulation-faults", "dummy", "bpf-output",
    "cgroup-switches",
};
static const char *const caches[] = {
    "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};
static const char *const cache_outcomes[][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"},
};
/* clang-format on */

static tl_string_id usual_name(tl_import *im, const tl_perf_event *event) {
    uint32_t generic = (uint32_t)event->config; /* the high half picks a hybrid machine's PMU */
    uint32_t cache = generic & 0xFF, operation = generic >> 8 & 0xFF, missed = generic >> 16;
    if (event->type == TL_PERF_TYPE_HARDWARE && generic < TL_COUNT(hardware))
        return tl_import_text(im, tl_str_of(hardware[generic]));
    if (event->type == TL_PERF_TYPE_SOFTWARE && event->config < TL_COUNT(software))
        return tl_import_text(im, tl_str_of(software[event->config]));
    if (event->type == TL_PERF_TYPE_HW_CACHE && cache < TL_COUNT(caches) &&
        operation < TL_COUNT(cache_outcomes) && missed < 2)
        return tl_import_format(im, "%s-%s", caches[cache], cache_outcomes[operation][missed]);
    if (event->type == TL_PERF_TYPE_RAW)
        return tl_import_format(im, "raw 0x%" PRIx64, event->config);
    if (event->type == TL_PERF_TYPE_TRACEPOINT)
        return tl_import_format(im, "tracepoint %" PRIu64, event->config);
    return tl_import_format(im, "type %" PRIu32 " config 0x%" PRIx64, event->type, event->config);
}

/* The kernel records every hit of a tracepoint only at a period of 1, or where each sample carries
 * its own period and no frequency is set. */
static bool skips_hits(const tl_perf_event *event) {
    return event->is_frequency ||
           (event->period > 1 && !(event->sample_type & TL_PERF_SAMPLE_PERIOD));
}

static void report_skipped_hits(tl_import *im, const char *name) {
    TL_AUTO char *reason = tl_format(
        im->ctx, "perf sampled the tracepoint %s and did not keep every event; record it with -c 1",
        name);
    tl_loss loss = {TL_LAYER_KERNEL, TL_ALL_CPUS, TL_NIL, reason, "ftrace_event"};
    if (reason) tl_loss_add(im, loss, TL_NIL, TL_NIL);
}

/* False if its samples cannot be kernel events. */
static bool bind_tracepoint(tl_import *im, tl_perf *perf, tl_perf_event *event) {
    const tl_tracepoint *format = tl_tracing_find(perf->tracing, event->config);
    if (!format) return false;
    const char *name = format->type->name;
    if (!event->name) event->name = tl_import_format(im, "%s:%s", format->system, name);
    uint64_t needed = TL_PERF_SAMPLE_RAW | TL_PERF_SAMPLE_CPU | TL_PERF_SAMPLE_TIME;
    if ((event->sample_type & needed) != needed) return false;

    event->is_kernel_event = true;
    tl_recording_asked(im->ctx, im->recording, "perf", tl_str_of(name));
    if (skips_hits(event)) report_skipped_hits(im, name);
    im->recording->has_waking |= event->samples && strcmp(name, "sched_waking") == 0;
    perf->has_sched_switch |= event->samples && strcmp(name, "sched_switch") == 0;
    perf->has_newtask |= event->samples && strcmp(name, "task_newtask") == 0;
    return true;
}

static void add_row(tl_import *im, const tl_perf_event *event) {
    tl_perf_event_row *row = tl_import_row(im, &tl_perf_events_table);
    if (!row) return;
    int64_t setting = event->period ? (int64_t)event->period : TL_NIL;
    *row = (tl_perf_event_row){.event = event->name,
                               .frequency = event->is_frequency ? setting : TL_NIL,
                               .period = event->is_frequency ? TL_NIL : setting,
                               .nr_lost_samples = event->lost_samples,
                               .nr_dropped_samples = event->dropped_samples};
}

/* Since Linux 6.16. Before that, the samples of --off-cpu have the usual fields. */
static bool has_off_cpu_data(const tl_import *im, const tl_perf_event *event) {
    tl_str name = tl_pool_get(im->recording->pool, event->name);
    return tl_perf_is_bpf_output(event) && event->sample_type & TL_PERF_SAMPLE_RAW &&
           tl_str_equal(name, TL_STR("offcpu-time"));
}

void tl_perf_finish_events(tl_import *im, tl_perf *perf) {
    int64_t undecoded = 0;
    bool cannot_unwind = false;
    tl_recording_ran(im->ctx, im->recording, "perf"); /* the file has records */
    TL_EACH (event, &perf->events) {
        if (event->type == TL_PERF_TYPE_TRACEPOINT && !bind_tracepoint(im, perf, event) &&
            !tl_simpleperf_is_off_cpu(im, event))
            undecoded += event->samples;
        if (!event->name) event->name = usual_name(im, event);
        if (event->sample_type & TL_PERF_SAMPLE_CALLCHAIN || has_off_cpu_data(im, event))
            tl_recording_mark(im->recording, "stack_frame");
        if (event->dumps) cannot_unwind |= !tl_perf_architecture(im, event);
        event->is_off_cpu = has_off_cpu_data(im, event);
        add_row(im, event);
    }
    if (cannot_unwind)
        tl_note(im, "stacks have only their kernel half, since --call-graph dwarf is unwound only "
                    "for x86-64 and arm64; record with --call-graph fp");
    if (!undecoded) return;
    /* They are whole events, which then count as not recorded. */
    tl_tally(im, "perf_tracepoint_not_decoded", TL_INFO, TL_NIL, undecoded, TL_HARMLESS);
    tl_note(im,
            "%" PRId64 " tracepoint samples are in trace.sample but are not kernel events: the "
            "file lacks their format, or their fields, time or CPU",
            undecoded);
}
