/* An input's lines, one after another. */
#ifndef TL_FORMATS_TEXT_LINES_H
#define TL_FORMATS_TEXT_LINES_H

#include "parser/base/str.h"
#include "parser/input/input.h"

/* Set `peeker.input`; free with tl_unref(peeker.buffer.at). */
typedef struct {
    tl_peeker peeker;
    tl_str ahead;   /* what the buffer holds after the line */
    bool has_holes; /* that, or the line, holds a NUL */

    /* The current line. */
    tl_str text; /* without its newline; only the start of one that is too long */
    uint64_t number, offset, end;
    bool too_long, unended;
} tl_lines;

bool tl_lines_refill(tl_ctx *ctx, tl_lines *lines);

/* False at the end, and on failure. */
static inline bool tl_lines_next(tl_ctx *ctx, tl_lines *lines) {
    lines->offset = lines->end;
    lines->number++;
    lines->text = tl_str_cut(&lines->ahead, '\n');
    lines->end += lines->text.len + 1;
    return lines->ahead.at || tl_lines_refill(ctx, lines);
}

#endif
