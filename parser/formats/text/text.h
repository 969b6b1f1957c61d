/* The reader of ftrace text: tracefs's `trace` and `trace_pipe`, `trace-cmd report`, atrace's
 * output and systrace HTML. A segment is a run of whole lines, and its `detail` the number of the
 * first. */
#ifndef TL_FORMATS_TEXT_TEXT_H
#define TL_FORMATS_TEXT_TEXT_H

#include "parser/formats/text/line.h"
#include "parser/formats/text/running.h"
#include "parser/import/import.h"

extern const tl_reader tl_text_reader;

/* What holds for the whole text. */
typedef struct {
    tl_line_clock clock; /* these two as the first event's line shows */
    bool has_flags;
    bool padded; /* every event's line ends in blanks, as when copied from a terminal */
} tl_text_style;

/* Lists the segments and tells the import of loss and damage. Fails if there is no event. */
bool tl_text_scan(tl_import *im, bool was_utf16, tl_text_style *style, tl_running *running);

/* Gives the recording's stream its decoder. */
bool tl_text_decoder_begin(tl_ctx *ctx, tl_recording *recording, tl_text_style style,
                           tl_running *running);

#endif
