/* Recognising simpleperf's report, and its scan. */
#include "parser/formats/simpleperf/report.h"

#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/repair.h"
#include "parser/import/threads.h"

#include <inttypes.h>

enum { MAGIC_SIZE = 10, HEADER_SIZE = 12, SEGMENT = 64 << 10 };
enum { TOTALS_LOST = 2 };
enum { FILE_ID = 1, FILE_PATH, FILE_SYMBOL };
enum { THREAD_TID = 1, THREAD_PID, THREAD_NAME };
enum { META_EVENT = 1, META_PACKAGE, META_OFF_CPU = 6 };
enum { SWITCH_IN = 1, SWITCH_TIME, SWITCH_TID };

static ptrdiff_t start_of(tl_str head) {
    static const tl_str magics[] = {TL_MAGIC("SIMPLEPERF\1\0"), {0}};
    return tl_str_starts(head, TL_STR("SIMPLEPERF")) ? 0 : tl_magic_offset(head, magics);
}

static tl_recognition recognise(tl_str head) { return start_of(head) < 0 ? TL_NOT_MINE : TL_MINE; }

static void destroy(void *block) {
    tl_report *report = block;
    tl_unref(report->input);
    tl_unref(report->files.at);
    tl_unref(report->threads.at);
    tl_unref(report->symbols.at);
    tl_unref(report->events.at);
    tl_map_free(&report->file_of_id);
    tl_map_free(&report->thread_of_tid);
    tl_unref(report->runs.times.at);
}

typedef struct {
    tl_import *im;
    tl_report *report;
    tl_peeker peeker;
    tl_segment segment; /* under way, unless its length is 0 */
    int64_t last_ts;
    bool has_meta_info;
} scanner;

static uint64_t number_in(tl_wire message, int number) {
    tl_wire_field field;
    return tl_wire_find(message, TL_VARINT_TAG(number), &field) ? field.value : 0;
}

static tl_string_id text_in(tl_import *im, tl_wire message, int number) {
    tl_wire_field field;
    if (!tl_wire_find(message, TL_BYTES_TAG(number), &field)) return TL_NO_STRING;
    return tl_import_text(im, tl_wire_text(&field));
}

static void note_run(scanner *s, int32_t tid, uint64_t ts) {
    bool may_be_needed = s->report->traces_off_cpu || !s->has_meta_info;
    if (may_be_needed && ts <= TL_MAX_TS)
        tl_runs_add(s->im->ctx, &s->report->runs, tid, (int64_t)ts);
}

static bool read_sample(scanner *s, tl_wire fields) {
    tl_report_sample sample;
    if (!tl_report_sample_read(fields, &sample)) return false;
    s->segment.first_ts = TL_MIN(s->segment.first_ts, sample.ts);
    s->last_ts = sample.ts;
    note_run(s, sample.tid, (uint64_t)sample.ts);
    return true;
}

static void read_totals(tl_import *im, tl_wire fields) {
    int64_t lost = (int64_t)TL_MIN(number_in(fields, TOTALS_LOST), (uint64_t)TL_MAX_TS);
    tl_metadata_int(im, "lost_events", lost);
    if (!lost) return;
    TL_AUTO char *reason = tl_format(
        im->ctx, "simpleperf lost %" PRId64 " samples; record with a lower -f or a larger -m",
        lost);
    tl_loss loss = {TL_LAYER_KERNEL, TL_ALL_CPUS, lost, reason, "sample"};
    if (reason) tl_loss_add(im, loss, TL_NIL, TL_NIL);
}

static void read_file(tl_import *im, tl_report *report, tl_wire fields) {
    tl_report_file file = {text_in(im, fields, FILE_PATH), report->symbols.len};
    uint64_t id = number_in(fields, FILE_ID);
    for (tl_wire_field field; tl_wire_next(&fields, &field);)
        if (field.tag == TL_BYTES_TAG(FILE_SYMBOL))
            TL_PUSH(im->ctx, &report->symbols, tl_import_text(im, tl_wire_text(&field)));
    file.symbols = report->symbols.len - file.first_symbol;
    if (report->files.len < INT32_MAX && TL_PUSH(im->ctx, &report->files, file))
        tl_map_put(im->ctx, &report->file_of_id, id, (int32_t)report->files.len - 1);
}

