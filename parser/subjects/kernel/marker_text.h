/* The text of a marker in the style of atrace: `KIND|tgid|`, and the fields of that kind. */
#ifndef TL_SUBJECTS_KERNEL_MARKER_TEXT_H
#define TL_SUBJECTS_KERNEL_MARKER_TEXT_H

#include "parser/base/str.h"

#include <stdint.h>

typedef struct {
    char kind;
    int32_t tgid;
    tl_str name, track;
    int64_t value; /* a counter's, or the cookie */
} tl_marker;

/* What was written, without the end of the line. */
static inline tl_str tl_marker_text(tl_str text) {
    while (text.len && (text.at[text.len - 1] == '\n' || text.at[text.len - 1] == '\0')) text.len--;
    return text;
}

/* False if the text is no marker. */
bool tl_marker_parse(tl_str text, tl_marker *marker);

#endif
