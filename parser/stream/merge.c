/* A tournament of the batches that are under way. A batch joins it when time reaches its first
 * event, so an ordered file holds one for each queue and a disordered one costs O(n log n). */
#include "parser/stream/merge.h"

#include "parser/stream/tournament.h"

#include <stdlib.h>

/* A batch under way. */
typedef struct {
    const char *next, *end; /* its events */
    tl_batch *batch;
    uint32_t queue;
} runner;

struct tl_merge {
    tl_ctx *ctx;
    bool sticky;
    tl_consume_fn *consume;
    void *arg;

    tl_tournament tournament; /* by the time of each runner's next event */
    TL_VEC(runner) runners;   /* by place */
    TL_VEC(size_t) vacant;    /* places, with room for all */
    TL_VEC(size_t) tied;      /* places taken out with events at `tied_ts`; the next one last */
    int64_t tied_ts;
    uint32_t last_queue;

    tl_event_block block;
    tl_batch *spent; /* their last events may still be in the block */
};

static void destroy(void *block) {
    tl_merge *merge = block;
    tl_unref(merge->tournament.nodes);
    tl_unref(merge->runners.at);
    tl_unref(merge->vacant.at);
    tl_unref(merge->tied.at);
}

tl_merge *tl_merge_new(tl_ctx *ctx, const tl_stream *stream, tl_consume_fn *consume, void *arg) {
    TL_AUTO tl_merge *merge = tl_new(ctx, sizeof *merge, destroy);
    if (!merge) return NULL;
    *merge = (tl_merge){ctx, stream->sticky, consume, arg, .last_queue = UINT32_MAX};
    return tl_tournament_grow(ctx, &merge->tournament) ? tl_ref(merge) : NULL;
}

static inline int64_t next_ts(const runner *r) {
    return r->next < r->end ? ((const tl_event *)r->next)->ts : TL_NEVER;
}

static void set_time(tl_merge *merge, size_t place, int64_t ts) {
    tl_tournament_set(merge->tournament, (tl_entrant){ts, place});
}

static bool enter(tl_merge *merge, tl_batch *batch) {
    const char *events = batch->events.at;
    runner r = {events, events + batch->events.len, batch, batch->segment->queue};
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

static void retire(tl_merge *merge, size_t place) {
    tl_batch_push(&merge->spent, merge->runners.at[place].batch);
    merge->vacant.at[merge->vacant.len++] = place;
}

static inline const tl_event *take_event(runner *r) {
    const tl_event *ev = (const tl_event *)r->next;
    r->next += tl_event_size(ev->width);
    __builtin_prefetch(r->next + 256); /* another core wrote them */
    __builtin_prefetch(r->next + 320);
    return ev;
}

/* The common case: events whose time no other batch shares, up to the time `until`.
 * Returns whether it stopped at a tie. */
static bool emit_untied(tl_merge *merge, int64_t until) {
    tl_event_block *block = &merge->block;
    const tl_tournament tournament = merge->tournament;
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
        if (TL_UNLIKELY(ts == TL_NEVER)) retire(merge, first.place);
    }
    if (last) merge->last_queue = last->queue;
    block->count = count;
    return tied;
}

static int goes_later(const void *left, const void *right, void *arg) {
    const tl_merge *merge = arg;
    const runner *a = &merge->runners.at[*(const size_t *)left];
    const runner *b = &merge->runners.at[*(const size_t *)right];
    if (a->queue == b->queue) return a->batch->segment > b->batch->segment ? -1 : 1;
    if (merge->sticky && (a->queue == merge->last_queue || b->queue == merge->last_queue))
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

static void emit_tied(tl_merge *merge) {
    size_t place = merge->tied.at[merge->tied.len - 1];
    runner *r = &merge->runners.at[place];
    if (r->queue != TL_QUEUE_ASIDE) merge->last_queue = r->queue;
    merge->block.events[merge->block.count++] = take_event(r);
    if (next_ts(r) == merge->tied_ts) return;
    merge->tied.len--;
    set_time(merge, place, next_ts(r));
    if (next_ts(r) == TL_NEVER) retire(merge, place);
}

static bool hand_over(tl_merge *merge) {
    if (merge->block.count) merge->consume(merge->arg, &merge->block);
    merge->block.count = 0;
    return tl_ctx_ok(merge->ctx);
}

static bool emit_before(tl_merge *merge, int64_t until) {
    while (merge->tied.len || tl_tournament_winner(merge->tournament).ts < until) {
        if (merge->tied.len)
            emit_tied(merge);
        else if (emit_untied(merge, until) && !take_tied(merge))
            return false;
        if (merge->block.count == TL_EVENTS_AT_ONCE && !hand_over(merge)) return false;
    }
    return true;
}

bool tl_merge_take(tl_merge *merge, tl_parcel *parcel) {
    merge->block.share_done = parcel->share_done;
    for (tl_batch *batch; (batch = tl_batch_pop(&parcel->fresh));) {
        /* Another core wrote these. They arrive while earlier events are handed on. */
        __builtin_prefetch(parcel->fresh);
        for (size_t at = 0; at < TL_MIN(batch->events.len, 384); at += 64)
            __builtin_prefetch(batch->events.at + at);
        if (!emit_before(merge, batch->segment->first_ts) || !enter(merge, batch)) return false;
    }
    parcel->spent = merge->spent;
    merge->spent = NULL;
    return hand_over(merge);
}

bool tl_merge_finish(tl_merge *merge) { return emit_before(merge, TL_NEVER) && hand_over(merge); }
