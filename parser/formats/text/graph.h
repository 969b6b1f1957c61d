/* The lines of the function_graph tracer. tracefs gives them a head of their own:
 *
 *     [SECONDS |] CPU) [NAME-TID |] [FLAGS |] [DURATION us] |    NAME() {
 *
 * From the duration on, that is also the payload that `trace-cmd report` prints. */
#ifndef TL_FORMATS_TEXT_GRAPH_H
#define TL_FORMATS_TEXT_GRAPH_H

#include "parser/formats/text/line.h"
#include "parser/stream/event.h"

/* `text` begins with a digit. TL_LINE_UNREADABLE if it has no such head. Of a TL_LINE_SWITCH, the
 * payload is "NAME-TID => NAME-TID". */
tl_line_kind tl_graph_line_read(tl_str text, tl_line *line);

/* Takes "NAME-TID" apart. */
bool tl_graph_task_read(tl_str text, tl_str *name, int32_t *tid);

/* Whether the line is a call with no traced call inside, which stands for two of the kernel's
 * entries. */
static inline bool tl_graph_is_leaf(const tl_line *line) {
    return line->payload.len && line->payload.at[line->payload.len - 1] == ';' &&
           tl_str_equal(line->event, TL_STR("funcgraph_entry"));
}

/* func, depth and duration. An entry has a duration only if it is a leaf, and an exit may lack its
 * function. */
enum { TL_GRAPH_FIELDS = 3 };
extern const tl_event_field tl_graph_fields[TL_GRAPH_FIELDS];

bool tl_graph_read_call(tl_str payload, tl_field_value *values);

#endif
