/* The kernel's account of its buffers. Every flush repeats it, and the last reading stands. */
#include "parser/subjects/kernel/ftrace_stats.h"
#include "parser/formats/perfetto/scan.h"
#include "parser/import/facts.h"
#include "parser/packets/payloads.h"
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

static tl_ftrace_stats_row *row_of(const tl_scan *scan, const tl_scanned_cpu *cpu, int phase) {
    tl_ftrace_stats_row *rows = tl_import_array(scan->im, &tl_ftrace_stats_table);
    return &rows[cpu->stats_rows[phase] - 1];
}

static void put_row(tl_scan *scan, tl_scanned_cpu *cpu, int phase, tl_ftrace_stats_row row) {
    if (!cpu->stats_rows[phase]) {
        if (!tl_import_row(scan->im, &tl_ftrace_stats_table)) return;
        cpu->stats_rows[phase] = (int32_t)tl_import_len(scan->im, &tl_ftrace_stats_table);
    }
    *row_of(scan, cpu, phase) = row;
}

/* `total` plus a counter's growth. One that went down was reset on the way. */
static int64_t grown(int64_t total, int64_t start, int64_t end) {
    if (end < 0) return total;
    int64_t growth = start >= 0 && end >= start ? end - start : end;
    int64_t sum;
    return __builtin_add_overflow(TL_MAX(total, 0), growth, &sum) ? INT64_MAX : sum;
}

/* Adds a later recording's growth to the end row, which less the start row then tells of all. */
static void add_later_readings(tl_scan *scan, tl_scanned_cpu *cpu) {
    bool whole = cpu->has_later[START] && cpu->has_later[END];
    cpu->has_later[START] = cpu->has_later[END] = false;
    if (!whole) return;
    const tl_ftrace_stats_row *start = &cpu->later[START];
    tl_ftrace_stats_row end = cpu->later[END];
    if (cpu->stats_rows[START] && cpu->stats_rows[END]) {
        const tl_ftrace_stats_row *total = row_of(scan, cpu, END);
        end.overrun = grown(total->overrun, start->overrun, end.overrun);
        end.commit_overrun =
            grown(total->commit_overrun, start->commit_overrun, end.commit_overrun);
        end.dropped_events =
            grown(total->dropped_events, start->dropped_events, end.dropped_events);
        end.read_events = grown(total->read_events, start->read_events, end.read_events);
    } else {
        put_row(scan, cpu, START, *start);
    }
    put_row(scan, cpu, END, end);
}

void tl_scan_finish_ftrace_stats(tl_scan *scan) {
    TL_EACH (cpu, &scan->file->cpus) add_later_readings(scan, cpu);
}

static void take_reading(tl_scan *scan, int phase, const Pb__FtraceCpuStats *stats) {
    if (stats->cpu >= TL_MAX_CPUS) {
        tl_discard(
            scan->im, TL_NIL, "impossible_cpu",
            TL_HARMS("ftrace_stats", "The kernel's counters were dropped for CPUs past the limit"));
        return;
    }
    tl_scanned_cpu *cpu = tl_scan_cpu(scan, stats->cpu);
    if (!cpu) return;
    uint32_t session = (uint32_t)scan->packets->sessions.len;
    if (cpu->stats_session && cpu->stats_session != session) {
        add_later_readings(scan, cpu);
        cpu->joins_stats = true;
    }
    cpu->stats_session = session;
    tl_ftrace_stats_row row = {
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
    if (cpu->joins_stats) {
        cpu->later[phase] = row;
        cpu->has_later[phase] = true;
    } else {
        put_row(scan, cpu, phase, row);
    }
}

typedef TL_VEC(char) text;

static void add_errors(tl_scan *scan, text *all, const char *kind,
                       const ProtobufCBinaryData *errors, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!errors[i].len) continue;
        tl_discard(scan->im, TL_NIL, "ftrace_setup_errors", TL_HARMLESS);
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

static void fail(tl_scan *scan, tl_str source_or_event) {
    tl_recording_failed(scan->ctx, scan->im->recording, source_or_event);
}

/* Each is "group/name" or "name". */
static void fail_events(tl_scan *scan, const ProtobufCBinaryData *events, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tl_str name = tl_pb_text(events[i]);
        tl_str group = tl_str_cut(&name, '/');
        if (!name.at) name = group;
        fail(scan, name);
        if (tl_str_equal(name, TL_STR("print"))) fail(scan, TL_STR(TL_SOURCE_ATRACE));
    }
}

