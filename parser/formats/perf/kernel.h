/* The kernel's symbols: from the user's kallsyms file, else from this machine's if it runs the very
 * kernel that was recorded. */
#ifndef TL_FORMATS_PERF_KERNEL_H
#define TL_FORMATS_PERF_KERNEL_H

#include "parser/formats/perf/record.h"

/* Reads the user's file, if one was given. */
bool tl_perf_load_kallsyms(tl_import *im, tl_perf *perf);

/* Learns from the kernel's own mapping where that boot had put it. */
void tl_perf_place_kernel(tl_import *im, tl_perf *perf, const tl_perf_mmap *mmap);

/* The symbols for the recorded kernel, as a new reference; none if they are not to be had. */
tl_perf_kernel tl_perf_kernel_symbols(tl_import *im, const tl_perf *perf);

/* The symbol at an address in the kernel's own mapping, or in a module's. May be NULL. */
const char *tl_perf_kernel_symbol(const tl_perf_kernel *kernel, uint64_t address, bool in_module);

#endif
