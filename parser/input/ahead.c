/* A ring of pieces, which the other threads fill in order and the scan frees in order. */
#include "parser/input/ahead.h"

#include "parser/base/workers.h"

#include <pthread.h>
#include <string.h>

/* A piece outweighs the cost of handing it to another thread, and fits a core's own cache. The
 * build for ThreadSanitizer makes it tiny, so that the specs' small traces have many. */
#ifndef TL_PIECE_BYTES
#define TL_PIECE_BYTES (256 << 10)
#endif

enum {
    OVERLAP = TL_PIECE_BYTES / 64,
    LONGEST_PIECE = 896 << 10,
    MOST_THREADS = 8, /* the scan itself cannot keep up with more */
    THREADS_FOR_A_PURE_SCANNER = 4,
    MOST_SLOTS = 2 * MOST_THREADS,
};

typedef enum { EMPTY, FILLING, READY, FAILED } progress;

typedef struct {
    progress progress;
    tl_piece piece;
} slot;

struct tl_ahead {
    tl_ahead_job job;
    size_t count, slot_count; /* piece k has slot k modulo their number */
    slot slots[MOST_SLOTS];

    pthread_mutex_t lock; /* guards the rest, and each slot's progress */
    pthread_cond_t slot_is_free, piece_is_ready;
    size_t next_fill, in_use; /* pieces */
    int helpers;              /* threads that run, besides the caller's */
    bool ended;
};

static void destroy(void *block) {
    tl_ahead *ahead = block;
    for (size_t i = 0; i < ahead->slot_count; i++) {
        tl_unref(ahead->slots[i].piece.peeker.buffer.at);
        tl_unref(ahead->slots[i].piece.note);
    }
}

bool tl_piece_extend(tl_ctx *ctx, tl_piece *piece, size_t len) {
    tl_peeker *peeker = &piece->peeker;
    size_t held = peeker->buffer.len;
    if (len <= held) return true;
    if (len > LONGEST_PIECE || len > peeker->input->size - peeker->offset ||
        !tl_input_read(ctx, peeker->input, peeker->offset + held, len - held,
                       peeker->buffer.at + held))
        return false;
    memset(peeker->buffer.at + len, 0, TL_SLACK);
    peeker->buffer.len = len;
    return true;
}

/* A failure is not reported: the scan then reads those bytes itself, and meets it too. */
static bool read_piece(const tl_ahead_job *job, size_t index, tl_piece *piece) {
    tl_ctx ctx = {0};
    uint64_t offset = (uint64_t)index * TL_PIECE_BYTES, left = job->input->size - offset;
    piece->peeker.input = job->input;
    piece->own_len = TL_MIN(left, TL_PIECE_BYTES);
    if (!TL_RESERVE(&ctx, &piece->peeker.buffer, LONGEST_PIECE + TL_SLACK) ||
        !tl_peeker_fill(&ctx, &piece->peeker, offset, TL_MIN(left, TL_PIECE_BYTES + OVERLAP)))
        return false;
    job->prepare(&ctx, job->arg, piece);
    return ctx.status == TL_OK;
}

static slot *slot_of(tl_ahead *ahead, size_t index) {
    return &ahead->slots[index % ahead->slot_count];
}

/* A piece that the scan has passed over may still be filling. */
static bool can_fill(tl_ahead *ahead) {
    return ahead->next_fill < TL_MIN(ahead->count, ahead->in_use + ahead->slot_count) &&
           slot_of(ahead, ahead->next_fill)->progress != FILLING;
}

/* It is called with the lock, and gives it up while it works. */
static void fill(tl_ahead *ahead) {
    size_t index = ahead->next_fill++;
    slot *own = slot_of(ahead, index);
    own->progress = FILLING;
    if (can_fill(ahead)) pthread_cond_signal(&ahead->slot_is_free);
    pthread_mutex_unlock(&ahead->lock);
    bool ok = read_piece(&ahead->job, index, &own->piece);
    pthread_mutex_lock(&ahead->lock);
    own->progress = ok ? READY : FAILED;
    if (index <= ahead->in_use) pthread_cond_signal(&ahead->piece_is_ready);
}

const tl_piece *tl_ahead_piece(tl_ahead *ahead, uint64_t offset) {
    size_t index = offset / TL_PIECE_BYTES;
    if (!ahead || index < ahead->in_use || index >= ahead->count) return NULL;
    slot *own = slot_of(ahead, index);
    pthread_mutex_lock(&ahead->lock);
    ahead->in_use = index;
    ahead->next_fill = TL_MAX(ahead->next_fill, index);
    if (can_fill(ahead)) pthread_cond_signal(&ahead->slot_is_free);
    while (ahead->next_fill == index || own->progress == FILLING) {
        bool only_scans = ahead->helpers + 1 >= THREADS_FOR_A_PURE_SCANNER;
        if (!only_scans && can_fill(ahead))
            fill(ahead);
        else
            pthread_cond_wait(&ahead->piece_is_ready, &ahead->lock);
    }
    bool is_ready = own->progress == READY;
    pthread_mutex_unlock(&ahead->lock);
    return is_ready ? &own->piece : NULL;
}

static void lead(tl_ahead *ahead) {
    ahead->job.scan(ahead->job.arg, ahead);
    pthread_mutex_lock(&ahead->lock);
    ahead->ended = true;
    pthread_cond_broadcast(&ahead->slot_is_free);
    pthread_mutex_unlock(&ahead->lock);
}

static void help(tl_ahead *ahead) {
    pthread_mutex_lock(&ahead->lock);
    ahead->helpers++;
    while (!ahead->ended) {
        if (can_fill(ahead))
            fill(ahead);
        else
            pthread_cond_wait(&ahead->slot_is_free, &ahead->lock);
    }
    pthread_mutex_unlock(&ahead->lock);
}

static void work(void *ahead, int index) {
    if (index == 0)
        lead(ahead);
    else
        help(ahead);
}

void tl_ahead_run(tl_ctx *ctx, tl_ahead_job job, int threads) {
    enum { SCAN_IS_FASTER = 4 }; /* than decoding, so it takes more bytes to pay for a thread */
    threads = tl_workers_for(threads, job.input->size / SCAN_IS_FASTER);
    threads = TL_MIN(threads, MOST_THREADS);
    if (threads == 1) {
        job.scan(job.arg, NULL);
        return;
    }
    TL_AUTO tl_ahead *ahead = tl_new(ctx, sizeof *ahead, destroy);
    if (!ahead) return;
    *ahead = (tl_ahead){.job = job,
                        .count = (job.input->size + TL_PIECE_BYTES - 1) / TL_PIECE_BYTES,
                        .slot_count = 2 * (size_t)threads,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .slot_is_free = PTHREAD_COND_INITIALIZER,
                        .piece_is_ready = PTHREAD_COND_INITIALIZER};
    tl_workers_run(threads, work, ahead);
}
