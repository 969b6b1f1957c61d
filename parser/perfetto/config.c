/* The recording's config, which tells "recorded, and none happened" from "not recorded". */
#include "parser/import/facts.h"
#include "parser/perfetto/payloads.h"
#include "protos/numbers.h"
#include "protos/service.pb-c.h"

/* `names` are tables and events, between spaces. */
static void expect(tl_scan *scan, const char *names) {
    for (tl_str rest = tl_str_of(names); rest.at;)
        tl_recording_expect(scan->ctx, scan->im->recording, tl_str_cut(&rest, ' '));
}

/* "group/name" or "name". A group's "*" stands for the known events that start with its name. */
static void expect_event(tl_scan *scan, tl_str name) {
    tl_str group = tl_str_cut(&name, '/');
    if (!tl_str_equal(name, TL_STR("*")))
        return tl_recording_expect(scan->ctx, scan->im->recording, name.at ? name : group);
    const tl_catalog *catalog = scan->reader->catalog;
    for (size_t i = 0; i < TL_MIN(catalog->types.len, TL_KNOWN_EVENTS); i++) {
        tl_str known = tl_str_of(catalog->types.at[i]->name);
        if (tl_str_starts(known, group) && known.at[group.len] == '_')
            tl_recording_expect(scan->ctx, scan->im->recording, known);
    }
}

/* Some of atrace's categories switch kernel events on. These are the ones that all kernels have. */
static void expect_category(tl_scan *scan, tl_str category) {
    static const struct {
        const char *category, *events;
    } categories[] = {
        {"sched", "sched_switch sched_waking task_newtask task_rename oom_score_adj_update"},
        {"freq", "cpu_frequency"},
        {"idle", "cpu_idle"},
        {"irq", "irq_handler_entry irq_handler_exit softirq_entry softirq_exit"},
        {"workq", "workqueue_execute_start workqueue_execute_end"},
        {"binder_driver", "binder_transaction binder_transaction_received"},
        {"thermal", "thermal_temperature cdev_update"},
    };
    for (size_t i = 0; i < TL_COUNT(categories); i++)
        if (tl_str_equal(category, tl_str_of(categories[i].category)))
            expect(scan, categories[i].events);
}

static void read_ftrace(tl_scan *scan, const Pb__FtraceConfig *config) {
    for (size_t i = 0; i < config->n_ftrace_events; i++)
        expect_event(scan, tl_pb_text(config->ftrace_events[i]));
    for (size_t i = 0; i < config->n_atrace_categories; i++)
        expect_category(scan, tl_pb_text(config->atrace_categories[i]));
    for (size_t i = 0; i < config->n_atrace_apps; i++)
        if (tl_str_equal(tl_pb_text(config->atrace_apps[i]), TL_STR("lmkd"))) expect(scan, "kill");
    if (config->n_atrace_categories || config->n_atrace_apps) expect(scan, "print");
    if (config->n_syscall_events) expect(scan, "sys_enter sys_exit");
    if (config->buffer_size_kb)
        tl_metadata_int(scan->im, "ftrace_buffer_size_kb", config->buffer_size_kb);
    if (config->drain_period_ms)
        tl_metadata_int(scan->im, "ftrace_drain_period_ms", config->drain_period_ms);
}

static void read_sys_stats(tl_scan *scan, const Pb__SysStatsConfig *config) {
    enum { STAT_CPU_TIMES = 1 };
    bool cpu_times = !config->n_stat_counters; /* none stands for all */
    for (size_t i = 0; i < config->n_stat_counters; i++)
        cpu_times |= config->stat_counters[i] == STAT_CPU_TIMES;
    if (config->stat_period_ms && cpu_times) expect(scan, "cpu_times");
    expect(scan, "counter");
}

/* A vendor may add to the name, as in "gpu.counters.adreno". */
static void expect_source(tl_scan *scan, tl_str name) {
    static const struct {
        const char *source, *tables;
    } sources[] = {
        {"android.surfaceflinger.frametimeline", "frame"},
        {"android.log", "log"},
        {"android.packages_list", "package"},
        {"android.power", "counter"},
        {"gpu.counters", "counter"},
        {"linux.perf", "sample"},
        {"track_event", "slice"},
    };
    for (size_t i = 0; i < TL_COUNT(sources); i++)
        if (tl_str_starts(name, tl_str_of(sources[i].source))) expect(scan, sources[i].tables);
}

static void read_source(tl_scan *scan, const Pb__DataSourceConfig *source) {
    expect_source(scan, tl_pb_text(source->name));
    if (source->ftrace_config) {
        read_ftrace(scan, source->ftrace_config);
        scan->ftrace_buffer = source->target_buffer;
    }
    if (source->sys_stats_config) read_sys_stats(scan, source->sys_stats_config);
    if (source->process_stats_config && source->process_stats_config->proc_stats_poll_ms)
        expect(scan, "memory counter");
}

static void on_trace_config(tl_scan *scan, const tl_packet *packet, const void *message) {
    (void)packet;
    const Pb__TraceConfig *config = message;
    if (tl_scan_session(scan)->has_config) tl_scan_next_session(scan);
    tl_scan_session(scan)->has_config = true;
    for (size_t i = 0; i < config->n_data_sources; i++)
        if (config->data_sources[i]->config) read_source(scan, config->data_sources[i]->config);
    if (scan->ftrace_buffer < config->n_buffers)
        tl_metadata_int(scan->im, "buffer_size_kb", config->buffers[scan->ftrace_buffer]->size_kb);
    if (config->duration_ms) tl_metadata_int(scan->im, "duration_ms", config->duration_ms);
    tl_metadata_text(scan->im, "unique_session_name", TL_PB_TEXT(config, unique_session_name));
}

const tl_payload_def tl_config_payloads[] = {
    {PB_TracePacket_trace_config, on_trace_config},
    {0},
};
