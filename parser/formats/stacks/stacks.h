/* The readers of profiles in text: what `perf script` prints, and folded stacks. Each one's
 * `stream.reader` is the input, and a segment is a run of whole samples. */
#ifndef TL_FORMATS_STACKS_STACKS_H
#define TL_FORMATS_STACKS_STACKS_H

#include "parser/formats/text/lines.h"
#include "parser/import/import.h"

extern const tl_reader tl_script_reader, tl_folded_reader;

/* The rest is for this folder. */

/* Whether `test` holds for the whole lines of a file's head, in UTF-8 or UTF-16. */
tl_recognition tl_stacks_recognise(tl_str head, bool (*test)(tl_str lines));

/* A line without the blanks and CR at its end, or a byte order mark at its start. */
tl_str tl_stacks_line(tl_str text);

typedef struct {
    tl_import *im;
    tl_lines lines;
    tl_str line;        /* the current one, as tl_stacks_line gives it */
    tl_segment segment; /* under way, unless its length is 0 */
    int64_t last_ts;    /* of the latest sample, or TL_NIL */
} tl_stacks_scan;

/* A block, or NULL on failure. */
tl_stacks_scan *tl_stacks_scan_new(tl_import *im);

/* Goes to the next line, and reports those that are too long. False at the end. */
bool tl_stacks_next_line(tl_stacks_scan *scan);

/* Puts the current line in a segment, as the start of a sample or as more of the last. */
void tl_stacks_begin_sample(tl_stacks_scan *scan, int64_t ts);
void tl_stacks_extend_sample(tl_stacks_scan *scan);

void tl_stacks_end_segment(tl_stacks_scan *scan);

#endif
