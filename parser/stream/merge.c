/* A heap of the batches that are under way. A segment joins it when time reaches its first event,
 * so an ordered file holds one batch for each queue and a disordered one costs O(n log n). */
#include "parser/stream/merge.h"

#include <stdlib.h>

typedef struct {
    int64_t ts; /* of the batch's next event */
    tl_batch *batch;
} head;

typedef struct {
    int64_t first_ts;
    uint32_t order;
} pending;

struct tl_merge {
    tl_ctx *ctx;
    const tl_stream *stream;
    pending *waiting; /* the segments by first_ts, then one that never comes */
    size_t started;
    double bytes_started, bytes;

    TL_VEC(head) heap;       /* followed by two that never come, so that every node has children */
    TL_VEC(tl_batch *) tied; /* taken off the heap with events at `tied_ts`; the next one last */
    int64_t tied_ts;
    uint32_t last_queue;

    TL_VEC(tl_batch *) batches; /* all of them */
    tl_batch *idle;
};

static const head never = {INT64_MAX, NULL};

static void destroy(void *block) {
    tl_merge *merge = block;
    TL_EACH (batch, &merge->batches) tl_unref(*batch);
    tl_unref(merge->batches.at);
    tl_unref(merge->waiting);
    tl_unref(merge->heap.at);
    tl_unref(merge->tied.at);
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

tl_merge *tl_merge_new(tl_ctx *ctx, const tl_stream *stream) {
    size_t count = stream->segments.len;
    TL_AUTO tl_merge *merge = tl_new(ctx, sizeof *merge, destroy);
    if (!merge) return NULL;
    *merge = (tl_merge){.ctx = ctx, .stream = stream, .last_queue = UINT32_MAX};
    merge->waiting = tl_array(ctx, count + 1, sizeof(pending));
    if (!merge->waiting || !TL_RESERVE(ctx, &merge->heap, 3)) return NULL;
    for (size_t i = 0; i < count; i++) {
        merge->waiting[i] = (pending){stream->segments.at[i].first_ts, (uint32_t)i};
        merge->bytes += stream->segments.at[i].len;
    }
    qsort(merge->waiting, count, sizeof(pending), by_first_ts);
    merge->waiting[count].first_ts = INT64_MAX;
    merge->heap.at[0] = merge->heap.at[1] = merge->heap.at[2] = never;
    return tl_ref(merge);
}

static const tl_event *next_of(const tl_batch *batch) { return (const tl_event *)batch->next; }

static bool heap_add(tl_merge *merge, tl_batch *batch) {
    if (!TL_RESERVE(merge->ctx, &merge->heap, merge->heap.len + 3)) return false;
    head *heap = merge->heap.at, added = {next_of(batch)->ts, batch};
    size_t at = merge->heap.len++;
    heap[at + 2] = never;
    for (; at > 0 && heap[(at - 1) / 2].ts > added.ts; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = added;
    return true;
}

static inline void heap_replace_top(head *heap, size_t len, head moved) {
    size_t at = 0;
    for (size_t child = 1; child < len; at = child, child = 2 * at + 1) {
        child += heap[child + 1].ts < heap[child].ts;
        if (heap[child].ts >= moved.ts) break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static tl_batch *heap_take(tl_merge *merge) {
    head *heap = merge->heap.at, top = heap[0], last = heap[--merge->heap.len];
    heap[merge->heap.len] = never;
    if (merge->heap.len) heap_replace_top(heap, merge->heap.len, last);
    return top.batch;
}

static void push_on(tl_batch **list, tl_batch *batch) {
    batch->link = *list;
    *list = batch;
}

static tl_batch *empty_batch(tl_merge *merge) {
    tl_batch *batch = merge->idle;
    if (batch) {
        merge->idle = batch->link;
        batch->events.len = 0;
        tl_arena_reset(&batch->arena);
        return batch;
    }
    if (!TL_RESERVE(merge->ctx, &merge->batches, merge->batches.len + 1)) return NULL;
    batch = tl_new(merge->ctx, sizeof *batch, destroy_batch);
    if (!batch) return NULL;
    batch->ctx = merge->ctx;
    return merge->batches.at[merge->batches.len++] = batch;
}

static bool start_segment(tl_merge *merge) {
    uint32_t order = merge->waiting[merge->started++].order;
    const tl_segment *segment = &merge->stream->segments.at[order];
    tl_batch *batch = empty_batch(merge);
    if (!batch) return false;
    merge->bytes_started += segment->len;
    merge->stream->decode(merge->stream->reader, segment, batch);
    if (!tl_ctx_ok(merge->ctx) || !tl_batch_sort(batch, segment->first_ts)) return false;
    batch->next = batch->events.at;
    batch->queue = segment->queue;
    batch->order = order;
    if (batch->events.len) return heap_add(merge, batch);
    push_on(&merge->idle, batch);
    return true;
}

/* Moves a batch's next event to the block. False if that was its last. */
static inline bool emit(tl_batch *batch, tl_event_block *block) {
    const tl_event *ev = block->events[block->count++] = next_of(batch);
    batch->next += tl_event_size(ev->width);
    if (batch->next < batch->events.at + batch->events.len) return true;
    push_on(&block->spent, batch);
    return false;
}

/* The common case: events whose time no other batch shares, up to the next segment's start. */
static void emit_untied(tl_merge *merge, tl_event_block *block) {
    head *heap = merge->heap.at;
    int64_t until = merge->waiting[merge->started].first_ts;
    while (block->count < TL_EVENTS_AT_ONCE && heap[0].ts < until &&
           heap[0].ts < TL_MIN(heap[1].ts, heap[2].ts)) {
        tl_batch *batch = heap[0].batch;
        merge->last_queue = batch->queue;
        if (emit(batch, block))
            heap_replace_top(heap, merge->heap.len, (head){next_of(batch)->ts, batch});
        else
            heap_take(merge);
    }
}

static int goes_later(const void *left, const void *right, void *arg) {
    const tl_batch *a = *(tl_batch *const *)left, *b = *(tl_batch *const *)right;
    const tl_merge *merge = arg;
    if (a->queue == b->queue) return a->order > b->order ? -1 : 1;
    if (merge->stream->sticky && (a->queue == merge->last_queue || b->queue == merge->last_queue))
        return b->queue == merge->last_queue ? -1 : 1;
    return a->queue > b->queue ? -1 : 1;
}

static bool take_tied(tl_merge *merge) {
    merge->tied_ts = merge->heap.at[0].ts;
    while (merge->heap.at[0].ts == merge->tied_ts)
        if (!TL_PUSH(merge->ctx, &merge->tied, heap_take(merge))) return false;
    qsort_r(merge->tied.at, merge->tied.len, sizeof(tl_batch *), goes_later, merge);
    return true;
}

static bool emit_tied(tl_merge *merge, tl_event_block *block) {
    tl_batch *batch = merge->tied.at[merge->tied.len - 1];
    merge->last_queue = batch->queue;
    bool more = emit(batch, block);
    if (more && next_of(batch)->ts == merge->tied_ts) return true;
    merge->tied.len--;
    return !more || heap_add(merge, batch);
}

bool tl_merge_next(tl_merge *merge, tl_event_block *block) {
    for (tl_batch *batch; (batch = block->spent);) {
        block->spent = batch->link;
        push_on(&merge->idle, batch);
    }
    block->count = 0;
    for (bool ok = true; block->count < TL_EVENTS_AT_ONCE;) {
        const head *heap = merge->heap.at;
        int64_t next_start = merge->waiting[merge->started].first_ts;
        if (merge->tied.len)
            ok = emit_tied(merge, block);
        else if (next_start <= heap[0].ts && next_start < INT64_MAX)
            ok = start_segment(merge);
        else if (!merge->heap.len)
            break;
        else if (heap[0].ts == TL_MIN(heap[1].ts, heap[2].ts))
            ok = take_tied(merge);
        else
            emit_untied(merge, block);
        if (!ok) return false;
    }
    block->share_done = merge->bytes_started / TL_MAX(merge->bytes, 1);
    return block->count > 0;
}
