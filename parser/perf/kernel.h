/* The kernel's symbols, which come from the user's kallsyms file and from nowhere else. */
#ifndef TL_PERF_KERNEL_H
#define TL_PERF_KERNEL_H

#include "parser/perf/record.h"

/* Reads the file, if one was given. */
bool tl_perf_load_kallsyms(tl_import *im, tl_perf *perf);

/* Compares it with the kernel's own mapping: each boot may put the kernel somewhere else. */
void tl_perf_place_kernel(tl_import *im, tl_perf *perf, const tl_perf_mmap *mmap);

/* The symbol at an address in the kernel's own mapping, or outside it. May be NULL. */
const char *tl_perf_kernel_symbol(const tl_perf *perf, uint64_t address, bool in_kernel_itself);

#endif
