/* Each wrapping is poured into a spool. */
#include "parser/formats/text/unwrap.h"

#include "parser/base/words.h"
#include "parser/import/loss.h"
#include "parser/input/inflate.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

enum {
    PIECE = 64 << 10,
    LONGEST_BANNER = 4 << 10,
};

bool tl_text_is_utf16(tl_str head) {
    return tl_str_starts(head, TL_STR("\xFF\xFE")) || tl_str_starts(head, TL_STR("\xFE\xFF"));
}

tl_str tl_text_low_bytes(tl_str head, char *out, size_t size) {
    bool little_endian = head.at[0] == '\xFF';
    size_t len = 0;
    for (size_t at = little_endian ? 2 : 3; at < head.len && len < size; at += 2)
        out[len++] = head.at[at];
    return (tl_str){out, len};
}

size_t tl_text_zlib_start(tl_str head) {
    tl_str rest = {head.at, TL_MIN(head.len, LONGEST_BANNER)};
    if (!tl_take_through(&rest, TL_STR("TRACE:"))) return 0;
    while (tl_take(&rest, TL_STR("\r"))) continue;
    if (!tl_take(&rest, TL_STR("\nx")) || !rest.len || ('x' << 8 | (uint8_t)*rest.at) % 31)
        return 0;
    return rest.at - 1 - head.at;
}

static void convert(tl_import *im, iconv_t converter, tl_input *spool) {
    const tl_input *input = im->recording->input;
    size_t out_size = 2 * (size_t)PIECE;
    TL_AUTO char *in = tl_array(im->ctx, PIECE, 1);
    TL_AUTO char *out = tl_array(im->ctx, out_size, 1);
    for (uint64_t offset = 0; offset < input->size && tl_ctx_ok(im->ctx);) {
        size_t len = TL_MIN(input->size - offset, PIECE), left = len, room = out_size;
        char *from = in, *to = out;
        if (!tl_input_read(im->ctx, input, offset, len, in)) return;
        bool stopped = iconv(converter, &from, &left, &to, &room) == (size_t)-1;
        bool is_bad = stopped && (errno == EILSEQ || offset + len == input->size);
        tl_spool_append(im->ctx, spool, out, out_size - room);
        offset += len - left;
        if (!is_bad) continue;
        tl_damage(im, TL_NIL, "the UTF-16 text is cut or broken at byte %" PRIu64, offset);
        return;
    }
}

static void pour_utf16(tl_import *im, tl_input *spool) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        tl_fail(im->ctx, TL_BAD_TRACE, "cannot convert its UTF-16: %s", strerror(errno));
        return;
    }
    convert(im, converter, spool);
    iconv_close(converter);
}

/* Takes out the `added` carriage returns that a terminal put before each newline. */
static size_t restore_newlines(char *bytes, size_t len, size_t added) {
    size_t kept = 0;
    for (size_t i = 0; i < len; i++) {
        for (size_t n = 0; bytes[i] == '\n' && n < added && kept && bytes[kept - 1] == '\r'; n++)
            kept--;
        bytes[kept++] = bytes[i];
    }
    return kept;
}

/* `adb shell` treats the stream as it does the banner, whose line end thus tells what to undo. */
static void pour_zlib(tl_import *im, tl_input *spool, tl_str head, uint64_t offset) {
    const tl_input *input = im->recording->input;
    size_t added = 0;
    while (head.at[offset - 2 - added] == '\r') added++;
    TL_AUTO tl_inflater *inflater = tl_inflater_new(im->ctx, spool);
    TL_AUTO char *piece = tl_array(im->ctx, PIECE + TL_SLACK, 1);
    if (!inflater || !piece || !tl_inflater_begin(im->ctx, inflater, TL_ZLIB)) return;
    tl_inflated result = TL_INFLATE_PARTIAL;
    for (size_t len; offset < input->size && result <= TL_INFLATE_PARTIAL; offset += len) {
        len = TL_MIN(input->size - offset, PIECE);
        if (!tl_input_read(im->ctx, input, offset, len, piece)) return;
        /* Their newline may be in the next piece. */
        while (len + added > PIECE && piece[len - 1] == '\r') len--;
        size_t kept = added ? restore_newlines(piece, len, added) : len;
        result = tl_inflater_feed(im->ctx, inflater, piece, kept);
        /* Old atrace writes stale bytes after its stream, and a shell its prompt. */
        if (result == TL_INFLATE_WHOLE && tl_contains((tl_str){piece, kept}, TL_STR("TRACE:\n"))) {
            tl_damage(im, TL_NIL,
                      "a second recording follows atrace's compressed stream, and was left "
                      "out; split the file");
            return;
        }
    }
    if (result != TL_INFLATE_WHOLE)
        tl_damage(im, TL_NIL, "atrace's compressed stream is %s byte %" PRIu64,
                  result == TL_INFLATE_PARTIAL ? "cut at" : "corrupt before", offset);
}

bool tl_text_unwrap(tl_import *im, bool *was_utf16) {
    tl_input *input = im->recording->input;
    char bytes[LONGEST_BANNER];
    tl_str head = {bytes, TL_MIN(input->size, sizeof bytes)};
    if (!tl_input_read(im->ctx, input, 0, head.len, bytes)) return false;
    *was_utf16 = tl_text_is_utf16(head);
    size_t zlib_start = tl_text_zlib_start(head);
    if (!zlib_start && !*was_utf16) return true;
    TL_AUTO tl_input *spool = tl_spool_new(im->ctx);
    if (!spool) return false;
    if (*was_utf16)
        pour_utf16(im, spool);
    else
        pour_zlib(im, spool, head, zlib_start);
    if (!tl_ctx_ok(im->ctx) || !tl_input_unchanged(im->ctx, input)) return false;
    im->recording->input = tl_ref(spool);
    tl_unref(input);
    return true;
}
