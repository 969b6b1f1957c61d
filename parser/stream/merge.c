/* A tournament of the batches that are under way. A segment joins it when time reaches its first
 * event, so an ordered file holds one batch for each queue and a disordered one costs O(n log n).
 */
#include "parser/stream/merge.h"

#include "parser/stream/tournament.h"

#include <stdlib.h>

/* A batch under way. */
typedef struct {
    const char *next, *end; /* its events */
    tl_batch *batch;
    uint32_t queue, order;
} runner;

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

    tl_tournament tournament; /* by the time of each runner's next event */
    TL_VEC(runner) runners;   /* by place */
    TL_VEC(size_t) vacant;    /* places, with room for all */
    TL_VEC(size_t) tied;      /* places taken out with events at `tied_ts`; the next one last */
    int64_t tied_ts;
    uint32_t last_queue;

    TL_VEC(tl_batch *) batches; /* all of them */
    tl_batch *idle;
};

static void destroy(void *block) {
    tl_merge *merge = block;
    TL_EACH (batch, &merge->batches) tl_unref(*batch);
    tl_unref(merge->batches.at);
    tl_unref(merge->waiting);
    tl_unref(merge->tournament.nodes);
    tl_unref(merge->runners.at);
    tl_unref(merge->vacant.at);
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
    if (!merge->waiting || !tl_tournament_grow(ctx, &merge->tournament)) return NULL;
    for (size_t i = 0; i < count; i++) {
        merge->waiting[i] = (pending){stream->segments.at[i].first_ts, (uint32_t)i};
        merge->bytes += stream->segments.at[i].len;
    }
    qsort(merge->waiting, count, sizeof(pending), by_first_ts);
    merge->waiting[count].first_ts = TL_NEVER;
    return tl_ref(merge);
}

static inline int64_t next_ts(const runner *r) {
    return r->next < r->end ? ((const tl_event *)r->next)->ts : TL_NEVER;
}

static void set_time(tl_merge *merge, size_t place, int64_t ts) {
    tl_tournament_set(merge->tournament, (tl_entrant){ts, place});
}

static bool enter(tl_merge *merge, runner r) {
    if (!merge->vacant.len) {
        size_t fresh = merge->runners.len;
        if ((fresh == merge->tournament.places &&
             !tl_tournament_grow(merge->ctx, &merge->tournament)) ||
            !TL_EXTEND(merge->ctx, &merge->runners, fresh + 1) ||
            !TL_RESERVE(merge->ctx, &merge->vacant, fresh + 1))
            return false;
        merge->vacant.at[merge->vacant.len++] = fresh;
    }
    size_t place = merge->vacant.at[--merge->vacant.len];
    merge->runners.at[place] = r;
    set_time(merge, place, next_ts(&r));
    return true;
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
    batch->last_ts = segment->first_ts;
    batch->disordered = false;
    merge->stream->decode(merge->stream->reader, segment, batch);
    if (!tl_ctx_ok(merge->ctx) || !tl_batch_sort(batch, segment->first_ts)) return false;
    const char *events = batch->events.at;
    if (batch->events.len)
        return enter(merge,
                     (runner){events, events + batch->events.len, batch, segment->queue, order});
    push_on(&merge->idle, batch);
    return true;
}

static void retire(tl_merge *merge, size_t place, tl_event_block *block) {
    push_on(&block->spent, merge->runners.at[place].batch);
    merge->vacant.at[merge->vacant.len++] = place;
}

static inline const tl_event *take_event(runner *r) {
    const tl_event *ev = (const tl_event *)r->next;
    r->next += tl_event_size(ev->width);
    return ev;
}

/* The common case: events whose time no other batch shares, up to the next segment's start.
 * Returns whether it stopped at a tie. */
static bool emit_untied(tl_merge *merge, tl_event_block *block) {
    const tl_tournament tournament = merge->tournament;
    const int64_t until = merge->waiting[merge->started].first_ts;
    runner *runners = merge->runners.at, *last = NULL;
    size_t count = block->count;
    bool tied = false;
    for (tl_entrant first = tl_tournament_winner(tournament), second;
         count < TL_EVENTS_AT_ONCE && first.ts < until; first = second) {
        runner *r = &runners[first.place];
        size_t taken = count;
        int64_t ts;
        do block->events[taken++] = take_event(r);
        while (TL_UNLIKELY((ts = next_ts(r)) == first.ts) && taken < TL_EVENTS_AT_ONCE);
        second = tl_tournament_set(tournament, (tl_entrant){ts, first.place});
        if (TL_UNLIKELY(second.ts == first.ts)) {
            r->next = (const char *)block->events[count];
            set_time(merge, first.place, first.ts);
            tied = true;
            break;
        }
        count = taken;
        if (r->queue != TL_QUEUE_ASIDE) last = r;
        if (TL_UNLIKELY(ts == TL_NEVER)) retire(merge, first.place, block);
    }
    if (last) merge->last_queue = last->queue;
    block->count = count;
    return tied;
}

static int goes_later(const void *left, const void *right, void *arg) {
    const tl_merge *merge = arg;
    const runner *a = &merge->runners.at[*(const size_t *)left];
    const runner *b = &merge->runners.at[*(const size_t *)right];
    if (a->queue == b->queue) return a->order > b->order ? -1 : 1;
    if (merge->stream->sticky && (a->queue == merge->last_queue || b->queue == merge->last_queue))
        return b->queue == merge->last_queue ? -1 : 1;
    return a->queue > b->queue ? -1 : 1;
}

static bool take_tied(tl_merge *merge) {
    merge->tied_ts = tl_tournament_winner(merge->tournament).ts;
    for (tl_entrant first;
         (first = tl_tournament_winner(merge->tournament)).ts == merge->tied_ts;) {
        if (!TL_PUSH(merge->ctx, &merge->tied, first.place)) return false;
        set_time(merge, first.place, TL_NEVER);
    }
    qsort_r(merge->tied.at, merge->tied.len, sizeof(size_t), goes_later, merge);
    return true;
}

static void emit_tied(tl_merge *merge, tl_event_block *block) {
    size_t place = merge->tied.at[merge->tied.len - 1];
    runner *r = &merge->runners.at[place];
    if (r->queue != TL_QUEUE_ASIDE) merge->last_queue = r->queue;
    block->events[block->count++] = take_event(r);
    if (next_ts(r) == merge->tied_ts) return;
    merge->tied.len--;
    set_time(merge, place, next_ts(r));
    if (next_ts(r) == TL_NEVER) retire(merge, place, block);
}

bool tl_merge_next(tl_merge *merge, tl_event_block *block) {
    for (tl_batch *batch; (batch = block->spent);) {
        block->spent = batch->link;
        push_on(&merge->idle, batch);
    }
    block->count = 0;
    for (bool ok = true; block->count < TL_EVENTS_AT_ONCE;) {
        int64_t earliest = tl_tournament_winner(merge->tournament).ts;
        int64_t next_start = merge->waiting[merge->started].first_ts;
        if (merge->tied.len)
            emit_tied(merge, block);
        else if (next_start <= earliest && next_start < TL_NEVER)
            ok = start_segment(merge);
        else if (earliest == TL_NEVER)
            break;
        else if (emit_untied(merge, block))
            ok = take_tied(merge);
        if (!ok) return false;
    }
    block->share_done = merge->bytes_started / TL_MAX(merge->bytes, 1);
    return block->count > 0;
}