static void read_thread(tl_import *im, tl_report *report, tl_wire fields) {
    tl_report_thread thread = {(int32_t)number_in(fields, THREAD_PID),
                               text_in(im, fields, THREAD_NAME)};
    if (report->threads.len < INT32_MAX && TL_PUSH(im->ctx, &report->threads, thread))
        tl_map_put(im->ctx, &report->thread_of_tid, number_in(fields, THREAD_TID),
                   (int32_t)report->threads.len - 1);
}

static void read_meta_info(scanner *s, tl_wire fields) {
    tl_import *im = s->im;
    s->has_meta_info = true;
    s->report->traces_off_cpu = number_in(fields, META_OFF_CPU);
    if (s->report->traces_off_cpu) tl_metadata_text(im, "trace_offcpu", TL_STR("true"));
    for (tl_wire_field field; tl_wire_next(&fields, &field);) {
        if (field.tag == TL_BYTES_TAG(META_EVENT))
            TL_PUSH(im->ctx, &s->report->events, tl_import_text(im, tl_wire_text(&field)));
        if (field.tag == TL_BYTES_TAG(META_PACKAGE))
            tl_metadata_text(im, "app_package_name", tl_wire_text(&field));
    }
}

/* False if it is malformed. One of an unknown kind is not. */
static bool read_message(scanner *s, tl_wire message) {
    tl_wire_field one;
    if (!tl_wire_next(&message, &one) || !one.bytes) return false;
    tl_wire fields = tl_wire_inside(&one);
    switch (one.tag >> 3) {
    case TL_REPORT_SAMPLE: return read_sample(s, fields) && tl_wire_done(message);
    case TL_REPORT_TOTALS: read_totals(s->im, fields); break;
    case TL_REPORT_FILE: read_file(s->im, s->report, fields); break;
    case TL_REPORT_THREAD: read_thread(s->im, s->report, fields); break;
    case TL_REPORT_META_INFO: read_meta_info(s, fields); break;
    case TL_REPORT_SWITCH:
        if (number_in(fields, SWITCH_IN))
            note_run(s, (int32_t)number_in(fields, SWITCH_TID), number_in(fields, SWITCH_TIME));
        break;
    default: return true;
    }
    for (tl_wire_field field; tl_wire_next(&fields, &field);) continue;
    return tl_wire_done(fields) && tl_wire_done(message);
}

/* Ends the segment under way, and begins another at `next`. */
static void end_segment(scanner *s, uint64_t next) {
    tl_import *im = s->im;
    if (s->segment.first_ts != INT64_MAX)
        TL_PUSH(im->ctx, &im->recording->stream.segments, s->segment);
    s->segment = (tl_segment){.first_ts = INT64_MAX, .offset = next};
    tl_import_scanned(im, next);
}

/* Whether a message begins here: its length must be that of its one field. */
static bool message_begins(scanner *s, uint64_t offset, uint32_t *len) {
    enum { LONGEST_START = TL_REPORT_LENGTH_SIZE + 1 + 10 };
    uint64_t left = s->report->input->size - offset, inner;
    if (left < TL_REPORT_LENGTH_SIZE + 2) return false;
    const uint8_t *at = tl_peek(s->im->ctx, &s->peeker, offset, LONGEST_START);
    if (!at) return false;
    *len = tl_load_le32(at);
    at += TL_REPORT_LENGTH_SIZE;
    if (*len < 2 || *len > TL_MAX_PACKET || *len > left - TL_REPORT_LENGTH_SIZE) return false;
    if (*at >= 0x80 || (*at & 7) != TL_WIRE_BYTES) return false;
    ptrdiff_t size = tl_varint(at + 1, &inner);
    return size < *len && inner == (uint64_t)(*len - 1 - size);
}

