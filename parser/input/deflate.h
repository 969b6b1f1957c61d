/* A decoder of one gzip or zlib stream at a time. The build links one of two: ISA-L's, or for a
 * static program zlib's, which is half as fast but comes as a static library. */
#ifndef TL_INPUT_DEFLATE_H
#define TL_INPUT_DEFLATE_H

#include "parser/base/memory.h"

typedef struct tl_deflate tl_deflate; /* a block, for tl_unref */

typedef struct {
    size_t taken, given; /* bytes in and out */
    bool finished;       /* the stream has ended, and its checksum is right */
    bool corrupt;
} tl_deflate_progress;

tl_deflate *tl_deflate_new(tl_ctx *ctx);

/* Readies it for a stream with gzip's header, or else zlib's. */
void tl_deflate_begin(tl_deflate *deflate, bool gzip);

/* Decodes until the input is used up, the output is full or the stream ends. Both sizes must fit in
 * 32 bits. Sets the error only if memory runs out. */
tl_deflate_progress tl_deflate_step(tl_ctx *ctx, tl_deflate *deflate, const uint8_t *in,
                                    size_t in_size, uint8_t *out, size_t out_size);

/* gzip's checksum, continued from `crc`, which starts at 0. `len` must fit in 32 bits. */
uint32_t tl_crc32(uint32_t crc, const uint8_t *bytes, size_t len);

#endif
