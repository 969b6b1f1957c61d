/* The list of processes in a systrace page, which has their whole names. */
#ifndef TL_FORMATS_TEXT_PROCESSES_H
#define TL_FORMATS_TEXT_PROCESSES_H

#include "parser/import/import.h"

/* Takes in a line of the block that begins with "PROCESS DUMP". */
void tl_process_list_read(tl_import *im, tl_str line);

/* After the last event: names the listed processes that the trace has. */
void tl_process_list_apply(tl_import *im);

#endif
