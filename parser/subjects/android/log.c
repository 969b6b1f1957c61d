/* Android's log. Its lines come in batches, each line stamped by the wall clock. They may be older
 * than the recording and name threads that are long gone, so they make no thread or process. */
#include "parser/subjects/android/log.h"

#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/packets/lookup.h"
#include "protos/numbers.h"

#include <inttypes.h>
#include <stdio.h>

extern tl_subject tl_log_subject;

typedef struct {
    int64_t ts;
    int32_t tid, pid;
    tl_utid utid;
    tl_upid upid;
    tl_string_id level, buffer, tag, message;
    int8_t priority;
} tl_log_row;

#define TL_ROW tl_log_row
static const tl_column_def log_columns[] = {
    TL_TS_COLUMN,
    TL_ID_COLUMN(utid, "The thread; nil if nothing else in the trace tells of it"),
    TL_ID_COLUMN(upid, "The process, likewise"),
    TL_ID_COLUMN(tid, "As the line gives it"),
    TL_ID_COLUMN(pid, "As the line gives it"),
    TL_INT_COLUMN(priority, "",
                  "From 2 (verbose) to 7 (fatal), if the log tells it; in `journal`, syslog's"),
    TL_TEXT_COLUMN(level,
                   "What that means: `verbose`, `debug`, `info`, `warn`, `error` or `fatal`"),
    TL_TEXT_COLUMN(buffer, "Such as `main`, `system`, `events`, `crash`, `kernel` or `journal`"),
    TL_TEXT_COLUMN(tag, "Its tag"),
    TL_TEXT_COLUMN(message, "Its text; for a binary event, its fields as `name=value`"),
    {0},
};
#undef TL_ROW

static tl_table_def tl_log_table = {
    .name = "log",
    .doc = "The lines of Android's log or of systemd's journal, or the records of a kernel log.",
    .row_size = sizeof(tl_log_row),
    .columns = log_columns,

};

typedef struct {
    TL_VEC(char) text;
    tl_map old_threads, old_processes; /* by tid and pid: those that the trace did not see start */
} log_state;

static void destroy(void *block) {
    log_state *state = block;
    tl_unref(state->text.at);
    tl_map_free(&state->old_threads);
    tl_map_free(&state->old_processes);
}

static void list_old_tasks(tl_import *im, log_state *state) {
    for (tl_utid utid = (tl_utid)tl_import_len(im, &tl_thread_table); utid-- > 1;)
        if (tl_thread_row_of(im, utid)->start_ts == TL_NIL)
            tl_map_put(im->ctx, &state->old_threads, tl_thread_row_of(im, utid)->tid, utid);
    for (tl_upid upid = (tl_upid)tl_import_len(im, &tl_process_table); upid-- > 1;) {
        const tl_process_row *row = tl_process_row_of(im, upid);
        if (row->start_ts == TL_NIL || row->start_ts < im->start_ts)
            tl_map_put(im->ctx, &state->old_processes, row->pid, upid);
    }
}

/* Finds the writers of whom the trace had not yet told, and forgets those of another process. */
static void finish(tl_import *im, void *block) {
    if (!tl_import_len(im, &tl_log_table)) return;
    log_state *state = block;
    list_old_tasks(im, state);
    tl_log_row *rows = tl_import_array(im, &tl_log_table);
    for (size_t i = 0; i < tl_import_len(im, &tl_log_table); i++) {
        tl_log_row *row = &rows[i];
        if (row->utid == TL_NIL32) row->utid = tl_map_get(&state->old_threads, row->tid, TL_NIL32);
        tl_upid upid = row->utid == TL_NIL32 ? TL_NIL32 : tl_thread_row_of(im, row->utid)->upid;
        if (upid != TL_NIL32 && tl_process_row_of(im, upid)->pid != row->pid)
            row->utid = TL_NIL32;
        else if (upid != TL_NIL32)
            row->upid = upid;
        if (row->upid == TL_NIL32)
            row->upid = tl_map_get(&state->old_processes, row->pid, TL_NIL32);
    }
}

static void append(tl_import *im, log_state *state, tl_str text) {
    if (!text.len || !TL_RESERVE(im->ctx, &state->text, state->text.len + text.len)) return;
    memcpy(state->text.at + state->text.len, text.at, text.len);
    state->text.len += text.len;
}

