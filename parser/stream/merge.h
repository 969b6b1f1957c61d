/* The merge of a stream's batches by time. */
#ifndef TL_STREAM_MERGE_H
#define TL_STREAM_MERGE_H

#include "parser/stream/decoder.h"

typedef struct tl_merge tl_merge;

/* Reference-counted; it keeps using `ctx`. */
tl_merge *tl_merge_new(tl_ctx *ctx, const tl_stream *stream, tl_consume_fn *consume, void *arg);

/* Takes a parcel's fresh batches, hands over the events that no later batch can precede, and leaves
 * the spent batches in the parcel. */
bool tl_merge_take(tl_merge *merge, tl_parcel *parcel);

/* Hands over the rest, after the last parcel. */
bool tl_merge_finish(tl_merge *merge);

#endif
