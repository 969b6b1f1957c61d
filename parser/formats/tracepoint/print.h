/* The text that the kernel would print for a raw record. */
#ifndef TL_FORMATS_TRACEPOINT_PRINT_H
#define TL_FORMATS_TRACEPOINT_PRINT_H

#include "parser/formats/tracepoint/tracing.h"

/* It lasts as long as the batch's events. Absent if the event's print format uses what only the
 * kernel knows, and on failure. Any thread may call it. */
tl_str tl_tracing_print(const tl_tracing *tracing, const tl_tracepoint *format, tl_batch *batch,
                        tl_str record);

#endif
