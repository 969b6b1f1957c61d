/* The source lines of frames, and the calls that were inlined there. */
#ifndef TL_SUBJECTS_PROFILE_LINES_H
#define TL_SUBJECTS_PROFILE_LINES_H

#include "parser/subjects/profile/frames.h"

extern tl_table_def tl_source_line_table;

/* A block with the first row of each code_id in that table, and then its length. */
int32_t *tl_first_source_lines(tl_ctx *ctx, tl_table *const *tables);

#endif
