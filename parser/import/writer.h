/* Who wrote an event, by the ids of the traced machine. */
#ifndef TL_IMPORT_WRITER_H
#define TL_IMPORT_WRITER_H

#include <stdint.h>

/* A process, and perhaps one of its threads. Zeros are not known. */
typedef struct {
    int64_t pid, tid;
    int32_t inner_tid; /* of a thread in a container whose `tid` the trace does not tell */
} tl_writer;

#endif
