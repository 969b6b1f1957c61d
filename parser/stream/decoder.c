/* Turning segments into batches, which are used again once they are spent. */
#include "parser/stream/decoder.h"

#include <stdlib.h>

/* A parcel is full at so many bytes, read or decoded. It then outweighs the cost of handing it to
 * another thread, and still fits the cache. */
enum { PARCEL_BYTES = 192 << 10 };

typedef struct {
    int64_t first_ts;
    uint32_t order;
} pending;

struct tl_decoder {
    tl_ctx *ctx;
    const tl_stream *stream;
    pending *waiting; /* the segments by first_ts */
    size_t started;
    double bytes_started, bytes;

    TL_VEC(tl_batch *) batches; /* all of them */
    tl_batch *idle;
};

static void destroy(void *block) {
    tl_decoder *decoder = block;
    TL_EACH (batch, &decoder->batches) tl_unref(*batch);
    tl_unref(decoder->batches.at);
    tl_unref(decoder->waiting);
}

static void destroy_batch(void *block) {
    tl_batch *batch = block;
    tl_unref(batch->events.at);
    tl_unref(batch->bytes.at);
    tl_arena_free(&batch->arena);
}

static int by_first_ts(const void *left, const void *right) {
    const pending *a = left, *b = right;
    return a->first_ts < b->first_ts || (a->first_ts == b->first_ts && a->order < b->order) ? -1
                                                                                            : 1;
}

tl_decoder *tl_decoder_new(tl_ctx *ctx, const tl_stream *stream) {
    size_t count = stream->segments.len;
    TL_AUTO tl_decoder *decoder = tl_new(ctx, sizeof *decoder, destroy);
    if (!decoder) return NULL;
    *decoder = (tl_decoder){ctx, stream, tl_array(ctx, count, sizeof(pending))};
    if (!decoder->waiting) return NULL;
    for (size_t i = 0; i < count; i++) {
        decoder->waiting[i] = (pending){stream->segments.at[i].first_ts, (uint32_t)i};
        decoder->bytes += stream->segments.at[i].len;
    }
    qsort(decoder->waiting, count, sizeof(pending), by_first_ts);
    return tl_ref(decoder);
}

static tl_batch *empty_batch(tl_decoder *decoder) {
    tl_batch *batch = tl_batch_pop(&decoder->idle);
    if (batch) {
        batch->events.len = 0;
        tl_arena_reset(&batch->arena);
        return batch;
    }
    if (!TL_RESERVE(decoder->ctx, &decoder->batches, decoder->batches.len + 1)) return NULL;
    batch = tl_new(decoder->ctx, sizeof *batch, destroy_batch);
    if (!batch) return NULL;
    batch->ctx = decoder->ctx;
    return decoder->batches.at[decoder->batches.len++] = batch;
}

static tl_batch *decode_next(tl_decoder *decoder) {
    const tl_stream *stream = decoder->stream;
    tl_batch *batch = empty_batch(decoder);
    if (!batch) return NULL;
    batch->segment = &stream->segments.at[decoder->waiting[decoder->started++].order];
    batch->last_ts = batch->segment->first_ts;
    batch->disordered = false;
    decoder->bytes_started += batch->segment->len;
    stream->decode(stream->reader, batch->segment, batch);
    return tl_ctx_ok(decoder->ctx) && tl_batch_sort(batch) ? batch : NULL;
}

bool tl_decoder_fill(tl_decoder *decoder, tl_parcel *parcel) {
    for (tl_batch *batch; (batch = tl_batch_pop(&parcel->spent));)
        tl_batch_push(&decoder->idle, batch);
    tl_batch **last = &parcel->fresh;
    size_t bytes = 0;
    while (bytes < PARCEL_BYTES && decoder->started < decoder->stream->segments.len) {
        tl_batch *batch = decode_next(decoder);
        if (!batch) return false;
        bytes += sizeof *batch + batch->segment->len + batch->events.len;
        if (batch->events.len)
            *last = batch, last = &batch->link;
        else
            tl_batch_push(&decoder->idle, batch);
    }
    *last = NULL;
    parcel->share_done = decoder->bytes_started / TL_MAX(decoder->bytes, 1);
    return bytes > 0;
}
