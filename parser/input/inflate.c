/* Decompressing deflate and zstd into a spool, within a limit on growth. */
#include "parser/input/inflate.h"

#include "parser/base/limits.h"
#include "parser/input/deflate.h"

#include <zstd.h>
#include <zstd_errors.h>

enum { PIECE = 256 << 10, WIDEST_WINDOW_LOG = 28 };

struct tl_inflater {
    tl_input *spool;
    tl_codec codec;
    bool whole;
    uint64_t taken, given; /* bytes in and out, over all streams */
    tl_deflate *deflate;
    ZSTD_DCtx *zstd;
    uint8_t *out;
};

static void destroy(void *block) {
    tl_inflater *inflater = block;
    tl_unref(inflater->spool);
    tl_unref(inflater->deflate);
    tl_unref(inflater->out);
    ZSTD_freeDCtx(inflater->zstd);
}

tl_inflater *tl_inflater_new(tl_ctx *ctx, tl_input *spool) {
    TL_AUTO tl_inflater *inflater = tl_new(ctx, sizeof *inflater, destroy);
    if (!inflater) return NULL;
    inflater->spool = tl_ref(spool);
    if (spool && !(inflater->out = tl_array(ctx, PIECE, 1))) return NULL;
    return tl_ref(inflater);
}

static bool no_memory(tl_ctx *ctx) {
    return tl_fail(ctx, TL_NO_MEMORY, "out of memory while decompressing");
}

bool tl_inflater_begin(tl_ctx *ctx, tl_inflater *inflater, tl_codec codec) {
    inflater->codec = codec;
    inflater->whole = false;
    if (codec == TL_ZSTD) {
        if (!inflater->zstd && !(inflater->zstd = ZSTD_createDCtx())) return no_memory(ctx);
        ZSTD_DCtx_reset(inflater->zstd, ZSTD_reset_session_only);
        ZSTD_DCtx_setParameter(inflater->zstd, ZSTD_d_windowLogMax, WIDEST_WINDOW_LOG);
        return true;
    }
    if (!inflater->deflate && !(inflater->deflate = tl_deflate_new(ctx))) return false;
    tl_deflate_begin(inflater->deflate, codec == TL_GZIP);
    return true;
}

/* Each step moves `in->pos` and `out->pos`, and returns false at corrupt data. */
static bool deflate_step(tl_ctx *ctx, tl_inflater *inflater, ZSTD_inBuffer *in,
                         ZSTD_outBuffer *out) {
    if (inflater->whole) tl_inflater_begin(ctx, inflater, inflater->codec);
    size_t offered = TL_MIN(in->size - in->pos, PIECE);
    tl_deflate_progress done = tl_deflate_step(
        ctx, inflater->deflate, (const uint8_t *)in->src + in->pos, offered, out->dst, out->size);
    in->pos += done.taken;
    out->pos = done.given;
    inflater->whole = done.finished;
    return !done.corrupt;
}

static bool zstd_step(tl_ctx *ctx, tl_inflater *inflater, ZSTD_inBuffer *in, ZSTD_outBuffer *out) {
    size_t result = ZSTD_decompressStream(inflater->zstd, out, in);
    /* After a sound frame, or with nothing to save, this is `zstd --long` rather than damage. */
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge &&
        (inflater->whole || !inflater->given))
        tl_fail(ctx, TL_BAD_TRACE,
                "its zstd window is larger than the limit of %d MiB; unpack it first, with "
                "`zstd -d --long=31`",
                1 << (WIDEST_WINDOW_LOG - 20));
    inflater->whole = result == 0;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) no_memory(ctx);
    return !ZSTD_isError(result);
}

bool tl_check_growth(tl_ctx *ctx, uint64_t packed, uint64_t unpacked) {
    return unpacked <= TL_FREE_GROWTH + packed * TL_MAX_GROWTH ||
           tl_fail(ctx, TL_BAD_TRACE,
                   "its compressed data grows more than %d times, the limit for decompression; "
                   "if it is a real trace, unpack it first",
                   TL_MAX_GROWTH);
}

/* Fills `out` as far as one step does. False at corrupt data. `*more` tells whether to go on. */
static bool step(tl_ctx *ctx, tl_inflater *inflater, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
                 bool *more) {
    size_t before = in->pos;
    bool sound = (inflater->codec == TL_ZSTD ? zstd_step : deflate_step)(ctx, inflater, in, out);
    bool stuck = in->pos == before && !out->pos && in->pos < in->size;
    *more = in->pos < in->size || (out->pos == out->size && !inflater->whole);
    return sound && !stuck;
}

static bool ignores_the_rest(const tl_inflater *inflater) {
    return inflater->whole && inflater->codec == TL_ZLIB;
}

bool tl_inflater_adopt(tl_ctx *ctx, tl_inflater *inflater, const tl_whole_stream *stream) {
    inflater->taken += stream->taken;
    inflater->given += stream->len;
    return tl_ctx_ok(ctx) && tl_check_growth(ctx, inflater->taken, inflater->given) &&
           tl_spool_append(ctx, inflater->spool, stream->bytes, stream->len);
}

tl_inflated tl_inflater_feed(tl_ctx *ctx, tl_inflater *inflater, const void *bytes, size_t len) {
    ZSTD_inBuffer in = {bytes, len, 0};
    for (bool more = len > 0; more && !ignores_the_rest(inflater);) {
        ZSTD_outBuffer out = {inflater->out, PIECE, 0};
        size_t before = in.pos;
        bool sound = step(ctx, inflater, &in, &out, &more);
        if (!tl_inflater_adopt(ctx, inflater,
                               &(tl_whole_stream){out.dst, out.pos, in.pos - before}))
            return TL_INFLATE_FAILED;
        if (!sound) return TL_INFLATE_CORRUPT;
    }
    return inflater->whole ? TL_INFLATE_WHOLE : TL_INFLATE_PARTIAL;
}

bool tl_inflate_whole(tl_ctx *ctx, tl_inflater *inflater, tl_codec codec, const void *bytes,
                      size_t len, void *out, size_t room, tl_whole_stream *stream) {
    if (!tl_inflater_begin(ctx, inflater, codec)) return false;
    ZSTD_inBuffer in = {bytes, len, 0};
    size_t given = 0;
    for (bool more = len > 0; more && !ignores_the_rest(inflater);) {
        ZSTD_outBuffer rest = {(char *)out + given, room - given, 0};
        if (!rest.size || !step(ctx, inflater, &in, &rest, &more)) return false;
        given += rest.pos;
    }
    *stream = (tl_whole_stream){out, given, in.pos};
    return inflater->whole && ctx->status == TL_OK;
}

tl_inflated tl_inflate_range(tl_ctx *ctx, tl_inflater *inflater, tl_codec codec,
                             const tl_input *input, uint64_t offset, uint64_t len,
                             uint64_t *reached) {
    TL_AUTO uint8_t *piece = tl_array(ctx, TL_MIN(len, PIECE) + TL_SLACK, 1);
    if (!piece || !tl_inflater_begin(ctx, inflater, codec)) return TL_INFLATE_FAILED;
    uint64_t taken_before = inflater->taken;
    tl_inflated result = TL_INFLATE_PARTIAL;
    for (uint64_t done = 0; done < len && result <= TL_INFLATE_PARTIAL; done += PIECE) {
        size_t size = TL_MIN(len - done, PIECE);
        if (!tl_input_read(ctx, input, offset + done, size, piece)) return TL_INFLATE_FAILED;
        result = tl_inflater_feed(ctx, inflater, piece, size);
    }
    *reached = offset + inflater->taken - taken_before;
    return result;
}