static bool is_end_mark(scanner *s, uint64_t offset) {
    if (s->report->input->size - offset != TL_REPORT_LENGTH_SIZE) return false;
    const uint8_t *at = tl_peek(s->im->ctx, &s->peeker, offset, TL_REPORT_LENGTH_SIZE);
    return at && tl_load_le32(at) == 0;
}

/* Returns where the next sound message begins, or the file's size. */
static uint64_t salvage(scanner *s, uint64_t from) {
    uint64_t size = s->report->input->size, to = TL_MIN(from + 1, size);
    uint32_t len;
    while (to < size && tl_ctx_ok(s->im->ctx) && !message_begins(s, to, &len) &&
           !is_end_mark(s, to))
        to++;
    if (to < size)
        tl_damage(s->im, s->last_ts,
                  "the message at byte %" PRIu64 " is corrupt; skipped %" PRIu64
                  " bytes to the next sound one",
                  from, to - from);
    else
        tl_damage(s->im, s->last_ts,
                  "the report is cut short or corrupt at byte %" PRIu64
                  "; the names of functions and threads, which come last, may be missing",
                  from);
    end_segment(s, to);
    return to;
}

static void read_messages(scanner *s) {
    uint64_t offset = HEADER_SIZE;
    end_segment(s, offset);
    while (tl_ctx_ok(s->im->ctx) && !is_end_mark(s, offset)) {
        uint32_t len;
        if (!message_begins(s, offset, &len)) {
            offset = salvage(s, offset);
            if (offset == s->report->input->size) return;
            continue;
        }
        const uint8_t *at = tl_peek(s->im->ctx, &s->peeker, offset + TL_REPORT_LENGTH_SIZE, len);
        if (at && !read_message(s, (tl_wire){at, at + len}))
            tl_damage(s->im, s->last_ts, "the message at byte %" PRIu64 " is malformed", offset);
        offset += TL_REPORT_LENGTH_SIZE + len;
        s->segment.len = (uint32_t)(offset - s->segment.offset);
        if (s->segment.len >= SEGMENT) end_segment(s, offset);
    }
    end_segment(s, offset);
}

static bool check_header(tl_ctx *ctx, const tl_input *input) {
    uint8_t version[2];
    if (input->size < HEADER_SIZE)
        return tl_fail(ctx, TL_BAD_TRACE, "this simpleperf report is cut short in its header");
    if (!tl_input_read(ctx, input, MAGIC_SIZE, sizeof version, version)) return false;
    if (version[0] == 1 && version[1] == 0) return true;
    return tl_fail(ctx, TL_BAD_TRACE, "this simpleperf report is of version %d, and only 1 is read",
                   version[0] | version[1] << 8);
}

static bool scan(tl_import *im) {
    tl_recording *recording = im->recording;
    tl_report *report = recording->stream.reader = tl_new(im->ctx, sizeof *report, destroy);
    if (!report || !tl_repair_input(im, start_of)) return false;
    report->input = tl_ref(recording->input);
    if (!check_header(im->ctx, report->input)) return false;

    scanner s = {im, report, {report->input}, {.first_ts = INT64_MAX}, .last_ts = TL_NIL};
    read_messages(&s);
    tl_unref(s.peeker.buffer.at);
    const char *damage = tl_first_damage(im);
    if (damage && !recording->stream.segments.len)
        return tl_fail(im->ctx, TL_BAD_TRACE, "this simpleperf report has no samples: %s", damage);
    if (report->traces_off_cpu) tl_runs_sort(&report->runs);
    recording->stream.decode = tl_report_decode;
    recording->stream.concurrent = true;
    recording->finish = tl_processes_name_for_main_threads;
    tl_recording_mark(recording, "sample stack_frame perf_events");
    return tl_ctx_ok(im->ctx);
}

const tl_reader tl_simpleperf_reader = {"simpleperf", recognise, scan};
