/* The kernel's account of its buffers. Every flush repeats it, and the last reading stands. */
#include "parser/import/facts.h"
#include "parser/perfetto/payloads.h"
#include "protos/ftrace.pb-c.h"
#include "protos/numbers.h"

#include <stdio.h>

enum { START, END };

/* An empty buffer's oldest event has a huge time. */
static int64_t nanoseconds(bool present, double seconds) {
    double ns = seconds * 1e9;
    if (!present || !(ns >= 0)) return TL_NIL;
    return ns < 0x1p63 ? (int64_t)ns : INT64_MAX;
}

static void set_row(tl_scan *scan, int phase, const Pb__FtraceCpuStats *stats) {
    if (stats->cpu >= TL_MAX_CPUS) return tl_skip(scan->im, "impossible_cpu");
    tl_rows *rows = &scan->im->rows[TL_TABLE_FTRACE_STATS];
    tl_scanned_cpu *cpu = tl_scan_cpu(scan, stats->cpu);
    if (!cpu) return;
    if (!cpu->stats_rows[phase]) {
        if (!tl_import_row(scan->im, TL_TABLE_FTRACE_STATS)) return;
        cpu->stats_rows[phase] = (int32_t)rows->len;
    }
    ((tl_ftrace_stats_row *)rows->at)[cpu->stats_rows[phase] - 1] = (tl_ftrace_stats_row){
        .entries = TL_PB_INT(stats, entries),
        .overrun = TL_PB_INT(stats, overrun),
        .commit_overrun = TL_PB_INT(stats, commit_overrun),
        .dropped_events = TL_PB_INT(stats, dropped_events),
        .read_events = TL_PB_INT(stats, read_events),
        .bytes_read = TL_PB_INT(stats, bytes_read),
        .oldest_event_ts = nanoseconds(stats->has_oldest_event_ts, stats->oldest_event_ts),
        .now_ts = nanoseconds(stats->has_now_ts, stats->now_ts),
        .phase = tl_import_text(scan->im, phase == START ? TL_STR("start") : TL_STR("end")),
        .cpu = (int16_t)stats->cpu};
}

typedef TL_VEC(char) text;

static void add_errors(tl_scan *scan, text *all, const char *kind,
                       const ProtobufCBinaryData *errors, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!errors[i].len) continue;
        tl_skip(scan->im, "ftrace_setup_errors");
        size_t most = strlen(kind) + errors[i].len + sizeof "; : ";
        if (!TL_RESERVE(scan->ctx, all, all->len + most)) return;
        all->len += snprintf(all->at + all->len, most, "%s%s: %.*s", all->len ? "; " : "", kind,
                             TL_STR_ARGS(tl_pb_text(errors[i])));
    }
}

static void report_setup(tl_scan *scan, const Pb__FtraceStats *stats) {
    text all = {0};
    add_errors(scan, &all, "unknown", stats->unknown_ftrace_events, stats->n_unknown_ftrace_events);
    add_errors(scan, &all, "failed", stats->failed_ftrace_events, stats->n_failed_ftrace_events);
    add_errors(scan, &all, "atrace", &stats->atrace_errors, 1);
    add_errors(scan, &all, "in use", &stats->exclusive_feature_error, 1);
    tl_metadata_text(scan->im, "ftrace_setup_errors", (tl_str){all.at, all.len});
    tl_unref(all.at);
}

static void report_parse_errors(tl_scan *scan, const Pb__FtraceStats *stats) {
    enum { ZERO_DATA_LENGTH = 12 }; /* harmless: some kernels pad a page so */
    for (size_t i = 0; i < stats->n_ftrace_parse_errors; i++) {
        int32_t error = stats->ftrace_parse_errors[i];
        if (error == ZERO_DATA_LENGTH) {
            tl_stat_set(scan->im, "ftrace_abi_errors_skipped_zero_data_length", TL_INFO, TL_NIL, 1);
        } else {
            tl_stat_set(scan->im, "ftrace_parse_errors", TL_DATA_LOSS, error, 1);
            scan->unparsed_pages = true;
        }
    }
}

static void on_ftrace_stats(tl_scan *scan, const tl_packet *packet, const void *message) {
    static const char *const kprobe_stats[][2] = {
        {"ftrace_kprobe_hits_begin", "ftrace_kprobe_misses_begin"},
        {"ftrace_kprobe_hits_end", "ftrace_kprobe_misses_end"}};
    const Pb__FtraceStats *stats = message;
    if (stats->phase != 1 && stats->phase != 2)
        return tl_skip(scan->im, "ftrace_stats_unknown_phase");
    int phase = stats->phase - 1;
    for (size_t i = 0; i < stats->n_cpu_stats; i++) set_row(scan, phase, stats->cpu_stats[i]);
    report_parse_errors(scan, stats);
    if (stats->kprobe_stats) {
        tl_stat_set(scan->im, kprobe_stats[phase][0], TL_INFO, TL_NIL, stats->kprobe_stats->hits);
        tl_stat_set(scan->im, kprobe_stats[phase][1], TL_INFO, TL_NIL, stats->kprobe_stats->misses);
    }
    if (stats->has_cpu_buffer_size_pages)
        tl_metadata_int(scan->im, "ftrace_buffer_size_pages", stats->cpu_buffer_size_pages);
    if (phase == END) return;
    tl_scan_session(scan)->keeps_leftovers |= stats->preserve_ftrace_buffer;
    if (!packet->sequence->reported_setup) report_setup(scan, stats);
    packet->sequence->reported_setup = true;
}

const tl_payload_def tl_ftrace_stats_payloads[] = {
    {PB_TracePacket_ftrace_stats, on_ftrace_stats},
    {0},
};
