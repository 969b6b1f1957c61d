/* `systemTraceEvents` is one string that may be most of the file, so it is unescaped in pieces. */
#include "parser/formats/json/json.h"
#include "parser/formats/json/parser.h"
#include "parser/import/loss.h"

#include <inttypes.h>

enum { PIECE = 64 << 10, LONGEST_ESCAPE = 12 /* a pair of surrogates */ };

typedef struct {
    tl_ctx *ctx;
    tl_input *spool;
} sink;

static int on_string(void *arg, const unsigned char *text, size_t len) {
    sink *to = arg;
    return !len || tl_spool_append(to->ctx, to->spool, text, len);
}

/* Up to the closing quote or, failing that, a place near the end that is in no escape. */
static size_t piece_length(tl_str text) {
    size_t len = 0, safe = 0;
    while (len < text.len && text.at[len] != '"') {
        bool is_escape = text.at[len] == '\\';
        bool is_low_surrogate = is_escape && text.at[len + 1] == 'u' &&
                                (text.at[len + 2] | ' ') == 'd' && (text.at[len + 3] | ' ') >= 'c';
        if (!is_low_surrogate && len + LONGEST_ESCAPE <= text.len) safe = len;
        size_t step = 1;
        if (is_escape) step = text.at[len + 1] == 'u' ? 6 : 2;
        if (len + step > text.len) return text.len < PIECE ? len : safe;
        len += step;
    }
    return len < PIECE || !safe ? len : safe;
}

uint64_t tl_json_pour_string(tl_import *im, tl_peeker *peeker, uint64_t offset, tl_input *spool) {
    static const yajl_callbacks callbacks = {.yajl_string = on_string};
    const uint64_t size = peeker->input->size;
    TL_AUTO char *quoted = tl_array(im->ctx, PIECE + 2, 1);
    tl_json_parser parser = {0};
    sink to = {im->ctx, spool};
    bool is_closed = false, is_broken = false;
    for (offset++; !is_closed && offset < size && tl_ctx_ok(im->ctx);) {
        tl_str text = {(const char *)tl_peek(im->ctx, peeker, offset, PIECE),
                       TL_MIN(size - offset, PIECE)};
        if (!text.at) break;
        size_t len = piece_length(text);
        is_closed = len < text.len && text.at[len] == '"';
        if (!len && !is_closed) break;
        quoted[0] = quoted[len + 1] = '"';
        memcpy(quoted + 1, text.at, len);
        tl_str piece = {quoted, len + 2};
        if (tl_json_parser_start(im->ctx, &parser, piece, &callbacks, &to) &&
            !tl_json_parse(&parser, piece) && !is_broken) {
            is_broken = true;
            tl_damage(im, TL_NIL,
                      "skipped part of systemTraceEvents at byte %" PRIu64
                      ": it is not a valid string",
                      offset);
        }
        offset += len + is_closed;
    }
    tl_unref(parser.room);
    if (is_closed) return offset;
    tl_damage(im, TL_NIL, "the file is cut short at byte %" PRIu64 ", in systemTraceEvents", size);
    return size;
}
