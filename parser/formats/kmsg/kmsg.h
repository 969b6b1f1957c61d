/* The reader of a kernel's log as text: dmesg, journalctl and syslog. A segment is a run of whole
 * records, and its `detail` the place of the clock that it starts with. */
#ifndef TL_FORMATS_KMSG_KMSG_H
#define TL_FORMATS_KMSG_KMSG_H

#include "parser/formats/kmsg/clock.h"
#include "parser/import/import.h"

extern const tl_reader tl_kmsg_reader;

/* What the scan leaves for the decoder. */
typedef struct {
    tl_input *input;
    TL_VEC(tl_kmsg_clock) clocks;
} tl_kmsg_file;

void tl_kmsg_decode(void *file, const tl_segment *segment, tl_batch *batch);

#endif
