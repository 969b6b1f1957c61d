/* Sharing out the steps of a stream's parcels among threads.
 *
 * Every thread takes the most urgent step that is ready: consuming, if it is the caller's; else
 * merging; else decoding. So the cores stay evenly loaded whatever the steps cost, and one thread
 * alone simply takes them in turn. Decoding runs only a few parcels ahead of consuming, which
 * bounds the memory and keeps the events in the cache. */
#include "parser/stream/stream.h"

#include "parser/base/huge_pages.h"
#include "parser/base/workers.h"
#include "parser/stream/merge.h"

#include <pthread.h>

/* From so many threads on, consuming is the slowest step, and the caller's does nothing else. */
enum { THREADS_FOR_A_PURE_CONSUMER = 6 };

typedef enum { WAITING, DECODED, MERGED, FAILED } progress;

/* What a parcel has while it is under way. */
typedef struct {
    progress progress;
    tl_ctx failure;
    tl_merged merged;
    bool ordered; /* false if its first tie had to wait for the stretch before */
    void *note;
    TL_VEC(tl_batch *) spent; /* those that end in this stretch; its next decoder gives them back */
} slot;

typedef struct {
    tl_ctx ctx;
    tl_decoder *decoder;
    tl_merge merge;
} worker;

typedef struct {
    tl_ctx *ctx;
    tl_plan *plan;
    tl_consumer consumer;
    TL_VEC(worker) workers;
    TL_VEC(slot) slots;  /* parcel k has slot k modulo their number */
    uint32_t last_queue; /* of the events consumed so far */

    pthread_mutex_t lock; /* guards the rest, and each slot's progress */
    pthread_cond_t work_is_ready, block_is_ready;
    tl_run **runs;                                /* the list of each parcel's stretch */
    size_t next_decode, next_merge, next_consume; /* parcels */
    int decoding;                                 /* how many threads are */
    int helpers;                                  /* threads that run, besides the caller's */
    bool ended;
} pipeline;

static void destroy(void *block) {
    pipeline *p = block;
    TL_EACH (each, &p->workers) {
        tl_unref(each->decoder);
        tl_merge_free(&each->merge);
    }
    TL_EACH (each, &p->slots) {
        tl_unref(each->merged.events.at);
        tl_unref(each->note);
        tl_unref(each->spent.at);
    }
    tl_unref(p->workers.at);
    tl_unref(p->slots.at);
    tl_unref(p->runs);
    tl_unref(p->plan);
}

static slot *slot_of(const pipeline *p, size_t parcel) {
    return &p->slots.at[parcel % p->slots.len];
}

/* A failure is reported when its parcel's turn comes, so it is the same with any number of threads.
 */
static void note_progress(pipeline *p, size_t parcel, worker *self, progress reached) {
    slot *own = slot_of(p, parcel);
    own->progress = reached;
    if (self->ctx.status != TL_OK) {
        own->progress = FAILED;
        own->failure = self->ctx;
        self->ctx.status = TL_OK;
    }
    if (parcel == p->next_consume) pthread_cond_signal(&p->block_is_ready);
}

static bool can_decode(const pipeline *p) {
    return p->next_decode < p->plan->parcels.len &&
           p->next_decode < p->next_consume + p->slots.len &&
           (p->plan->stream->concurrent || !p->decoding);
}

/* Parcels are merged in order of their start, so all the earlier ones are decoded too. */
static bool can_merge(const pipeline *p) {
    return p->next_merge < p->next_decode && slot_of(p, p->next_merge)->progress == DECODED;
}

static tl_event_block block_of(const pipeline *p, size_t parcel) {
    const slot *own = slot_of(p, parcel);
    return (tl_event_block){own->merged.events.at, own->merged.events.len,
                            p->plan->parcels.at[parcel].share_done, own->note};
}

static void prepare_block(tl_ctx *ctx, const pipeline *p, size_t parcel) {
    tl_event_block block = block_of(p, parcel);
    if (p->consumer.prepare) p->consumer.prepare(ctx, &block, &slot_of(p, parcel)->note);
}

/* Each of the three steps is called with the lock, and gives it up while it works. */

static void decode(pipeline *p, worker *self) {
    size_t parcel = p->next_decode++;
    p->decoding++;
    if (can_decode(p)) pthread_cond_signal(&p->work_is_ready);
    pthread_mutex_unlock(&p->lock);
    slot *own = slot_of(p, parcel);
    while (own->spent.len) tl_decoder_give_back(own->spent.at[--own->spent.len]);
    tl_run *run = tl_decoder_decode(self->decoder, parcel);
    pthread_mutex_lock(&p->lock);
    p->decoding--;
    while (run) {
        tl_run *next = run->next;
        run->next = p->runs[run->parcel];
        p->runs[run->parcel] = run;
        run = next;
    }
    note_progress(p, parcel, self, DECODED);
}

