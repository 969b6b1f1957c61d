/* The kernel's symbols: from the user's kallsyms file, else from this machine's if it runs the very
 * kernel that was recorded. */
#ifndef TL_FORMATS_PERF_KERNEL_H
#define TL_FORMATS_PERF_KERNEL_H

#include "parser/formats/perf/record.h"

/* Reads the user's file, if one was given. */
bool tl_perf_load_kallsyms(tl_import *im, tl_perf *perf);

/* Learns from the kernel's own mapping where that boot had put it. */
void tl_perf_place_kernel(tl_import *im, tl_perf *perf, const tl_perf_mmap *mmap);

/* Names the addresses of the kernel's mappings, whose `detail` is one of these. */
extern const tl_namer tl_perf_kernel_namer;
enum { TL_PERF_KERNEL_ITSELF, TL_PERF_MODULE };

/* Gives a mapping of the vdso without a build id this machine's, if it was recorded here. */
void tl_perf_claim_vdso(const tl_import *im, const tl_perf_mmap *mmap, tl_mapped_file *file);

#endif
