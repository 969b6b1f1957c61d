/* Reading the line that the buffer does not hold whole. */
#include "parser/formats/text/lines.h"

#include "parser/base/limits.h"

enum { WINDOW = 64 << 10, SHOWN = 256 };

static tl_str peek(tl_ctx *ctx, tl_lines *lines, uint64_t offset, size_t len) {
    const uint8_t *bytes = tl_ctx_ok(ctx) ? tl_peek(ctx, &lines->peeker, offset, len) : NULL;
    return (tl_str){(const char *)bytes,
                    bytes ? TL_MIN(len, lines->peeker.input->size - offset) : 0};
}

static void skip_long_line(tl_ctx *ctx, tl_lines *lines) {
    for (tl_str rest = {0}; !rest.at && lines->end < lines->peeker.input->size && tl_ctx_ok(ctx);) {
        rest = peek(ctx, lines, lines->end, WINDOW);
        lines->end += tl_str_cut(&rest, '\n').len;
    }
    lines->text = peek(ctx, lines, lines->offset, SHOWN);
}

bool tl_lines_refill(tl_ctx *ctx, tl_lines *lines) {
    uint64_t size = lines->peeker.input->size;
    if (lines->offset >= size) return false;
    static const size_t windows[] = {WINDOW, TL_MAX_LINE + 1};
    for (size_t i = 0; i < TL_COUNT(windows) && !lines->ahead.at; i++) {
        lines->ahead = peek(ctx, lines, lines->offset, windows[i]);
        lines->has_holes = lines->ahead.len && memchr(lines->ahead.at, '\0', lines->ahead.len);
        lines->text = tl_str_cut(&lines->ahead, '\n');
    }
    lines->end = lines->offset + lines->text.len;
    lines->too_long = lines->text.len > TL_MAX_LINE;
    if (lines->too_long) skip_long_line(ctx, lines);
    lines->unended = lines->end == size;
    lines->end += !lines->unended;
    return tl_ctx_ok(ctx);
}