static void append_arg(tl_import *im, log_state *state, const Pb__LogArg *arg) {
    char number[32] = "";
    if (arg->has_int_value) snprintf(number, sizeof number, "%" PRId64, arg->int_value);
    if (arg->has_float_value) snprintf(number, sizeof number, "%g", arg->float_value);
    if (state->text.len) append(im, state, TL_STR(" "));
    append(im, state, tl_pb_text(arg->name));
    append(im, state, TL_STR("="));
    append(im, state, arg->has_string_value ? tl_pb_text(arg->string_value) : tl_str_of(number));
}

static tl_string_id message_of(tl_import *im, log_state *state, const Pb__LogLine *line) {
    if (!line->n_args) return tl_import_text(im, tl_pb_text(line->message));
    state->text.len = 0;
    append(im, state, tl_pb_text(line->message));
    for (size_t i = 0; i < line->n_args; i++) append_arg(im, state, line->args[i]);
    return tl_import_text(im, (tl_str){state->text.at, state->text.len});
}

enum { VERBOSE = 2, DEBUG, INFO, WARN, ERROR, FATAL };

static const char *const levels[] = {"verbose", "debug", "info", "warn", "error", "fatal"};

/* Android's priority for each of syslog's and the kernel's. */
static const int8_t priorities[] = {FATAL, FATAL, FATAL, ERROR, WARN, INFO, INFO, DEBUG};

static tl_str syslog_level(size_t level) { return tl_str_of(levels[priorities[level] - VERBOSE]); }

void tl_log_from_kernel(tl_import *im, int64_t ts, int level, tl_str message) {
    tl_log_row *row = tl_import_row(im, &tl_log_table);
    if (!row) return;
    *row = (tl_log_row){.ts = ts,
                        .tid = TL_NIL32,
                        .pid = TL_NIL32,
                        .utid = TL_NIL32,
                        .upid = TL_NIL32,
                        .buffer = tl_import_text(im, TL_STR("kernel")),
                        .message = tl_import_text(im, message),
                        .priority = TL_NIL8};
    if (level < 0) return;
    row->priority = priorities[level];
    row->level = tl_import_text(im, syslog_level((size_t)level));
}

static void on_line(tl_import *im, int64_t ts, const void *data) {
    static const char *const buffers[] = {"main",  "radio", "events",   "system",
                                          "crash", "stats", "security", "kernel"};
    const Pb__LogLine *line = ((const tl_payload *)data)->message;
    tl_log_row *row = tl_import_row(im, &tl_log_table);
    if (!row) return;
    log_state *state = tl_state(im, &tl_log_subject);

    /* Binary events have no priority, and the kernel's lines no thread. */
    uint32_t priority = line->prio < VERBOSE ? INFO : TL_MIN(line->prio, FATAL);
    tl_utid utid = tl_thread_find(im, line->tid);
    tl_upid upid = tl_process_find(im, line->pid);
    *row = (tl_log_row){
        .ts = ts,
        .tid = line->tid,
        .pid = line->pid,
        .utid = utid > 0 ? utid : TL_NIL32,
        .upid = upid > 0 ? upid : TL_NIL32,
        .level = tl_import_text(im, tl_str_of(levels[priority - VERBOSE])),
        .buffer = tl_import_text(
            im, tl_str_of(line->log_id < TL_COUNT(buffers) ? buffers[line->log_id] : NULL)),
        .tag = tl_import_text(im, TL_PB_TEXT(line, tag)),
        .message = message_of(im, state, line),
        .priority = (int8_t)priority};
}

static void queue_line(tl_scan *scan, const tl_packet *packet, tl_wire line) {
    static const tl_payload_def def = {PB_TracePacket_android_log, .in_time = on_line,
                                       .part = &pb__log_line__descriptor, .aside = true};
    tl_scan_queue_stamped(scan, packet, &def, line,
                          (tl_stamp){PB_LogLine_timestamp, TL_CLOCK_REALTIME, 1});
}

