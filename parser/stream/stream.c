/* Running a stream: a second thread decodes into a ring of parcels while the caller's merges and
 * imports them, which gives the two about equal work. A small recording is not worth a thread, and
 * takes the same steps in turn. */
#include "parser/stream/stream.h"

#include "parser/stream/merge.h"

#include <pthread.h>
#include <signal.h>

#ifndef TL_WORTH_A_THREAD /* bytes; the build for ThreadSanitizer makes it 0 */
#define TL_WORTH_A_THREAD (1 << 20)
#endif

enum { RING = 16 };

typedef struct {
    tl_decoder *decoder;
    tl_parcel parcels[RING];

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    size_t filled, consumed;
    bool ended; /* by either side */
} ring;

/* Each side sleeps only at its end of the ring and is woken at the middle: waking a thread for
 * every parcel would cost as much as the parcel. */
static void note_progress(ring *r, size_t *counter) {
    ++*counter;
    if (r->filled - r->consumed == RING / 2) pthread_cond_signal(&r->changed);
}

static void end(ring *r) {
    r->ended = true;
    pthread_cond_signal(&r->changed);
    pthread_mutex_unlock(&r->lock);
}

static void *decode_ahead(void *arg) {
    ring *r = arg;
    pthread_mutex_lock(&r->lock);
    for (;;) {
        while (r->filled - r->consumed == RING && !r->ended)
            pthread_cond_wait(&r->changed, &r->lock);
        if (r->ended) break;
        pthread_mutex_unlock(&r->lock);
        bool more = tl_decoder_fill(r->decoder, &r->parcels[r->filled % RING]);
        pthread_mutex_lock(&r->lock);
        if (!more) break;
        note_progress(r, &r->filled);
    }
    end(r);
    return NULL;
}

static void merge_ring(tl_merge *merge, ring *r) {
    pthread_mutex_lock(&r->lock);
    for (bool ok = true; ok;) {
        while (r->filled == r->consumed && !r->ended) pthread_cond_wait(&r->changed, &r->lock);
        if (r->filled == r->consumed) break;
        pthread_mutex_unlock(&r->lock);
        ok = tl_merge_take(merge, &r->parcels[r->consumed % RING]);
        pthread_mutex_lock(&r->lock);
        note_progress(r, &r->consumed);
    }
    end(r);
}

/* Signals stay with the caller's thread, whose handlers may touch a Lua state. */
static bool start_thread(pthread_t *thread, ring *r) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool started = pthread_create(thread, NULL, decode_ahead, r) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static bool worth_a_thread(const tl_stream *stream) {
    uint64_t bytes = 0;
    TL_EACH (segment, &stream->segments) bytes += segment->len;
    return bytes > TL_WORTH_A_THREAD;
}

bool tl_stream_run(tl_ctx *ctx, const tl_stream *stream, bool one_thread, tl_consume_fn *consume,
                   void *arg) {
    tl_ctx decoding = {.cancel = ctx->cancel};
    TL_AUTO tl_decoder *decoder = tl_decoder_new(&decoding, stream);
    TL_AUTO tl_merge *merge = tl_merge_new(ctx, stream, consume, arg);
    if (!tl_ctx_adopt(ctx, &decoding) || !merge) return false;

    ring r = {decoder, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    pthread_t thread;
    if (!one_thread && worth_a_thread(stream) && start_thread(&thread, &r)) {
        merge_ring(merge, &r);
        pthread_join(thread, NULL);
    } else {
        while (tl_decoder_fill(decoder, r.parcels) && tl_merge_take(merge, r.parcels)) continue;
    }
    return tl_ctx_adopt(ctx, &decoding) && tl_ctx_ok(ctx) && tl_merge_finish(merge);
}
