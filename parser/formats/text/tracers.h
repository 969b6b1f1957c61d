/* What the tracers print after a line's head in place of `EVENT: PAYLOAD`, and in their header. */
#ifndef TL_FORMATS_TEXT_TRACERS_H
#define TL_FORMATS_TEXT_TRACERS_H

#include "parser/formats/text/line.h"
#include "parser/stream/event.h"

/* Sets the line's event and payload, unless it gives TL_LINE_HEAD_ONLY. `text` is not empty. */
tl_line_kind tl_tracer_line_read(tl_str text, tl_line *line);

/* The same for the wakeup tracers' "261:120:R + [001] ...", which could pass for an event `261`. */
bool tl_tracer_switch_read(tl_str text, tl_line *line);

/* Puts what a `#` line says of the tracer, and of the section that it kept, into the metadata. */
void tl_tracer_header_read(tl_import *im, tl_str text);

#endif
