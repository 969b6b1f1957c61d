/* The lazy column `text` of ftrace_event. */
#ifndef TL_IMPORT_EVENT_TEXT_H
#define TL_IMPORT_EVENT_TEXT_H

#include "parser/import/import.h"

extern tl_table_def tl_event_text_table;

/* For each row of ftrace_event, in a pass that builds the table. */
void tl_event_text_add(tl_import *im, const tl_event *ev);

#endif
