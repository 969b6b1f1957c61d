/* The scan's walk through the sound records, once every event is known. A file lists its events
 * first, so its segments are surveyed as they are framed, which saves reading them again. */
#include "parser/formats/perf/account.h"
#include "parser/formats/perf/events.h"
#include "parser/formats/perf/kernel.h"
#include "parser/formats/perf/overwrite.h"
#include "parser/formats/perf/simpleperf.h"
#include "parser/formats/perf/tasks.h"
#include "parser/import/loss.h"

#include <inttypes.h>
#include <stdlib.h>

enum { UPDATE_NAME = 2 };

typedef struct tl_perf_surveyor {
    tl_perf_scan *scan;
    size_t segments_done, skips_done;
    tl_perf_account account;
    tl_segment *segment;
    uint64_t offset;         /* of the record at hand */
    int64_t last_ts;         /* of the latest sample in the file so far, or TL_NIL */
    int64_t least, greatest; /* of the times that the sample before them bears out */
    int64_t end_ts;          /* of the latest record that is no sample */
} survey;

static void reject(const survey *s, const tl_perf_record *record, const char *why) {
    tl_damage(s->scan->im, s->last_ts, "skipped the %s record at byte %" PRIu64 "%s: %s",
              tl_perf_types[record->type].name, s->offset,
              tl_perf_place(s->scan->perf, s->segment->detail), why);
}

static bool is_sound(const survey *s, const tl_perf_record *record, tl_perf_fault fault) {
    _Static_assert(TL_MAX_CPUS == 1024, "the message names the limit");
    static const char *const reasons[] = {
        [TL_PERF_LONG_CHAIN] = "its call chain is longer than the record",
        [TL_PERF_TOO_SHORT] = "it is too short for its fields",
        [TL_PERF_BAD_TIME] = "its time is out of range",
        [TL_PERF_BAD_PERIOD] = "its period is out of range",
        [TL_PERF_BAD_CPU] = "its CPU is beyond the limit of 1024 CPUs",
    };
    if (reasons[fault]) reject(s, record, reasons[fault]);
    return fault == TL_PERF_SOUND;
}

static void weigh_time(survey *s, int64_t ts) {
    if (s->last_ts != TL_NIL && llabs(ts - s->last_ts) <= TL_MAX_STRAY) {
        s->least = TL_MIN(s->least, ts);
        s->greatest = TL_MAX(s->greatest, ts);
    }
    s->last_ts = ts;
}

static void survey_sample(survey *s, const tl_perf_record *record) {
    tl_perf_sample sample;
    tl_perf_fault fault = tl_perf_parse_sample(s->scan->perf, record, &sample);
    tl_perf_count_sample(&s->account, &sample, fault);
    if (!is_sound(s, record, fault) || sample.origin.is_total) return;
    tl_perf_rings_add(&s->scan->rings, sample.origin, record->size);
    weigh_time(s, sample.origin.ts);
    tl_simpleperf_note_sample(s->scan, &sample);
    s->segment->first_ts = TL_MIN(s->segment->first_ts, sample.origin.ts);
}

static void note_deferred_chain(const survey *s, const tl_perf_record *record) {
    tl_ctx *ctx = s->scan->im->ctx;
    tl_perf *perf = s->scan->perf;
    tl_perf_cursor body = record->body;
    uint64_t cookie = tl_perf_u64(&body), depth = tl_perf_u64(&body);
    if (depth > body.left / 8) {
        reject(s, record, "its call chain is longer than the record");
        return;
    }
    tl_perf_deferred chain = {.offset = s->offset + TL_PERF_HEADER_SIZE + 16,
                              .part = (uint32_t)s->segment->detail,
                              .size = (uint32_t)depth * 8};
    if (perf->deferred.len < INT32_MAX && TL_PUSH(ctx, &perf->deferred, chain))
        tl_map_put(ctx, &perf->deferred_of_cookie, cookie, (int32_t)perf->deferred.len - 1);
}

static void survey_other(survey *s, tl_perf_record record) {
    tl_perf_origin origin;
    if (!is_sound(s, &record, tl_perf_parse_origin(s->scan->perf, &record, &origin))) return;
    tl_perf_count_other(s->scan->im, &s->account, record, origin);
    tl_perf_rings_add(&s->scan->rings, origin, record.size);
    s->end_ts = TL_MAX(s->end_ts, origin.ts);
    tl_simpleperf_note_other(s->scan, &record, origin);
    if (record.type == TL_PERF_CALLCHAIN_DEFERRED) note_deferred_chain(s, &record);
    tl_perf_mmap mmap;
    if (!s->scan->perf->anchor && tl_perf_parse_mmap(&record, &mmap) && mmap.anchor.at)
        tl_perf_place_kernel(s->scan->im, s->scan->perf, &mmap);
    if (tl_perf_task_importer(record.type))
        s->segment->first_ts = TL_MIN(s->segment->first_ts, origin.ts);
}

