/* Turning segments into batches, which are used again once they are spent. */
#include "parser/stream/decoder.h"

struct tl_decoder {
    tl_ctx *ctx;
    const tl_plan *plan;
    tl_window window;
    tl_pool *names;

    TL_VEC(tl_batch *) batches;     /* all of them */
    tl_batch *idle[32];             /* by the size of the segment that each last held */
    _Atomic(tl_batch *) given_back; /* a list that other threads add to */
};

static void destroy(void *block) {
    tl_decoder *decoder = block;
    TL_EACH (batch, &decoder->batches) tl_unref(*batch);
    tl_unref(decoder->batches.at);
    tl_unref(decoder->names);
    tl_unref(decoder->window.peeker.buffer.at);
}

static void destroy_batch(void *block) {
    tl_batch *batch = block;
    tl_unref(batch->events.at);
    tl_unref(batch->bytes.at);
    tl_unref(batch->parts.at);
    tl_arena_free(&batch->arena);
}

tl_decoder *tl_decoder_new(tl_ctx *ctx, const tl_plan *plan) {
    TL_AUTO tl_decoder *decoder = tl_new(ctx, sizeof *decoder, destroy);
    if (!decoder) return NULL;
    decoder->ctx = ctx;
    decoder->plan = plan;
    decoder->names = tl_pool_new(ctx);
    return decoder->names ? tl_ref(decoder) : NULL;
}

/* A batch is used again for a segment of like size. Were any to take any, each would grow to fit
 * the largest, and together they would outgrow the cache. */
static tl_batch **idle_for(tl_decoder *decoder, const tl_segment *segment) {
    return &decoder->idle[__builtin_clz(segment->len | 1)];
}

static void make_idle(tl_decoder *decoder, tl_batch *batch) {
    tl_batch **list = idle_for(decoder, batch->segment);
    batch->link = *list;
    *list = batch;
}

void tl_decoder_give_back(tl_batch *batch) {
    _Atomic(tl_batch *) *list = &batch->decoder->given_back;
    batch->link = atomic_load(list);
    while (!atomic_compare_exchange_weak(list, &batch->link, batch)) continue;
}

static void take_back(tl_decoder *decoder) {
    tl_batch *batch = atomic_exchange(&decoder->given_back, NULL);
    while (batch) {
        tl_batch *next = batch->link;
        make_idle(decoder, batch);
        batch = next;
    }
}

static tl_batch *new_batch(tl_decoder *decoder) {
    if (!TL_RESERVE(decoder->ctx, &decoder->batches, decoder->batches.len + 1)) return NULL;
    tl_batch *batch = tl_new(decoder->ctx, sizeof *batch, destroy_batch);
    if (!batch) return NULL;
    batch->ctx = decoder->ctx;
    batch->window = &decoder->window;
    batch->names = decoder->names;
    batch->decoder = decoder;
    decoder->batches.at[decoder->batches.len++] = batch;
    return batch;
}

static tl_batch *empty_batch(tl_decoder *decoder, const tl_segment *segment) {
    tl_batch **list = idle_for(decoder, segment);
    tl_batch *batch = *list;
    if (batch)
        *list = batch->link;
    else
        batch = new_batch(decoder);
    if (!batch) return NULL;
    tl_arena_reset(&batch->arena);
    batch->events.len = batch->parts.len = 0;
    batch->segment = segment;
    batch->last_ts = segment->first_ts;
    batch->disordered = false;
    return batch;
}

/* Adds the runs of a part that begins `at` to `*runs`, the latest first. */
static bool split_part(tl_decoder *decoder, tl_batch *batch, const tl_batch_part *part,
                       const char *at, size_t parcel, tl_run **runs) {
    const char *end = batch->events.at + part->end;
    while (at < end) {
        tl_run *run = tl_arena_alloc(decoder->ctx, &batch->arena, sizeof *run);
        if (!run) return false;
        parcel = tl_plan_parcel_at(decoder->plan, parcel, tl_event_at(at)->ts);
        int64_t end_ts = tl_plan_end_ts(decoder->plan, parcel);
        *run = (tl_run){.begin = at,
                        .last_ts = TL_MIN(part->last_ts, end_ts),
                        .queue = part->queue,
                        .batch = batch,
                        .parcel = parcel,
                        .next = *runs};
        if (part->last_ts < end_ts) at = end;
        while (at < end && tl_event_at(at)->ts < end_ts) at = tl_event_after(at);
        run->end = at;
        *runs = run;
    }
    return true;
}

/* Adds the runs of a batch to `*runs`. One without any is spent at once. */
static bool split(tl_decoder *decoder, tl_batch *batch, size_t parcel, tl_run **runs) {
    tl_run *latest = NULL;
    size_t begin = 0;
    TL_EACH (part, &batch->parts) {
        if (!split_part(decoder, batch, part, batch->events.at + begin, parcel, runs)) return false;
        if (!latest || (*runs)->parcel > latest->parcel) latest = *runs;
        begin = part->end;
    }
    if (latest)
        latest->ends_batch = true;
    else
        make_idle(decoder, batch);
    return true;
}

static void set_mentions(tl_batch *batch) {
    for (size_t at = 0; at < batch->events.len;) {
        tl_event *ev = (tl_event *)(batch->events.at + at);
        tl_event_set_mention(ev);
        at += tl_event_size(ev->width);
    }
}

tl_run *tl_decoder_decode(tl_decoder *decoder, size_t parcel) {
    const tl_plan *plan = decoder->plan;
    const tl_segment **segments = plan->order + plan->parcels.at[parcel].first;
    tl_run *runs = NULL;
    take_back(decoder);
    for (size_t i = 0; i < plan->parcels.at[parcel].count; i++) {
        tl_batch *batch = empty_batch(decoder, segments[i]);
        if (!batch) return NULL;
        plan->stream->decode(plan->stream->reader, segments[i], batch);
        if (!plan->stream->sets_mentions) set_mentions(batch);
        if (!tl_ctx_ok(decoder->ctx) || !tl_batch_end_part(batch, segments[i]->queue) ||
            !split(decoder, batch, parcel, &runs))
            return NULL;
    }
    return runs;
}
