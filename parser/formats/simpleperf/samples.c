/* The samples of a report. */
#include "parser/formats/simpleperf/report.h"

#include "parser/import/threads.h"
#include "parser/subjects/profile/profiler.h"
#include "parser/subjects/profile/samples.h"

enum { SAMPLE_TIME = 1, SAMPLE_TID, SAMPLE_FRAME, SAMPLE_PERIOD, SAMPLE_EVENT, SAMPLE_UNWINDING };
enum { FRAME_ADDRESS = 1, FRAME_FILE, FRAME_SYMBOL };
enum { UNWINDING_ERROR = 1 };

static bool has_error(tl_wire unwinding) {
    tl_wire_field field;
    return tl_wire_find(unwinding, TL_VARINT_TAG(UNWINDING_ERROR), &field) && field.value;
}

static bool is_well_formed(tl_wire message) {
    tl_wire_field field;
    while (tl_wire_next(&message, &field)) continue;
    return tl_wire_done(message);
}

bool tl_report_sample_read(tl_wire fields, tl_report_sample *sample) {
    *sample = (tl_report_sample){.fields = fields};
    for (tl_wire_field field; tl_wire_next(&fields, &field);) {
        switch (field.tag) {
        case TL_VARINT_TAG(SAMPLE_TIME): sample->ts = (int64_t)field.value; break;
        case TL_VARINT_TAG(SAMPLE_TID): sample->tid = (int32_t)field.value; break;
        case TL_VARINT_TAG(SAMPLE_PERIOD): sample->period = (int64_t)field.value; break;
        case TL_VARINT_TAG(SAMPLE_EVENT): sample->event = field.value; break;
        case TL_BYTES_TAG(SAMPLE_FRAME):
            if (!is_well_formed(tl_wire_inside(&field))) return false;
            sample->depth++;
            break;
        case TL_BYTES_TAG(SAMPLE_UNWINDING):
            sample->unwinding_failed = has_error(tl_wire_inside(&field));
            break;
        default: break;
        }
    }
    return tl_wire_done(fields) && (uint64_t)sample->ts <= TL_MAX_TS &&
           (uint64_t)sample->period <= TL_MAX_TS;
}

static void destroy(void *state) { tl_unref(((tl_frame_list *)state)->at); }

static const tl_module module = {sizeof(tl_frame_list), NULL, destroy};

static tl_frame frame_of(const tl_report *report, tl_wire fields) {
    uint64_t address = 0, file_id = 0, symbol = 0;
    for (tl_wire_field field; tl_wire_next(&fields, &field);) {
        if (field.tag == TL_VARINT_TAG(FRAME_ADDRESS)) address = field.value;
        if (field.tag == TL_VARINT_TAG(FRAME_FILE)) file_id = field.value;
        if (field.tag == TL_VARINT_TAG(FRAME_SYMBOL)) symbol = field.value;
    }
    tl_frame frame = TL_UNKNOWN_FRAME;
    frame.offset = (int64_t)address;
    int32_t found = tl_map_get(&report->file_of_id, file_id, -1);
    if (found < 0) return frame;
    const tl_report_file *file = &report->files.at[found];
    frame.dso = file->path;
    if (symbol >= file->symbols) return frame;
    frame.symbol = report->symbols.at[file->first_symbol + symbol];
    return frame;
}

static void read_frames(tl_import *im, tl_wire fields, tl_sample *row) {
    const tl_report *report = im->recording->stream.reader;
    tl_frame_list *frames = tl_import_state(im, &module);
    if (!frames) return;
    frames->len = 0;
    for (tl_wire_field field; tl_wire_next(&fields, &field);)
        if (field.tag == TL_BYTES_TAG(SAMPLE_FRAME))
            TL_PUSH(im->ctx, frames, tl_frame_named(im, frame_of(report, tl_wire_inside(&field))));
    row->leaf = frames->len ? frames->at[0] : tl_frame_named(im, TL_UNKNOWN_FRAME);
    row->stack_id = tl_stack_intern(im, frames->at, frames->len);
}

static tl_utid thread_of(tl_import *im, const tl_report *report, int32_t tid) {
    if (tid < 0) return TL_NIL32;
    int32_t found = tl_map_get(&report->thread_of_tid, (uint64_t)tid, -1);
    if (found < 0) return tl_thread(im, tid);
    tl_report_thread thread = report->threads.at[found];
    tl_utid utid = thread.pid < 0 ? tl_thread(im, tid) : tl_thread_claim(im, tid, thread.pid);
    if (utid > 0 && !tl_thread_row_of(im, utid)->name)
        tl_thread_name(im, utid, TL_NAME_KERNEL, tl_pool_get(im->recording->pool, thread.name));
    return utid;
}

static void import_sample(tl_import *im, int64_t ts, const void *data) {
    const tl_report_sample *sample = data;
    const tl_report *report = im->recording->stream.reader;
    int32_t listed = tl_map_get(&report->thread_of_tid, (uint64_t)sample->tid, -1);
    if (listed >= 0) thread_of(im, report, report->threads.at[listed].pid); /* for its name */
    tl_sample row = {.ts = ts,
                     .period = sample->period,
                     .utid = thread_of(im, report, sample->tid),
                     .cpu = TL_NIL16,
                     .unfinished = sample->unwinding_failed};
    if (sample->event < report->events.len) row.event = report->events.at[sample->event];
    if (!row.event)
        row.event = tl_import_format(im, "event %llu", (unsigned long long)sample->event);
    tl_perf_event_seen(im, row.event);
    if (!tl_stacks_wanted(im)) {
        tl_sample_add(im, &row);
        return;
    }

    tl_str event = tl_pool_get(im->recording->pool, row.event);
    if (report->traces_off_cpu && tl_str_equal(event, TL_STR(TL_SWITCH_EVENT)))
        row.period = tl_runs_wait(&report->runs, sample->tid, ts);
    read_frames(im, sample->fields, &row);
    tl_sample_add(im, &row);
}

void tl_report_decode(void *report, const tl_segment *segment, tl_batch *batch) {
    const tl_input *input = ((const tl_report *)report)->input;
    const uint8_t *at = tl_batch_read(batch, input, segment->offset, segment->len);
    for (size_t left = at ? segment->len : 0; left >= TL_REPORT_LENGTH_SIZE;) {
        size_t len = TL_MIN(tl_load_le32(at), left - TL_REPORT_LENGTH_SIZE);
        tl_wire message = {at + TL_REPORT_LENGTH_SIZE, at + TL_REPORT_LENGTH_SIZE + len};
        at = message.end;
        left -= TL_REPORT_LENGTH_SIZE + len;

        tl_wire_field field;
        tl_report_sample sample;
        if (!tl_wire_next(&message, &field) || field.tag != TL_BYTES_TAG(TL_REPORT_SAMPLE))
            continue;
        if (!tl_report_sample_read(tl_wire_inside(&field), &sample)) continue;
        tl_report_sample *copy = tl_batch_record(batch, sample.ts, import_sample, sizeof sample);
        if (copy) *copy = sample;
    }
}
