/* The records that hold more than their fields say: stacks, and the messages of trace_printk. */
#ifndef TL_FORMATS_DAT_SPECIAL_H
#define TL_FORMATS_DAT_SPECIAL_H

#include "parser/formats/dat/page.h"

/* Appends the event of the page's current record, and its stack if it is one. */
void tl_dat_decode_special(const tl_tracepoint *format, tl_batch *batch, const tl_page *page,
                           int cpu);

#endif
