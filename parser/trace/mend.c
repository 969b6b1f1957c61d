/* Both faults can be undone exactly. */
#include "parser/trace/mend.h"

#include "parser/import/loss.h"

enum { HEAD = 256 << 10, LONGEST_BANNER = 16 << 10 };

ptrdiff_t tl_magic_offset(tl_str head, tl_str magic) {
    const char *found = memmem(head.at, TL_MIN(head.len, LONGEST_BANNER), magic.at, magic.len);
    if (!found || found == head.at) return found ? 0 : -1;
    size_t before = (size_t)(found - head.at);
    bool binary_follows = memchr(found, '\0', TL_MIN(head.len - before, magic.len + 16));
    return found[-1] == '\n' && !memchr(head.at, '\0', before) && binary_follows ? (ptrdiff_t)before
                                                                                 : -1;
}

/* In binary data that nothing has touched, an LF seldom follows a CR, and never always. */
static bool has_crlf(tl_str data) {
    int count = 0;
    for (tl_str line; line = tl_str_cut(&data, '\n'), data.at; count++)
        if (!line.len || line.at[line.len - 1] != '\r') return false;
    return count >= 3;
}

/* The byte after the last one is readable, and is the input's next if it has one. */
static size_t drop_crs(const uint8_t *bytes, size_t len, uint8_t *out) {
    size_t kept = 0;
    for (size_t i = 0; i < len; i++)
        if (bytes[i] != '\r' || bytes[i + 1] != '\n') out[kept++] = bytes[i];
    return kept;
}

static tl_input *copy_from(tl_ctx *ctx, tl_peeker *peeker, uint64_t start, bool crlf) {
    TL_AUTO tl_input *copy = tl_spool_new(ctx);
    TL_AUTO uint8_t *mended = tl_array(ctx, HEAD, 1);
    for (uint64_t at = start; at < peeker->input->size && tl_ctx_ok(ctx); at += HEAD) {
        size_t len = TL_MIN(peeker->input->size - at, HEAD);
        const uint8_t *bytes = tl_peek(ctx, peeker, at, len + 1);
        if (bytes)
            tl_spool_append(ctx, copy, crlf ? mended : bytes,
                            crlf ? drop_crs(bytes, len, mended) : len);
    }
    return tl_ctx_ok(ctx) && tl_input_unchanged(ctx, peeker->input) ? tl_ref(copy) : NULL;
}

static void mend(tl_import *im, tl_peeker *peeker, tl_str head, size_t start) {
    bool crlf = has_crlf((tl_str){head.at + start, head.len - start});
    tl_input *copy = start || crlf ? copy_from(im->ctx, peeker, start, crlf) : NULL;
    if (!copy) return;
    tl_unref(im->recording->input);
    im->recording->input = copy;
    if (start)
        tl_damage(im, TL_NIL,
                  "skipped a banner of text from byte 0 to byte %zu, where the data begins; "
                  "keep the recorder's messages out of its output",
                  start);
    if (crlf)
        tl_damage(im, TL_NIL,
                  "each LF from byte %zu on had been turned into CRLF, as `adb shell` and "
                  "`ssh -t` do, and was turned back; use `adb exec-out` or `adb pull`",
                  start);
}

bool tl_mend_input(tl_import *im, const tl_str *magics) {
    tl_peeker peeker = {im->recording->input};
    tl_str head = {(const char *)tl_peek(im->ctx, &peeker, 0, HEAD),
                   TL_MIN(peeker.input->size, HEAD)};
    ptrdiff_t start = -1;
    for (; head.at && magics->at && start < 0; magics++) start = tl_magic_offset(head, *magics);
    if (start >= 0) mend(im, &peeker, head, (size_t)start);
    tl_unref(peeker.buffer.at);
    return tl_ctx_ok(im->ctx);
}
