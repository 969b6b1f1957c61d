/* Opening files and pipes, spooling, and reading. */
#include "parser/input/input.h"

#include "parser/base/temporary.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SPOOL_IN_MEMORY = 8 << 20,
    READ_AHEAD = 256 << 10, /* large enough to hide the system call, small enough to stay cached */
};

static void destroy(void *block) {
    tl_input *input = block;
    if (input->fd >= 0) close(input->fd);
    tl_unref(input->memory.at);
}

tl_input *tl_spool_new(tl_ctx *ctx) {
    tl_input *spool = tl_new(ctx, sizeof *spool, destroy);
    if (spool) *spool = (tl_input){.fd = -1, .is_spool = true};
    return spool;
}

static bool write_all(tl_ctx *ctx, int fd, const uint8_t *bytes, size_t len) {
    while (len) {
        ssize_t written = write(fd, bytes, len);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return tl_temporary_fail(ctx);
        bytes += written;
        len -= (size_t)written;
    }
    return true;
}

static bool move_to_file(tl_ctx *ctx, tl_input *spool) {
    spool->fd = tl_temporary_open(ctx);
    if (spool->fd < 0) return false;
    TL_AUTO uint8_t *held = spool->memory.at;
    spool->memory.at = NULL;
    return write_all(ctx, spool->fd, held, spool->size);
}

bool tl_spool_append(tl_ctx *ctx, tl_input *spool, const void *bytes, size_t len) {
    if (!len) return true;
    if (spool->fd < 0 && spool->size + len > SPOOL_IN_MEMORY && !move_to_file(ctx, spool))
        return false;
    if (spool->fd >= 0) {
        if (!write_all(ctx, spool->fd, bytes, len)) return false;
    } else {
        if (!TL_RESERVE(ctx, &spool->memory, spool->size + len)) return false;
        memcpy(spool->memory.at + spool->size, bytes, len);
    }
    spool->size += len;
    return true;
}

static bool cannot_read(tl_ctx *ctx) {
    return tl_fail(ctx, errno == ENOMEM ? TL_NO_MEMORY : TL_BAD_TRACE, "cannot be read: %s",
                   strerror(errno));
}

/* Waits in poll, which a signal always ends, so that Ctrl-C works while a pipe is silent. */
static tl_input *spool_of_pipe(tl_ctx *ctx, int fd) {
    TL_AUTO tl_input *spool = tl_spool_new(ctx);
    TL_AUTO uint8_t *buffer = tl_array(ctx, READ_AHEAD, 1);
    while (tl_ctx_ok(ctx)) {
        if (poll(&(struct pollfd){fd, POLLIN}, 1, 200) <= 0) continue;
        ssize_t got = read(fd, buffer, READ_AHEAD);
        if (got == 0) return tl_ref(spool);
        if (got > 0) tl_spool_append(ctx, spool, buffer, (size_t)got);
        if (got < 0 && errno != EINTR && errno != EAGAIN) cannot_read(ctx);
    }
    return NULL;
}

tl_input *tl_input_open(tl_ctx *ctx, const char *path) {
    TL_AUTO tl_input *input = tl_spool_new(ctx);
    if (!input) return NULL;
    input->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) != 0) {
        cannot_read(ctx);
        return NULL;
    }
    /* Files in tracefs claim to be empty, and a folder fails in read with the right message. */
    if (!S_ISREG(status.st_mode) || status.st_size == 0) return spool_of_pipe(ctx, input->fd);
    input->is_spool = false;
    input->start = TL_MIN(lseek(input->fd, 0, SEEK_CUR), status.st_size);
    input->size = status.st_size - input->start;
    input->modified = status.st_mtim;
    return tl_ref(input);
}

void tl_input_drop_front(tl_input *input, uint64_t len) {
    input->size -= len;
    if (input->fd < 0)
        memmove(input->memory.at, input->memory.at + len, input->size);
    else
        input->start += len;
}

static bool changed(tl_ctx *ctx) {
    return tl_fail(ctx, TL_BAD_TRACE, "the file changed while it was being read");
}

bool tl_input_read(tl_ctx *ctx, const tl_input *input, uint64_t offset, size_t len, void *out) {
    if (offset > input->size || len > input->size - offset) return changed(ctx);
    if (input->fd < 0 && len) memcpy(out, input->memory.at + offset, len);
    for (size_t done = 0; input->fd >= 0 && done < len;) {
        off_t at = (off_t)(input->start + offset + done);
        ssize_t got = pread(input->fd, (char *)out + done, len - done, at);
        if (got == 0) return changed(ctx);
        if (got < 0 && errno != EINTR) return cannot_read(ctx);
        if (got > 0) done += (size_t)got;
    }
    return true;
}

bool tl_input_unchanged(tl_ctx *ctx, const tl_input *input) {
    struct stat now;
    if (input->is_spool) return true;
    if (fstat(input->fd, &now) != 0) return cannot_read(ctx);
    return ((uint64_t)now.st_size == input->start + input->size &&
            now.st_mtim.tv_sec == input->modified.tv_sec &&
            now.st_mtim.tv_nsec == input->modified.tv_nsec) ||
           changed(ctx);
}

bool tl_peeker_fill(tl_ctx *ctx, tl_peeker *peeker, uint64_t offset, size_t len) {
    peeker->buffer.len = 0;
    if (!TL_RESERVE(ctx, &peeker->buffer, len + TL_SLACK)) return false;
    assert(peeker->buffer.at);
    if (len && !tl_input_read(ctx, peeker->input, offset, len, peeker->buffer.at)) return false;
    memset(peeker->buffer.at + len, 0, TL_SLACK);
    peeker->offset = offset;
    peeker->buffer.len = len;
    return true;
}

const uint8_t *tl_peek(tl_ctx *ctx, tl_peeker *peeker, uint64_t offset, size_t len) {
    uint64_t left = peeker->input->size - TL_MIN(offset, peeker->input->size);
    len = TL_MIN(len, left);
    const uint8_t *held = tl_peeker_held(peeker, offset, len);
    if (held) return held;

    /* Reading half as much again keeps a search that creeps forward with long peeks linear. */
    size_t size = TL_MIN(left, len + len / 2 + READ_AHEAD);
    return tl_peeker_fill(ctx, peeker, offset, size) ? peeker->buffer.at : NULL;
}
