/* Reading an input ahead of a scan, in pieces, on other threads.
 *
 * A scan must meet its records in order, but reading them and much of the work on each need not
 * wait. The other threads do that, and leave a note with the piece. It is all for speed alone: the
 * scan must give the same result when a piece or its note is missing. */
#ifndef TL_INPUT_AHEAD_H
#define TL_INPUT_AHEAD_H

#include "parser/input/input.h"

typedef struct {
    tl_peeker peeker; /* its own bytes, and at least a few after them */
    size_t own_len;   /* up to the next piece */
    void *note;       /* NULL, or a block that `prepare` left there; it is used again */
} tl_piece;

/* Makes a piece hold `len` bytes if it can, for a record that runs on into the next. Its bytes do
 * not move. */
bool tl_piece_extend(tl_ctx *ctx, tl_piece *piece, size_t len);

typedef struct tl_ahead tl_ahead;

typedef struct {
    const tl_input *input;
    void (*prepare)(tl_ctx *ctx, void *arg, tl_piece *piece); /* on any thread */
    void (*scan)(void *arg, tl_ahead *ahead);                 /* once, on the caller's */
    void *arg;
} tl_ahead_job;

/* `threads` is as for tl_workers_for. With only one, `scan` gets NULL. */
void tl_ahead_run(tl_ctx *ctx, tl_ahead_job job, int threads);

/* The piece that `offset` lies in, or NULL. It lasts until the next call, and earlier pieces cannot
 * be had again. */
const tl_piece *tl_ahead_piece(tl_ahead *ahead, uint64_t offset);

#endif
