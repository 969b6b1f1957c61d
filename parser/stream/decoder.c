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
    tl_window window;

    TL_VEC(tl_batch *) batches; /* all of them */
    tl_batch *idle[32];         /* by the size of the segment that each last held */
};

static void destroy(void *block) {
    tl_decoder *decoder = block;
    TL_EACH (batch, &decoder->batches) tl_unref(*batch);
    tl_unref(decoder->batches.at);
    tl_unref(decoder->waiting);
    tl_unref(decoder->window.peeker.buffer.at);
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

/* A batch is used again for a segment of like size. Were any to take any, each would grow to fit
 * the largest, and together they would outgrow the cache. */
static tl_batch **idle_for(tl_decoder *decoder, const tl_segment *segment) {
    return &decoder->idle[__builtin_clz(segment->len | 1)];
}

static tl_batch *empty_batch(tl_decoder *decoder, const tl_segment *segment) {
    tl_batch *batch = tl_batch_pop(idle_for(decoder, segment));
    if (batch) {
        batch->events.len = 0;
        tl_arena_reset(&batch->arena);
        return batch;
    }
    if (!TL_RESERVE(decoder->ctx, &decoder->batches, decoder->batches.len + 1)) return NULL;
    batch = tl_new(decoder->ctx, sizeof *batch, destroy_batch);
    if (!batch) return NULL;
    batch->ctx = decoder->ctx;
    batch->window = &decoder->window;
    return decoder->batches.at[decoder->batches.len++] = batch;
}

static tl_batch *decode_next(tl_decoder *decoder) {
    const tl_stream *stream = decoder->stream;
    const tl_segment *segment = &stream->segments.at[decoder->waiting[decoder->started++].order];
    tl_batch *batch = empty_batch(decoder, segment);
    if (!batch) return NULL;
    batch->segment = segment;
    batch->last_ts = segment->first_ts;
    batch->disordered = false;
    decoder->bytes_started += segment->len;
    stream->decode(stream->reader, segment, batch);
    return tl_ctx_ok(decoder->ctx) && tl_batch_sort(batch) ? batch : NULL;
}

bool tl_decoder_fill(tl_decoder *decoder, tl_parcel *parcel) {
    for (tl_batch *batch; (batch = tl_batch_pop(&parcel->spent));)
        tl_batch_push(idle_for(decoder, batch->segment), batch);
    tl_batch **last = &parcel->fresh;
    size_t bytes = 0;
    while (bytes < PARCEL_BYTES && decoder->started < decoder->stream->segments.len) {
        tl_batch *batch = decode_next(decoder);
        if (!batch) return false;
        bytes += sizeof *batch + batch->segment->len + batch->events.len;
        if (batch->events.len)
            *last = batch, last = &batch->link;
        else
            tl_batch_push(idle_for(decoder, batch->segment), batch);
    }
    *last = NULL;
    parcel->share_done = decoder->bytes_started / TL_MAX(decoder->bytes, 1);
    return bytes > 0;
}