static bool set_stats(tl_scan *scan, tl_wire bytes) {
    const Pb__LogStats *stats =
        tl_unpack(scan->ctx, &scan->scratch, &pb__log_stats__descriptor, bytes);
    if (!stats) return false;
    tl_tally_set(scan->im, "android_log_num_total", TL_INFO, TL_NIL, (int64_t)stats->num_total,
                 TL_HARMLESS);
    tl_tally_set(scan->im, "android_log_num_skipped", TL_INFO, TL_NIL, (int64_t)stats->num_skipped,
                 TL_HARMLESS);
    if (stats->num_failed)
        tl_tally_set(scan->im, "android_log_num_failed", TL_ERROR, TL_NIL,
                     (int64_t)stats->num_failed,
                     TL_HARMS("log", "The recorder could not parse lines of the log"));
    return true;
}

static bool scan_log(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    tl_recording_expect(scan->ctx, scan->im->recording, TL_STR("log"));
    for (tl_wire_field field; tl_wire_next(&bytes, &field);) {
        if (field.tag == TL_BYTES_TAG(PB_AndroidLog_events))
            queue_line(scan, packet, tl_wire_inside(&field));
        if (field.tag == TL_BYTES_TAG(PB_AndroidLog_stats) &&
            !set_stats(scan, tl_wire_inside(&field)))
            return false;
    }
    return tl_wire_done(bytes);
}

/* The journal has syslog's priorities, which run the other way: 0 is an emergency. */
static void on_journal_line(tl_import *im, int64_t ts, const void *data) {
    const Pb__JournalEntry *line = ((const tl_payload *)data)->message;
    tl_log_row *row = tl_import_row(im, &tl_log_table);
    if (!row) return;
    bool has_priority = line->has_prio && line->prio < TL_COUNT(priorities);
    int32_t pid = (int32_t)line->pid, tid = line->has_tid ? (int32_t)line->tid : pid;
    tl_utid utid = tl_thread_find(im, tid);
    tl_upid upid = tl_process_find(im, pid);
    *row = (tl_log_row){
        .ts = ts,
        .tid = tid,
        .pid = pid,
        .utid = utid > 0 ? utid : TL_NIL32,
        .upid = upid > 0 ? upid : TL_NIL32,
        .level = tl_import_text(im, has_priority ? syslog_level(line->prio) : (tl_str){0}),
        .buffer = tl_import_text(im, TL_STR("journal")),
        .tag = tl_import_text(im, line->has_tag ? tl_pb_text(line->tag) : TL_PB_TEXT(line, comm)),
        .message = tl_import_text(im, tl_pb_text(line->message)),
        .priority = (int8_t)(has_priority ? (int)line->prio : TL_NIL8)};
}

static bool scan_journal(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    static const tl_payload_def def = {PB_TracePacket_journald_event, .in_time = on_journal_line,
                                       .aside = true};
    tl_recording_expect(scan->ctx, scan->im->recording, TL_STR("log"));
    tl_wire_field total, failed;
    bool has_total = tl_wire_find(bytes, TL_VARINT_TAG(PB_JournalEntry_num_total), &total);
    bool has_failed = tl_wire_find(bytes, TL_VARINT_TAG(PB_JournalEntry_num_failed), &failed);
    if (has_total)
        tl_tally_set(scan->im, "systemd_journal_num_total", TL_INFO, TL_NIL, (int64_t)total.value,
                     TL_HARMLESS);
    if (has_failed && failed.value)
        tl_tally_set(scan->im, "systemd_journal_num_failed", TL_ERROR, TL_NIL,
                     (int64_t)failed.value,
                     TL_HARMS("log", "The recorder could not read lines of the journal"));
    if (!has_total && !has_failed) tl_scan_queue(scan, packet, &def, bytes);
    return true;
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_journald_event, .in_scan = scan_journal, .feeds = "log"},
    {PB_TracePacket_android_log, .in_scan = scan_log, .feeds = "log"},
    {0},
};

static const tl_recipe recipes[] = {
    {"log", .config = {{"android.log", "android_log_config",
                        "log_ids: LID_DEFAULT\n"
                        "log_ids: LID_SYSTEM\n"
                        "log_ids: LID_CRASH"}}},
    {0},
};

tl_subject tl_log_subject = {
    .name = "log",
    .tables = TL_TABLES(&tl_log_table),
    .packets = packets,
    .recipes = recipes,
    .state_size = sizeof(log_state),
    .finish = finish,
    .destroy = destroy,
};
