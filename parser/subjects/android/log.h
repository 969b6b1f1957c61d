/* Rows of `log` from a source other than Android's packets. */
#ifndef TL_SUBJECTS_ANDROID_LOG_H
#define TL_SUBJECTS_ANDROID_LOG_H

#include "parser/import/import.h"

/* `level` is the kernel's, from 0 to 7, or -1 if it is not known. */
void tl_log_from_kernel(tl_import *im, int64_t ts, int level, tl_str message);

#endif
