/* Going through the lines of a profile in text, and listing its segments. */
#include "parser/base/utf8.h"
#include "parser/base/words.h"
#include "parser/formats/stacks/stacks.h"
#include "parser/formats/text/unwrap.h"
#include "parser/import/loss.h"

#include <inttypes.h>

enum { SEGMENT = 64 << 10, UTF16_SAMPLE = 16 << 10 };

static tl_str whole_lines(tl_str text) {
    size_t len = text.len;
    while (len && text.at[len - 1] != '\n') len--;
    return (tl_str){text.at, len ? len : text.len};
}

/* What tells these formats apart is ASCII, so the low bytes of UTF-16 are enough. */
tl_recognition tl_stacks_recognise(tl_str head, bool (*test)(tl_str lines)) {
    char low[UTF16_SAMPLE];
    if (tl_text_is_utf16(head)) head = tl_text_low_bytes(head, low, sizeof low);
    if (!test(whole_lines(head))) return TL_NOT_MINE;
    return memchr(head.at, '\0', head.len) ? TL_PERHAPS_MINE : TL_MINE;
}

tl_str tl_stacks_line(tl_str text) {
    while (text.len && (text.at[text.len - 1] == '\r' || tl_is_blank(text.at[text.len - 1])))
        text.len--;
    return text.len && *text.at == '\xEF' ? tl_utf8_without_bom(text) : text;
}

static void destroy(void *block) { tl_unref(((tl_stacks_scan *)block)->lines.peeker.buffer.at); }

tl_stacks_scan *tl_stacks_scan_new(tl_import *im) {
    bool was_utf16;
    if (!tl_text_unwrap(im, &was_utf16)) return NULL;
    tl_recording *recording = im->recording;
    recording->stream.reader = tl_ref(recording->input);
    recording->stream.concurrent = true;
    tl_stacks_scan *scan = tl_new(im->ctx, sizeof *scan, destroy);
    if (!scan) return NULL;
    *scan = (tl_stacks_scan){im, .lines.peeker.input = recording->input, .last_ts = TL_NIL};
    return scan;
}

bool tl_stacks_next_line(tl_stacks_scan *scan) {
    tl_ctx *ctx = scan->im->ctx;
    while (ctx->status == TL_OK && tl_lines_next(ctx, &scan->lines)) {
        scan->line = tl_stacks_line(scan->lines.text);
        if (scan->lines.number == 1 && tl_contains(scan->line, TL_STR("\r")))
            return tl_fail(ctx, TL_BAD_TRACE, "its lines end in CR alone; convert them to LF");
        if (!scan->lines.too_long) return true;
        tl_stacks_end_segment(scan);
        tl_damage(scan->im, scan->last_ts, "line %" PRIu64 " is longer than the limit of %d bytes",
                  scan->lines.number, TL_MAX_LINE);
    }
    tl_stacks_end_segment(scan);
    return false;
}

void tl_stacks_begin_sample(tl_stacks_scan *scan, int64_t ts) {
    tl_segment *segment = &scan->segment;
    if (segment->len && scan->lines.offset - segment->offset >= SEGMENT)
        tl_stacks_end_segment(scan);
    if (!segment->len) *segment = (tl_segment){.first_ts = ts, .offset = scan->lines.offset};
    segment->first_ts = TL_MIN(segment->first_ts, ts);
    scan->last_ts = ts;
    tl_stacks_extend_sample(scan);
}

void tl_stacks_extend_sample(tl_stacks_scan *scan) {
    scan->segment.len = (uint32_t)(scan->lines.end - scan->segment.offset);
}

void tl_stacks_end_segment(tl_stacks_scan *scan) {
    tl_import *im = scan->im;
    if (scan->segment.len) TL_PUSH(im->ctx, &im->recording->stream.segments, scan->segment);
    scan->segment.len = 0;
    tl_import_scanned(im, scan->lines.offset);
}
