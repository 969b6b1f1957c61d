/* The second step of a parcel: putting the runs of its stretch into one order. */
#ifndef TL_STREAM_MERGE_H
#define TL_STREAM_MERGE_H

#include "parser/stream/decoder.h"

/* Stand-ins for the queue of the last event before a stretch. */
#define TL_QUEUE_NONE UINT32_MAX
#define TL_QUEUE_UNKNOWN TL_QUEUE_ASIDE

/* A stretch's events in order. Zeros are none. */
typedef struct {
    TL_VEC(const tl_event *) events;
    uint32_t last_queue; /* of its last event that is not aside; else as it was given */
} tl_merged;

/* A thread's buffers, which stay in its cache from one stretch to the next. Zeros are empty. */
typedef struct {
    TL_VEC(const tl_run *) runs;
    TL_VEC(const tl_event *) unsorted; /* run after run */
    TL_VEC(uint32_t) queues;           /* of those */
    TL_VEC(uint64_t) keys; /* the leading bits of each one's time, above its place in `unsorted` */
    TL_VEC(uint64_t) spare_keys;
} tl_merge;

void tl_merge_free(tl_merge *merge);

/* Sorts the events of a list of runs by time, then by queue, then by segment. In a sticky stream
 * the order of a tie depends on the event before it, which at first is the earlier stretch's last,
 * of `last_queue`. Returns false on failure, and if that was TL_QUEUE_UNKNOWN and is needed. */
bool tl_merge_runs(tl_ctx *ctx, tl_merge *merge, const tl_run *runs, bool sticky,
                   uint32_t last_queue, tl_merged *merged);

#endif