static void update_event(tl_perf_scan *scan, tl_perf_cursor body) {
    uint64_t what = tl_perf_u64(&body);
    tl_perf_event *event = tl_perf_event_of(scan->perf, tl_perf_u64(&body));
    if (what == UPDATE_NAME && event) event->name = tl_import_text(scan->im, tl_perf_text(body));
}

static void survey_perfs_own(const survey *s, tl_perf_record record) {
    if (record.type == TL_PERF_EVENT_UPDATE) update_event(s->scan, record.body);
    if (record.type == TL_PERF_HEADER_BUILD_ID)
        tl_perf_read_build_id(s->scan, record.misc, record.body);
    if (record.type != TL_PERF_HEADER_FEATURE) return;
    uint64_t feature = tl_perf_u64(&record.body);
    if (!tl_perf_read_feature(s->scan, feature, record.body)) reject(s, &record, "it is malformed");
}

static void survey_segment(survey *s, tl_peeker *peeker) {
    tl_segment *segment = s->segment;
    const uint8_t *bytes = tl_peek(s->scan->im->ctx, peeker, segment->offset, segment->len);
    segment->first_ts = TL_MAX_TS;
    for (tl_perf_cursor c = {bytes, bytes ? segment->len : 0, s->scan->perf->big_endian}; c.left;) {
        s->offset = segment->offset + segment->len - c.left;
        tl_perf_record record = tl_perf_next_record(&c);
        bool known = tl_perf_type_known(record.type);
        if (!known && tl_simpleperf_owns(&record)) continue;
        s->account.records[known ? record.type : 0]++;
        if (record.type == TL_PERF_SAMPLE)
            survey_sample(s, &record);
        else if (known && record.type < TL_PERF_HEADER_ATTR)
            survey_other(s, record);
        else if (known)
            survey_perfs_own(s, record);
    }
}

/* The totals of --off-cpu are placed at the end, when every file has been mapped. */
static void settle_times(const survey *s) {
    tl_perf *perf = s->scan->perf;
    perf->earliest = s->greatest < 0 ? 0 : s->least - TL_MAX_STRAY;
    perf->latest = s->greatest < 0 ? TL_MAX_TS : s->greatest + TL_MAX_STRAY;
    int64_t last_sample = s->greatest;
    if (last_sample < 0 && s->last_ts != TL_NIL) last_sample = s->last_ts;
    perf->end_ts = TL_MAX(last_sample, s->end_ts <= perf->latest ? s->end_ts : 0);
    TL_EACH (segment, &s->scan->im->recording->stream.segments)
        segment->first_ts = TL_MIN(segment->first_ts, perf->end_ts);
}

static survey *survey_of(tl_perf_scan *scan) {
    if (scan->survey) return scan->survey;
    survey *s = scan->survey = tl_new(scan->im->ctx, sizeof *s, NULL);
    if (s) *s = (survey){scan, .last_ts = TL_NIL, .least = TL_MAX_TS, .greatest = -1};
    return s;
}

static void report_skips(survey *s) {
    for (; s->skips_done < s->scan->skips.len; s->skips_done++) {
        const tl_perf_skip *skip = &s->scan->skips.at[s->skips_done];
        if (skip->next_segment > s->segments_done) return;
        tl_damage(s->scan->im, s->last_ts, "%s", skip->message);
    }
}

void tl_perf_survey_segments(tl_perf_scan *scan, tl_peeker *peeker) {
    tl_stream *stream = &scan->im->recording->stream;
    survey *s = survey_of(scan);
    for (; s && s->segments_done < stream->segments.len; s->segments_done++) {
        if (!tl_ctx_ok(scan->im->ctx)) return;
        report_skips(s);
        s->segment = &stream->segments.at[s->segments_done];
        const tl_input *input = tl_perf_input(scan->perf, s->segment);
        if (peeker->input != input) peeker->buffer.len = 0;
        peeker->input = input;
        survey_segment(s, peeker);
    }
}

bool tl_perf_survey(tl_perf_scan *scan) {
    tl_peeker peeker = {0};
    tl_perf_survey_segments(scan, &peeker);
    tl_unref(peeker.buffer.at);
    if (!tl_ctx_ok(scan->im->ctx)) return false;
    report_skips(scan->survey);
    settle_times(scan->survey);
    scan->lost = tl_perf_report(scan->im, &scan->survey->account);
    return tl_ctx_ok(scan->im->ctx);
}
