/* The column `stack_id` of slices and of kernel events, which few of them have. Each table's is
 * kept in a hidden table, with a row for each of its own up to the last that has a stack. The two
 * stay apart so that neither needs the other's pass. */
#ifndef TL_SUBJECTS_TIMELINE_STACK_IDS_H
#define TL_SUBJECTS_TIMELINE_STACK_IDS_H

#include "parser/import/import.h"

extern tl_table_def tl_slice_stack_table, tl_event_stack_table;

/* A row keeps the first stack that it is given. A negative one is ignored. */
void tl_stack_id_set(tl_import *im, tl_table_id table, int64_t row, int32_t stack_id);

#endif
