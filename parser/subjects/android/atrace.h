/* Which of atrace's categories were recorded. */
#ifndef TL_SUBJECTS_ANDROID_ATRACE_H
#define TL_SUBJECTS_ANDROID_ATRACE_H

#include "parser/import/import.h"

/* A slice or counter of that name was written, which may show its category. First pass only. */
void tl_atrace_witness(tl_import *im, tl_str name);

#endif
