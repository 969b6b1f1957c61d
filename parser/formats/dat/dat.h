/* The reader of trace-cmd's trace.dat, versions 6 and 7: copies of the kernel's ring buffer pages,
 * one CPU after another, and the tracing data that describes their records. */
#ifndef TL_FORMATS_DAT_DAT_H
#define TL_FORMATS_DAT_DAT_H

#include "parser/import/import.h"

extern const tl_reader tl_dat_reader;

#endif
