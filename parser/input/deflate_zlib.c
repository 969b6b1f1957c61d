/* deflate.h by zlib. */
#include <zlib.h>

#include "parser/input/deflate.h"

enum { GZIP_HEADER = 16 }; /* added to the window's bits */

struct tl_deflate {
    z_stream stream;
};

static void destroy(void *block) { inflateEnd(&((tl_deflate *)block)->stream); }

static void no_memory(tl_ctx *ctx) {
    tl_fail(ctx, TL_NO_MEMORY, "out of memory while decompressing");
}

tl_deflate *tl_deflate_new(tl_ctx *ctx) {
    TL_AUTO tl_deflate *deflate = tl_new(ctx, sizeof *deflate, destroy);
    if (!deflate) return NULL;
    if (inflateInit(&deflate->stream) == Z_OK) return tl_ref(deflate);
    no_memory(ctx);
    return NULL;
}

void tl_deflate_begin(tl_deflate *deflate, bool gzip) {
    inflateReset2(&deflate->stream, gzip ? MAX_WBITS + GZIP_HEADER : MAX_WBITS);
}

tl_deflate_progress tl_deflate_step(tl_ctx *ctx, tl_deflate *deflate, const uint8_t *in,
                                    size_t in_size, uint8_t *out, size_t out_size) {
    z_stream *stream = &deflate->stream;
    stream->next_in = (uint8_t *)in;
    stream->avail_in = in_size;
    stream->next_out = out;
    stream->avail_out = out_size;
    int result = inflate(stream, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) no_memory(ctx);
    return (tl_deflate_progress){
        .taken = in_size - stream->avail_in,
        .given = out_size - stream->avail_out,
        .finished = result == Z_STREAM_END,
        /* Z_BUF_ERROR only says that there was nothing to do. */
        .corrupt = result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR,
    };
}

uint32_t tl_crc32(uint32_t crc, const uint8_t *bytes, size_t len) { return crc32(crc, bytes, len); }
