/* Unlinked files in $TMPDIR, for what does not fit in memory. */
#ifndef TL_BASE_TEMPORARY_H
#define TL_BASE_TEMPORARY_H

#include "parser/base/ctx.h"

/* The descriptor of a new, empty file; -1 on failure. */
int tl_temporary_open(tl_ctx *ctx);

/* Records that such a file could not be written, for the reason in errno. Returns false. */
bool tl_temporary_fail(tl_ctx *ctx);

/* Writable memory that lies in a new file, so that the kernel can page it out, and that does not
 * count against `ulimit -d`. It is freed with munmap. NULL on failure. */
void *tl_temporary_map(tl_ctx *ctx, size_t size);

#endif