static void note_failures(tl_scan *scan, const Pb__FtraceStats *stats) {
    fail_events(scan, stats->unknown_ftrace_events, stats->n_unknown_ftrace_events);
    fail_events(scan, stats->failed_ftrace_events, stats->n_failed_ftrace_events);
    if (stats->atrace_errors.len || stats->exclusive_feature_error.len)
        fail(scan, TL_STR(TL_SOURCE_ATRACE));
    if (!stats->exclusive_feature_error.len) return;
    fail(scan, TL_STR(TL_SOURCE_FTRACE));
    fail(scan, TL_STR(TL_SOURCE_UNLISTED));
}

static void report_parse_errors(tl_scan *scan, const Pb__FtraceStats *stats) {
    for (size_t i = 0; i < stats->n_ftrace_parse_errors; i++) {
        int32_t error = stats->ftrace_parse_errors[i];
        if (error == TL_ZERO_DATA_LENGTH) {
            tl_tally_set(scan->im, "ftrace_abi_errors_skipped_zero_data_length", TL_INFO, TL_NIL, 1,
                         TL_HARMLESS);
        } else {
            tl_tally_set(scan->im, "ftrace_parse_errors", TL_DATA_LOSS, error, 1, TL_HARMLESS);
            scan->file->unparsed_pages = true;
        }
    }
}

static void on_ftrace_stats(tl_scan *scan, const tl_packet *packet, const void *message) {
    static const char *const kprobe_stats[][2] = {
        {"ftrace_kprobe_hits_begin", "ftrace_kprobe_misses_begin"},
        {"ftrace_kprobe_hits_end", "ftrace_kprobe_misses_end"}};
    const Pb__FtraceStats *stats = message;
    tl_scan_session(scan)->has_ftrace_stats = true;
    note_failures(scan, stats);
    if (stats->phase != 1 && stats->phase != 2) {
        tl_discard(
            scan->im, TL_NIL, "ftrace_stats_unknown_phase",
            TL_HARMS(
                "ftrace_stats",
                "Readings of the kernel's counters were dropped, as they are of an unknown phase"));
        return;
    }
    int phase = stats->phase - 1;
    for (size_t i = 0; i < stats->n_cpu_stats; i++) take_reading(scan, phase, stats->cpu_stats[i]);
    report_parse_errors(scan, stats);
    if (stats->kprobe_stats) {
        tl_tally_set(scan->im, kprobe_stats[phase][0], TL_INFO, TL_NIL, stats->kprobe_stats->hits,
                     TL_HARMLESS);
        tl_tally_set(scan->im, kprobe_stats[phase][1], TL_INFO, TL_NIL, stats->kprobe_stats->misses,
                     TL_HARMLESS);
    }
    if (stats->has_cpu_buffer_size_pages)
        tl_metadata_int(scan->im, "ftrace_buffer_size_pages", stats->cpu_buffer_size_pages);
    if (phase == END) return;
    tl_scan_session(scan)->keeps_leftovers |= stats->preserve_ftrace_buffer;
    if (!packet->sequence->reported_setup) report_setup(scan, stats);
    packet->sequence->reported_setup = true;
}

const tl_payload_def tl_ftrace_stats_payloads[] = {
    {PB_TracePacket_ftrace_stats, on_ftrace_stats, .feeds = "ftrace_stats"},
    {0},
};
