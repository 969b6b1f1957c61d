/* Bytes that can be read at any offset, any number of times, from any thread: a file, or a spool
 * that a pipe or a decompressor was poured into.
 *
 * Files are read with pread and never mapped, so a trace takes no memory of its own, and one that
 * shrinks gives an error instead of SIGBUS. */
#ifndef TL_INPUT_INPUT_H
#define TL_INPUT_INPUT_H

#include "parser/base/vec.h"

#include <time.h>

/* Every buffer that input is read into has this many zeros after it, so that a decoder may load a
 * whole word before it checks where the data ends. */
enum { TL_SLACK = 32 };

typedef struct {
    uint64_t size;
    int fd;                 /* -1 while a spool is still in memory */
    uint64_t start;         /* where in `fd` the input begins */
    TL_VEC(uint8_t) memory; /* of a small spool */
    bool is_spool;
    struct timespec modified;
} tl_input;

/* Both are reference-counted. "-" is standard input. */
tl_input *tl_input_open(tl_ctx *ctx, const char *path);
tl_input *tl_spool_new(tl_ctx *ctx);

/* Beyond a few MiB a spool moves to an unlinked file in $TMPDIR. */
bool tl_spool_append(tl_ctx *ctx, tl_input *spool, const void *bytes, size_t len);

/* Makes a finished input begin `len` bytes later, after a recorder's banner. */
void tl_input_drop_front(tl_input *input, uint64_t len);

/* Reads exactly `len` bytes, which the caller knows to lie within the input's size. */
bool tl_input_read(tl_ctx *ctx, const tl_input *input, uint64_t offset, size_t len, void *out);

/* Fails if a file's size or time is not what it was when it was opened. */
bool tl_input_unchanged(tl_ctx *ctx, const tl_input *input);

/* Buffered access for a scan that moves forward. Set `input`; free with tl_unref(buffer.at). */
typedef struct {
    const tl_input *input;
    uint64_t offset; /* of the buffer's first byte */
    TL_VEC(uint8_t) buffer;
} tl_peeker;

/* Those bytes if the buffer has them all, else NULL. */
static inline const uint8_t *tl_peeker_held(const tl_peeker *peeker, uint64_t offset, size_t len) {
    uint64_t skip = offset - peeker->offset;
    bool held = peeker->buffer.at && offset >= peeker->offset && skip <= peeker->buffer.len &&
                len <= peeker->buffer.len - skip;
    return held ? peeker->buffer.at + skip : NULL;
}

/* Makes the buffer hold exactly those bytes, which lie within the input. */
bool tl_peeker_fill(tl_ctx *ctx, tl_peeker *peeker, uint64_t offset, size_t len);

/* The bytes from `offset`: `len` of them, or all that the input has left if that is fewer. At least
 * TL_SLACK readable bytes follow. They stay valid until the next call. NULL on failure. */
const uint8_t *tl_peek(tl_ctx *ctx, tl_peeker *peeker, uint64_t offset, size_t len);

#endif
