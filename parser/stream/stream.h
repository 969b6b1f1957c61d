/* A recording's events in time order.
 *
 * The segments are sorted by their first time and cut into *parcels* of about 64 KiB. A parcel
 * also stands for a stretch of time: from its first segment's start to the next parcel's. No later
 * parcel can hold an event of that stretch, so the stretch is complete once this parcel and the
 * earlier ones are decoded. Each parcel therefore goes through three steps:
 *
 *   decode   its segments become batches of events, which are split into *runs* by stretch
 *   merge    the runs of its stretch, from whichever parcels, are put into one order
 *   consume  the importers get those events
 *
 * Any thread may decode or merge any parcel. Only the caller's consumes, and in order. Nothing
 * decoded is kept afterwards, so memory does not grow with the file. */
#ifndef TL_STREAM_STREAM_H
#define TL_STREAM_STREAM_H

#include "parser/stream/batch.h"

typedef struct {
    TL_VEC(tl_segment) segments;
    bool sticky; /* among events of one time, the queue of the event before them goes first */

    /* Runs on any thread, so it touches only the batch, the catalog, and parts of `reader` that the
     * importers leave alone. It must give the same events in every pass, whatever their widths. It
     * reports failure in the batch's context. */
    void (*decode)(void *reader, const tl_segment *segment, tl_batch *batch);
    void *reader;

    /* `decode` guards what it changes in `reader`, so it may run on several threads at once.
     * Otherwise it gets one segment at a time, in the order of their first times. */
    bool concurrent;
    bool sets_mentions; /* `decode` calls tl_event_set_mention */
} tl_stream;

/* The events of one stretch of time, in order. */
typedef struct {
    const tl_event *const *events;
    size_t count;
    double share_done;
    const void *note; /* what the consumer's `prepare` left for it, or NULL */
} tl_event_block;

typedef struct {
    void (*consume)(void *arg, const tl_event_block *block);
    void *arg;

    /* Looks at a block beforehand, on any thread; may be NULL. `*note` is NULL, or a block of
     * memory that an earlier call left there. The stream releases it. */
    void (*prepare)(tl_ctx *ctx, const tl_event_block *block, void **note);
} tl_consumer;

/* Calls `consume`, on this thread, for each block until the end or a failure in `ctx`. `threads` is
 * how many may share the work, or 0 for one on each core; the events do not depend on it. */
bool tl_stream_run(tl_ctx *ctx, const tl_stream *stream, int threads, tl_consumer consumer);

#endif
