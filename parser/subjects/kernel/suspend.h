/* The table `suspend`. */
#ifndef TL_SUBJECTS_KERNEL_SUSPEND_H
#define TL_SUBJECTS_KERNEL_SUSPEND_H

#include "parser/import/import.h"

/* The system falls asleep, or wakes, by other evidence than the kernel's events. */
void tl_suspend_note(tl_import *im, int64_t ts, bool starts);

#endif
