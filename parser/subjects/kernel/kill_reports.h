/* The kills that the kernel tells of in its log. */
#ifndef TL_SUBJECTS_KERNEL_KILL_REPORTS_H
#define TL_SUBJECTS_KERNEL_KILL_REPORTS_H

#include "parser/import/import.h"

/* Takes each message in turn. One that `may_be_cut` gives only what cannot have been cut. */
void tl_kill_reports_read(tl_import *im, int64_t ts, tl_str message, bool may_be_cut);

#endif
