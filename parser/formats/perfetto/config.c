/* The recording's config, which tells "recorded, and none happened" from "not recorded". */
#include "parser/formats/perfetto/scan.h"
#include "parser/import/facts.h"
#include "parser/packets/payloads.h"
#include "protos/numbers.h"
#include "protos/service.pb-c.h"

/* `names` are tables and events, between spaces. */
static void ask(tl_scan *scan, const char *source, const char *names) {
    for (tl_str rest = tl_str_of(names); rest.at;)
        tl_recording_asked(scan->ctx, scan->im->recording, source, tl_str_cut(&rest, ' '));
}

/* NULL after the last. A trace may describe any number of further events. */
static const char *listed_name(const tl_catalog *catalog, size_t index) {
    return index < TL_KNOWN_EVENTS ? tl_catalog_name(catalog, index) : NULL;
}

static bool is_listed(const tl_catalog *catalog, tl_str name) {
    const char *known;
    for (size_t i = 0; name.len && (known = listed_name(catalog, i)); i++)
        if (known[0] == name.at[0] && tl_str_equal(name, tl_str_of(known))) return true;
    return false;
}

/* "group/name" or "name". A group's "*" stands for the known events that start with its name. */
static void ask_event(tl_scan *scan, tl_str name) {
    const tl_catalog *catalog = scan->reader->catalog;
    tl_recording *recording = scan->im->recording;
    tl_str group = tl_str_cut(&name, '/');
    if (!name.at) name = group;
    if (!tl_str_equal(name, TL_STR("*"))) {
        const char *source = is_listed(catalog, name) ? TL_SOURCE_FTRACE : TL_SOURCE_UNLISTED;
        tl_recording_asked(scan->ctx, recording, source, name);
        return;
    }
    for (size_t i = 0; listed_name(catalog, i); i++) {
        tl_str known = tl_str_of(listed_name(catalog, i));
        if (tl_str_starts(known, group) && known.at[group.len] == '_')
            tl_recording_asked(scan->ctx, recording, TL_SOURCE_FTRACE, known);
    }
}

/* Some of atrace's categories switch kernel events on. These are the ones that all kernels have. */
static void ask_category(tl_scan *scan, tl_str category) {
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
            ask(scan, TL_SOURCE_FTRACE, categories[i].events);
    TL_AUTO char *markers = tl_format(scan->ctx, "atrace_%.*s", TL_STR_ARGS(category));
    if (markers)
        tl_recording_asked(scan->ctx, scan->im->recording, TL_SOURCE_ATRACE, tl_str_of(markers));
}

static void read_ftrace(tl_scan *scan, const Pb__FtraceConfig *config) {
    for (size_t i = 0; i < config->n_ftrace_events; i++)
        ask_event(scan, tl_pb_text(config->ftrace_events[i]));
    for (size_t i = 0; i < config->n_atrace_categories; i++)
        ask_category(scan, tl_pb_text(config->atrace_categories[i]));
    for (size_t i = 0; i < config->n_atrace_apps; i++) {
        tl_str app = tl_pb_text(config->atrace_apps[i]);
        if (tl_str_equal(app, TL_STR("lmkd")) || tl_str_equal(app, TL_STR("*")))
            ask(scan, TL_SOURCE_ATRACE, "kill lmkd");
    }
    if (config->n_atrace_categories || config->n_atrace_apps) ask(scan, TL_SOURCE_ATRACE, "print");
    if (config->n_syscall_events) ask(scan, TL_SOURCE_FTRACE, "sys_enter sys_exit");
    if (config->n_syscall_events)
        tl_metadata_int(scan->im, "ftrace_syscall_filter", (int64_t)config->n_syscall_events);
    if (config->buffer_size_kb)
        tl_metadata_int(scan->im, "ftrace_buffer_size_kb", config->buffer_size_kb);
    if (config->drain_period_ms)
        tl_metadata_int(scan->im, "ftrace_drain_period_ms", config->drain_period_ms);
}

/* The tables that a source feeds. A vendor may add to its name, as in "gpu.counters.adreno". */
static tl_table_set feeds_of(const Pb__DataSourceConfig *source) {
    static const struct {
        const char *name;
        tl_table_set tables;
    } sources[] = {
        {"android.surfaceflinger.frametimeline", "frame"},
        {"android.log", "log"},
        {"android.packages_list", "package"},
        {"android.power", "counter"},
        {"android.cpu_per_uid", "counter"},
        {"android.gpu.memory", "counter"},
        {"android.heapprofd", "heap_allocation"},
        {"android.java_hprof", "heap_object"},
        {"android.kernel_wakelocks", "counter"},
        {"android.network_packets", "slice"},
        {"android.polled_state", "counter"},
        {"android.system_property", "slice counter"},
        {"gpu.log", "slice"},
        {"gpu.renderstages", "slice"},
        {"gpu.counters", "counter"},
        {"linux.perf", "sample"},
        {"linux.process_stats", "process thread memory counter time_in_state"},
        {"linux.sys_stats", "counter cpu_times"},
        {"linux.system_info", "cpu"},
        {"track_event", "slice counter"},
    };
    for (size_t i = 0; i < TL_COUNT(sources); i++)
        if (tl_str_starts(tl_pb_text(source->name), tl_str_of(sources[i].name)))
            return sources[i].tables;
    return TL_EVERY_TABLE;
}

/* Only a source that shows that it runs even when nothing happens is asked for anything. A poll, a
 * frame or a list of packages is its own evidence. */
static void read_source(tl_scan *scan, const Pb__DataSourceConfig *source) {
    tl_str name = tl_pb_text(source->name);
    uint32_t buffer = TL_MIN(source->target_buffer, TL_MAX_BUFFERS - 1);
    tl_scan_add_tables(scan, &scan->file->buffers[buffer].feeds, feeds_of(source));
    if (tl_str_starts(name, TL_STR(TL_SOURCE_PROFILER))) ask(scan, TL_SOURCE_PROFILER, "sample");
    if (tl_str_starts(name, TL_STR(TL_SOURCE_TRACK_EVENT)))
        ask(scan, TL_SOURCE_TRACK_EVENT, "slice");
    if (source->ftrace_config) {
        read_ftrace(scan, source->ftrace_config);
        scan->file->ftrace_buffer = buffer;
    }
}

static void on_trace_config(tl_scan *scan, const tl_packet *packet, const void *message) {
    (void)packet;
    const Pb__TraceConfig *config = message;
    if (tl_scan_session(scan)->has_config) tl_scan_next_session(scan);
    tl_scan_session(scan)->has_config = true;
    for (size_t i = 0; i < config->n_data_sources; i++)
        if (config->data_sources[i]->config) read_source(scan, config->data_sources[i]->config);
    if (scan->file->ftrace_buffer < config->n_buffers)
        tl_metadata_int(scan->im, "buffer_size_kb",
                        config->buffers[scan->file->ftrace_buffer]->size_kb);
    if (config->duration_ms) tl_metadata_int(scan->im, "duration_ms", config->duration_ms);
    tl_metadata_text(scan->im, "unique_session_name", TL_PB_TEXT(config, unique_session_name));
}

const tl_payload_def tl_config_payloads[] = {
    {PB_TracePacket_trace_config, on_trace_config},
    {0},
};
