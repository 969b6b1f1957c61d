/* Streaming decompression into a spool, within the limit on growth. */
#ifndef TL_INPUT_INFLATE_H
#define TL_INPUT_INFLATE_H

#include "parser/input/input.h"

/* gzip and zstd may have any number of members or frames; what follows a zlib stream is ignored. */
typedef enum { TL_GZIP, TL_ZLIB, TL_ZSTD } tl_codec;

typedef enum {
    TL_INFLATE_WHOLE,   /* the data so far ends where a stream does */
    TL_INFLATE_PARTIAL, /* more must follow */
    TL_INFLATE_CORRUPT, /* what came out before the fault is in the spool */
    TL_INFLATE_FAILED,  /* the context says why */
} tl_inflated;

typedef struct tl_inflater tl_inflater;

/* Reference-counted. Appends to `spool`, whose growth is limited over all the streams it is fed. */
tl_inflater *tl_inflater_new(tl_ctx *ctx, tl_input *spool);

/* Starts a new stream, whatever became of the last one. */
bool tl_inflater_begin(tl_ctx *ctx, tl_inflater *inflater, tl_codec codec);

/* The next piece of the stream. */
tl_inflated tl_inflater_feed(tl_ctx *ctx, tl_inflater *inflater, const void *bytes, size_t len);

/* A new stream from `len` bytes of `input`. `*reached` becomes the offset where it stopped. */
tl_inflated tl_inflate_range(tl_ctx *ctx, tl_inflater *inflater, tl_codec codec,
                             const tl_input *input, uint64_t offset, uint64_t len,
                             uint64_t *reached);

/* A stream that was inflated elsewhere than into its spool. */
typedef struct {
    const uint8_t *bytes;
    size_t len, taken; /* the latter of the compressed bytes */
} tl_whole_stream;

/* Inflates into `out`, with an inflater that needs no spool. False unless the bytes are a sound
 * stream that fits in the room. */
bool tl_inflate_whole(tl_ctx *ctx, tl_inflater *inflater, tl_codec codec, const void *bytes,
                      size_t len, void *out, size_t room, tl_whole_stream *stream);

/* Adds such a stream to the spool, as if this inflater had been fed it. */
bool tl_inflater_adopt(tl_ctx *ctx, tl_inflater *inflater, const tl_whole_stream *stream);

/* Fails unless `packed` bytes may grow to `unpacked`. */
bool tl_check_growth(tl_ctx *ctx, uint64_t packed, uint64_t unpacked);

#endif
