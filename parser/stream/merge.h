/* The merge of a stream's segments by time. All of it runs on one thread. */
#ifndef TL_STREAM_MERGE_H
#define TL_STREAM_MERGE_H

#include "parser/stream/stream.h"

typedef struct tl_merge tl_merge;

/* Reference-counted; it keeps using `ctx`, and owns every batch. */
tl_merge *tl_merge_new(tl_ctx *ctx, const tl_stream *stream);

/* Fills a block, zeroed or used before, whose old events nobody reads any more. False if there was
 * nothing left, or on failure. */
bool tl_merge_next(tl_merge *merge, tl_event_block *block);

#endif
