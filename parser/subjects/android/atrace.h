/* Which of atrace's categories were recorded. */
#ifndef TL_SUBJECTS_ANDROID_ATRACE_H
#define TL_SUBJECTS_ANDROID_ATRACE_H

#include "parser/import/import.h"

/* A *witness* is a name of a slice or counter that only one category writes. Gives its number, or 0
 * for any other name. Any thread may call it. */
int tl_atrace_witness_of(tl_str name);

/* That witness was written, so its category was recorded; 0 says nothing. First pass only. */
void tl_atrace_confirm(tl_import *im, int witness);

#endif
