/* Recognising Chrome's JSON, and the steps of its scan. */
#include "parser/formats/json/json.h"

#include "parser/base/utf8.h"
#include "parser/base/words.h"
#include "parser/formats/json/outline.h"
#include "parser/formats/text/text.h"
#include "parser/formats/text/unwrap.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"

#include <inttypes.h>

static tl_str without_blanks(tl_str text) {
    while (text.len && tl_json_is_blank(*text.at)) tl_advance(&text, 1);
    return text;
}

static bool has_key(tl_str text, tl_str quoted) {
    while (tl_take_through(&text, quoted))
        if (tl_str_starts(without_blanks(text), TL_STR(":"))) return true;
    return false;
}

static tl_recognition recognise_document(tl_str head) {
    enum { LONGEST_HEAD = 256 << 10 };
    tl_str text = without_blanks(tl_utf8_without_bom(head));
    if (tl_take(&text, TL_STR("["))) {
        bool lists_objects = tl_str_starts(without_blanks(text), TL_STR("{"));
        return lists_objects && has_key(text, TL_STR("\"ph\"")) ? TL_MINE : TL_NOT_MINE;
    }
    if (!tl_take(&text, TL_STR("{")) || !tl_str_starts(without_blanks(text), TL_STR("\"")))
        return TL_NOT_MINE;
    if (has_key(text, TL_STR("\"traceEvents\"")) || has_key(text, TL_STR("\"systemTraceEvents\"")))
        return TL_MINE;
    return head.len >= LONGEST_HEAD ? TL_PERHAPS_MINE : TL_NOT_MINE; /* they may come later */
}

/* A program may print a few lines before its trace. Returns their length, or 0. */
static size_t banner_length(tl_str head) {
    enum { MOST_LINES = 8 };
    tl_str rest = head;
    for (int i = 0; i < MOST_LINES && rest.len; i++) {
        tl_str start = without_blanks(tl_utf8_without_bom(rest));
        if (recognise_document(rest) == TL_MINE) return (size_t)(rest.at - head.at);
        tl_str line = tl_str_cut(&rest, '\n');
        if (tl_str_starts(start, TL_STR("<")) || memchr(line.at, '\0', line.len)) break;
    }
    return 0;
}

static tl_recognition recognise_utf8(tl_str head) {
    tl_recognition answer = recognise_document(head);
    return answer == TL_NOT_MINE && banner_length(head) ? TL_MINE : answer;
}

/* PowerShell's > writes UTF-16. The low bytes of its start are enough to tell. */
static tl_recognition recognise(tl_str head) {
    if (!tl_text_is_utf16(head)) return recognise_utf8(head);
    char low[4096];
    return recognise_utf8(tl_text_low_bytes(head, low, sizeof low));
}

static void destroy(void *block) {
    tl_json *json = block;
    tl_unref(json->input);
    tl_unref(json->text_reader);
}

static void decode(void *reader, const tl_segment *segment, tl_batch *batch) {
    const tl_json *json = reader;
    if (segment->queue == TL_QUEUE_ASIDE)
        tl_json_decode(json, segment, batch);
    else
        json->decode_text(json->text_reader, segment, batch);
}

/* Bazel's times start below zero. Beside the kernel's events they have to stand, and the decoder
 * drops those that are negative. */
static void settle_times(tl_import *im, tl_json *json, const tl_json_contents *contents) {
    if (contents->earliest_ts < 0 && !json->text_reader) {
        json->shift = -contents->earliest_ts;
        tl_metadata_int(im, "time_shift_ns", json->shift);
    }
    TL_EACH (segment, &im->recording->stream.segments) {
        if (segment->queue != TL_QUEUE_ASIDE) continue;
        int64_t ts = segment->first_ts == TL_JSON_NO_TIME ? 0 : segment->first_ts + json->shift;
        segment->first_ts = TL_MIN(TL_MAX(ts, 0), TL_MAX_TS);
    }
}

/* The text reader scans the text as if it were the file, and adds segments of its own. */
static void scan_system_text(tl_import *im, tl_json *json, tl_input *text) {
    tl_recording *recording = im->recording;
    tl_input *file = recording->input;
    size_t own_segments = recording->stream.segments.len;
    recording->input = tl_ref(text);
    bool scanned = tl_text_reader.scan(im);
    tl_unref(recording->input);
    recording->input = file;
    json->text_reader = recording->stream.reader;
    json->decode_text = recording->stream.decode;
    recording->stream.reader = NULL;
    if (scanned || im->ctx->status != TL_BAD_TRACE || !own_segments) return;

    im->ctx->status = TL_OK;
    TL_AUTO char *why = tl_format(im->ctx, "%s", im->ctx->message);
    recording->finish = NULL;
    if (recording->stream.segments.len > own_segments && why)
        tl_fail(im->ctx, TL_BAD_TRACE, "in systemTraceEvents, %s", why);
    else if (why)
        tl_note(im, "systemTraceEvents is left out: %s", why);
}

static bool fail_for_no_events(tl_import *im, const tl_json_contents *contents) {
    const char *damage = tl_first_damage(im);
    if (damage)
        return tl_fail(im->ctx, TL_BAD_TRACE, "it is JSON with no event that can be read: %s",
                       damage);
    if (contents->has_event_list)
        return tl_fail(im->ctx, TL_BAD_TRACE, "it is a JSON trace with no events");
    return tl_fail(im->ctx, TL_BAD_TRACE, "it is JSON, but no trace: it has no `traceEvents`");
}

/* Where the JSON starts. */
static uint64_t skip_banner(tl_import *im) {
    enum { HEAD = 64 << 10 };
    tl_peeker peeker = {im->recording->input};
    tl_str head = {(const char *)tl_peek(im->ctx, &peeker, 0, HEAD),
                   TL_MIN(peeker.input->size, HEAD)};
    size_t len = head.at ? banner_length(head) : 0;
    if (len) tl_damage(im, TL_NIL, "skipped %zu bytes at byte 0: text precedes the JSON", len);
    if (!len && head.at) len = head.len - tl_utf8_without_bom(head).len;
    tl_unref(peeker.buffer.at);
    return len;
}

static bool scan(tl_import *im) {
    tl_recording *recording = im->recording;
    bool was_utf16;
    if (!tl_text_unwrap(im, &was_utf16)) return false;
    TL_AUTO tl_json *json = tl_new(im->ctx, sizeof *json, destroy);
    if (!json) return false;
    *json = (tl_json){tl_ref(recording->input), &recording->catalog};

    tl_json_contents contents = {0};
    tl_json_scan(im, skip_banner(im), &contents);
    TL_AUTO tl_input *text = contents.system_text;
    if (text && text->size && tl_ctx_ok(im->ctx)) scan_system_text(im, json, text);
    if (!tl_ctx_ok(im->ctx)) return false;
    if (!contents.events && !json->text_reader) return fail_for_no_events(im, &contents);
    settle_times(im, json, &contents);
    recording->stream.concurrent = true;
    recording->stream.decode = decode;
    recording->stream.reader = tl_ref(json);
    return tl_ctx_ok(im->ctx);
}

const tl_reader tl_json_reader = {"json", recognise, scan};
