/* The first step of a parcel: decoding its segments, and splitting their events by stretch. */
#ifndef TL_STREAM_DECODER_H
#define TL_STREAM_DECODER_H

#include "parser/stream/plan.h"

/* The events of a batch's part that lie in one parcel's stretch. It lasts as long as the batch. */
typedef struct tl_run {
    const char *begin, *end; /* in the batch's `events` */
    int64_t last_ts;         /* none is later */
    uint32_t queue;
    tl_batch *batch;
    size_t parcel;
    bool ends_batch;
    struct tl_run *next; /* in whatever list it is in */
} tl_run;

/* Each thread has a decoder of its own, which owns the batches that it fills. */
typedef struct tl_decoder tl_decoder;

/* Reference-counted; it keeps using `ctx`. */
tl_decoder *tl_decoder_new(tl_ctx *ctx, const tl_plan *plan);

/* Returns a list of runs, none of them empty. A failure stands in the decoder's context. */
tl_run *tl_decoder_decode(tl_decoder *decoder, size_t parcel);

/* Gives a batch back to its decoder once nothing reads its events. Any thread may do so. */
void tl_decoder_give_back(tl_batch *batch);

#endif
