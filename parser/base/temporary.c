/* Making and mapping temporary files. */
#include "parser/base/temporary.h"

#include "parser/base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *folder(void) {
    const char *named = getenv("TMPDIR");
    return named && *named ? named : "/tmp";
}

bool tl_temporary_fail(tl_ctx *ctx) {
    return tl_fail(ctx, TL_NO_MEMORY, "cannot write a temporary file in %s: %s (TMPDIR moves it)",
                   folder(), strerror(errno));
}

int tl_temporary_open(tl_ctx *ctx) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/traceLua-XXXXXX", folder());
    int fd = tl_platform_make_temporary(path);
    if (fd < 0)
        tl_temporary_fail(ctx);
    else
        unlink(path);
    return fd;
}

/* The room is taken at once: a full disk would otherwise raise SIGBUS at some later write. */
void *tl_temporary_map(tl_ctx *ctx, size_t size) {
    int fd = tl_temporary_open(ctx);
    if (fd < 0) return NULL;
    void *start = MAP_FAILED;
    errno = posix_fallocate(fd, 0, (off_t)size);
    if (errno == 0) start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (start == MAP_FAILED) tl_temporary_fail(ctx);
    close(fd);
    return start == MAP_FAILED ? NULL : start;
}
