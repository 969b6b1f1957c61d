/* The column `stack_id` of slices, which few have. It is kept in a table of its own. */
#ifndef TL_SUBJECTS_TIMELINE_SLICE_STACKS_H
#define TL_SUBJECTS_TIMELINE_SLICE_STACKS_H

#include "parser/subjects/timeline/slices.h"

/* A slice keeps the first stack that it is given. */
void tl_slice_set_stack(tl_import *im, tl_slice_id slice, int32_t stack_id);

#endif
