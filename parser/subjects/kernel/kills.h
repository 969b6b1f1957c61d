/* How lmkd, Android's low-memory killer, tells of a kill through markers. */
#ifndef TL_SUBJECTS_KERNEL_KILLS_H
#define TL_SUBJECTS_KERNEL_KILLS_H

#include "parser/import/import.h"

/* The counter `kill_one_process`. */
void tl_kill_by_counter(tl_import *im, int64_t ts, int32_t pid);

/* A slice or instant named `lmk,PID,REASON,SCORE,...`. Any other name is ignored. */
void tl_kill_by_marker(tl_import *im, int64_t ts, tl_str name, bool is_slice);

#endif
