/* The lines that cannot be read, which make the trace `damaged`. */
#ifndef TL_FORMATS_TEXT_UNREAD_H
#define TL_FORMATS_TEXT_UNREAD_H

#include "parser/import/import.h"

/* `ts` is about when the line was written. Lines may come in any order. */
void tl_unread_add(tl_import *im, uint64_t number, int64_t ts, tl_str text);

/* The same from the decoder. `text` lasts as long as the batch. */
void tl_batch_unread(tl_batch *batch, uint64_t number, int64_t ts, tl_str text);

/* Makes a row of `loss` for each run of such lines, the first with their total. */
void tl_unread_report(tl_import *im);

/* Whether a line that cannot be read has an event's CPU, time or commonest fields in it. */
bool tl_unread_was_event(tl_str text);

#endif