static void merge(pipeline *p, worker *self) {
    size_t parcel = p->next_merge++;
    slot *own = slot_of(p, parcel);
    if (can_merge(p) || can_decode(p)) pthread_cond_signal(&p->work_is_ready);
    pthread_mutex_unlock(&p->lock);
    for (const tl_run *run = p->runs[parcel]; run; run = run->next)
        if (run->ends_batch) TL_PUSH(&self->ctx, &own->spent, run->batch);
    own->ordered = tl_merge_runs(&self->ctx, &self->merge, p->runs[parcel], p->plan->stream->sticky,
                                 TL_QUEUE_UNKNOWN, &own->merged);
    if (own->ordered) prepare_block(&self->ctx, p, parcel);
    pthread_mutex_lock(&p->lock);
    note_progress(p, parcel, self, MERGED);
}

static void consume(pipeline *p, worker *self) {
    size_t parcel = p->next_consume;
    slot *own = slot_of(p, parcel);
    pthread_mutex_unlock(&p->lock);
    if (!own->ordered &&
        tl_merge_runs(p->ctx, &self->merge, p->runs[parcel], true, p->last_queue, &own->merged))
        prepare_block(p->ctx, p, parcel);
    if (own->merged.last_queue != TL_QUEUE_UNKNOWN) p->last_queue = own->merged.last_queue;
    tl_event_block block = block_of(p, parcel);
    if (p->ctx->status == TL_OK) p->consumer.consume(p->consumer.arg, &block);
    pthread_mutex_lock(&p->lock);
    own->progress = WAITING;
    p->next_consume++;
    /* Waking a thread takes this one some microseconds, so with many slots it waits for several. */
    size_t free_slots = p->next_consume + p->slots.len - p->next_decode;
    if (can_decode(p) && free_slots > p->slots.len / 8) pthread_cond_signal(&p->work_is_ready);
}

/* Returns whether there was anything to do. */
static bool take_a_step(pipeline *p, worker *self) {
    if (can_merge(p))
        merge(p, self);
    else if (can_decode(p))
        decode(p, self);
    else
        return false;
    return true;
}

/* The caller's own last step may have made work ready while every other thread sleeps. */
static void wait_for_block(pipeline *p) {
    if (can_merge(p) || can_decode(p)) pthread_cond_signal(&p->work_is_ready);
    pthread_cond_wait(&p->block_is_ready, &p->lock);
}

static void lead(pipeline *p, worker *self) {
    while (p->next_consume < p->plan->parcels.len && tl_ctx_ok(p->ctx)) {
        slot *next = slot_of(p, p->next_consume);
        bool only_consumes = p->helpers + 1 >= THREADS_FOR_A_PURE_CONSUMER;
        if (next->progress == FAILED)
            tl_ctx_adopt(p->ctx, &next->failure);
        else if (next->progress == MERGED)
            consume(p, self);
        else if (only_consumes || !take_a_step(p, self))
            wait_for_block(p);
    }
    p->ended = true;
    pthread_cond_broadcast(&p->work_is_ready);
}

/* The consumer is what the others wait for, so they spare it the page faults of its tables. */
static void idle(pipeline *p) {
    if (!tl_huge_pages_need_spare()) {
        pthread_cond_wait(&p->work_is_ready, &p->lock);
        return;
    }
    pthread_mutex_unlock(&p->lock);
    tl_huge_pages_add_spare();
    pthread_mutex_lock(&p->lock);
}

static void help(pipeline *p, worker *self) {
    p->helpers++;
    while (!p->ended)
        if (!take_a_step(p, self)) idle(p);
}

static void work(void *arg, int index) {
    pipeline *p = arg;
    pthread_mutex_lock(&p->lock);
    if (index == 0)
        lead(p, &p->workers.at[index]);
    else
        help(p, &p->workers.at[index]);
    pthread_mutex_unlock(&p->lock);
}

static bool prepare(tl_ctx *ctx, pipeline *p, int threads) {
    size_t slots = threads == 1 ? 1 : 2 * (size_t)threads + 2;
    p->runs = tl_zeros(ctx, p->plan->parcels.len, sizeof(tl_run *));
    if (!p->runs || !TL_EXTEND(ctx, &p->slots, slots) ||
        !TL_EXTEND(ctx, &p->workers, (size_t)threads))
        return false;
    TL_EACH (each, &p->workers) {
        each->ctx.cancel = ctx->cancel;
        each->decoder = tl_decoder_new(&each->ctx, p->plan);
        if (!tl_ctx_adopt(ctx, &each->ctx)) return false;
    }
    return true;
}

bool tl_stream_run(tl_ctx *ctx, const tl_stream *stream, int threads, tl_consumer consumer) {
    TL_AUTO pipeline *p = tl_new(ctx, sizeof *p, destroy);
    if (!p) return false;
    *p = (pipeline){.ctx = ctx,
                    .plan = tl_plan_new(ctx, stream),
                    .consumer = consumer,
                    .last_queue = TL_QUEUE_NONE,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .work_is_ready = PTHREAD_COND_INITIALIZER,
                    .block_is_ready = PTHREAD_COND_INITIALIZER};
    if (!p->plan) return false;
    threads = tl_workers_for(threads, p->plan->bytes);
    if (!prepare(ctx, p, threads)) return false;
    tl_workers_run(threads, work, p);
    tl_huge_pages_free_spares();
    return tl_ctx_ok(ctx);
}
