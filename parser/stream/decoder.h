/* Decoding a stream's segments, in the order of their first_ts, a parcel of batches at a time. */
#ifndef TL_STREAM_DECODER_H
#define TL_STREAM_DECODER_H

#include "parser/stream/stream.h"

/* What goes back and forth between the decoder and the merge. Both lists run through `link`. */
typedef struct {
    tl_batch *fresh; /* decoded and sorted; none is empty */
    tl_batch *spent; /* nobody reads these any more */
    double share_done;
} tl_parcel;

typedef struct tl_decoder tl_decoder;

/* Reference-counted; it keeps using `ctx`, and owns every batch. */
tl_decoder *tl_decoder_new(tl_ctx *ctx, const tl_stream *stream);

/* Fills a parcel that is zeroed or was merged. False if no segment was left, or on failure. */
bool tl_decoder_fill(tl_decoder *decoder, tl_parcel *parcel);

#endif
