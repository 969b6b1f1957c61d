/* Both faults can be undone exactly. */
#include "parser/import/repair.h"

#include "parser/import/loss.h"

enum { HEAD = 256 << 10, LONGEST_BANNER = 16 << 10 };

static bool is_text(uint8_t byte) { return byte >= ' ' || (byte && strchr("\t\n\r\033", byte)); }

size_t tl_banner_len(tl_str head) {
    size_t len = 0;
    while (len < TL_MIN(head.len, LONGEST_BANNER) && is_text(head.at[len])) len++;
    return len;
}

ptrdiff_t tl_magic_offset(tl_str head, const tl_str *magics) {
    enum { NEAR = 16 }; /* text may quote a magic, but then no binary data follows so soon */
    size_t text = tl_banner_len(head);
    for (const tl_str *magic = magics; magic->at; magic++) {
        if (tl_str_starts(head, *magic)) return 0;
        if (text == head.len || text == LONGEST_BANNER) continue;
        for (size_t at = text - TL_MIN(text, magic->len + NEAR); at <= text; at++)
            if (at && (at == text || head.at[at - 1] == '\n') &&
                tl_str_starts((tl_str){head.at + at, head.len - at}, *magic))
                return (ptrdiff_t)at;
    }
    return -1;
}

/* In binary data that nothing has touched, an LF seldom follows a CR, and never always. */
bool tl_has_crlf(tl_str head, int least) {
    size_t text = tl_banner_len(head);
    if (text == LONGEST_BANNER || tl_str_starts(head, TL_STR("\n"))) return false;
    tl_str data = {head.at + text, head.len - text};
    int count = 0;
    while (true) {
        tl_str line = tl_str_cut(&data, '\n');
        if (!data.at) break; /* no LF ends it */
        if (!line.len || line.at[line.len - 1] != '\r') return false;
        count++;
    }
    return count >= least;
}

/* The byte after the last one is readable, and is the input's next if it has one. */
static size_t drop_crs(const uint8_t *bytes, size_t len, uint8_t *out) {
    size_t kept = 0;
    for (size_t i = 0; i < len; i++)
        if (bytes[i] != '\r' || bytes[i + 1] != '\n') out[kept++] = bytes[i];
    return kept;
}

static tl_input *copy_of(tl_ctx *ctx, tl_peeker *peeker) {
    TL_AUTO tl_input *copy = tl_spool_new(ctx);
    TL_AUTO uint8_t *repaired = tl_array(ctx, HEAD, 1);
    for (uint64_t at = 0; at < peeker->input->size && tl_ctx_ok(ctx); at += HEAD) {
        size_t len = TL_MIN(peeker->input->size - at, HEAD);
        const uint8_t *bytes = tl_peek(ctx, peeker, at, len + 1);
        if (bytes) tl_spool_append(ctx, copy, repaired, drop_crs(bytes, len, repaired));
    }
    return tl_ctx_ok(ctx) && tl_input_unchanged(ctx, peeker->input) ? tl_ref(copy) : NULL;
}

/* Absent on failure. Every load comes here, and most go no further, so it does not read ahead. */
static tl_str head_of(tl_ctx *ctx, tl_peeker *peeker) {
    size_t len = TL_MIN(peeker->input->size, HEAD);
    if (!tl_peeker_fill(ctx, peeker, 0, len)) return (tl_str){0};
    return (tl_str){(const char *)peeker->buffer.at, len};
}

static tl_input *undo_once(tl_ctx *ctx, const tl_input *input, int least) {
    tl_peeker peeker = {input};
    tl_str head = head_of(ctx, &peeker);
    tl_input *copy = head.at && tl_has_crlf(head, least) ? copy_of(ctx, &peeker) : NULL;
    tl_unref(peeker.buffer.at);
    return copy;
}

/* Windows adds its own CR to that of `adb shell`. */
tl_input *tl_without_crlf(tl_ctx *ctx, const tl_input *input, int least) {
    TL_AUTO tl_input *once = undo_once(ctx, input, least);
    TL_AUTO tl_input *twice = once ? undo_once(ctx, once, TL_SURELY_CRLF) : NULL;
    return tl_ctx_ok(ctx) ? tl_ref(twice ? twice : once) : NULL;
}

void tl_report_crlf(tl_import *im) {
    tl_damage(im, TL_NIL,
              "each LF from byte 0 on had been turned into CRLF, as `adb shell` and `ssh -t` do, "
              "and was turned back; use `adb exec-out` or `adb pull`");
}

bool tl_skip_banner(tl_import *im, tl_input *input, ptrdiff_t (*start_of)(tl_str head)) {
    tl_peeker peeker = {input};
    tl_str head = head_of(im->ctx, &peeker);
    ptrdiff_t start = head.at ? start_of(head) : 0;
    tl_unref(peeker.buffer.at);
    if (start <= 0) return tl_ctx_ok(im->ctx);
    tl_input_drop_front(input, start);
    tl_damage(im, TL_NIL,
              "skipped a banner of text from byte 0 to byte %td, where the data begins; "
              "keep the recorder's messages out of its output",
              start);
    return tl_ctx_ok(im->ctx);
}

bool tl_repair_input(tl_import *im, ptrdiff_t (*start_of)(tl_str head)) {
    tl_input **input = &im->recording->input;
    tl_input *repaired = tl_without_crlf(im->ctx, *input, TL_SURELY_CRLF);
    if (repaired) {
        tl_unref(*input);
        *input = repaired;
        tl_report_crlf(im);
    }
    return tl_ctx_ok(im->ctx) && tl_skip_banner(im, *input, start_of);
}
