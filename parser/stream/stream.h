/* A recording's events in time order: its segments are decoded as their time comes, merged, and
 * handed over in blocks. Nothing decoded is kept, so memory does not grow with the file. */
#ifndef TL_STREAM_STREAM_H
#define TL_STREAM_STREAM_H

#include "parser/stream/batch.h"

typedef struct {
    TL_VEC(tl_segment) segments;
    bool sticky; /* among events of one time, the queue of the event before them goes first */

    /* May run on a second thread, so it touches only the batch, the catalog, and parts of `reader`
     * that the importers leave alone. It must give the same events in every pass, whatever their
     * widths. It reports failure in the batch's context. */
    void (*decode)(void *reader, const tl_segment *segment, tl_batch *batch);
    void *reader;
} tl_stream;

enum { TL_EVENTS_AT_ONCE = 2048 };

typedef struct {
    size_t count;
    double share_done;
    const tl_event *events[TL_EVENTS_AT_ONCE];
} tl_event_block;

typedef void tl_consume_fn(void *arg, const tl_event_block *block);

/* Calls `consume`, on this thread, for each block until the end or a failure in `ctx`. */
bool tl_stream_run(tl_ctx *ctx, const tl_stream *stream, bool one_thread, tl_consume_fn *consume,
                   void *arg);

#endif
