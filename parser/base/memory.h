/* All native memory: reference-counted blocks, charged to the budget of the context that made them.
 * A new block has one reference. Counts are not atomic, so one thread at a time may use a block. */
#ifndef TL_BASE_MEMORY_H
#define TL_BASE_MEMORY_H

#include "parser/base/ctx.h"

/* A zeroed object. `destroy`, which may be NULL, releases what it holds when its last reference
 * goes, and must cope with an object that is still all zeros. */
void *tl_new(tl_ctx *ctx, size_t size, void (*destroy)(void *));

void *tl_array(tl_ctx *ctx, size_t count, size_t size); /* not initialised */
void *tl_zeros(tl_ctx *ctx, size_t count, size_t size);

/* A block of TL_SLAB_BYTES that is not initialised. It fills a huge page, unless it spills. */
enum { TL_SLAB_BYTES = (2 << 20) - 64 };
void *tl_slab(tl_ctx *ctx);

/* Resizes a block that has one reference, or makes one from NULL. A failure leaves it as it was. */
void *tl_resize(tl_ctx *ctx, void *block, size_t count, size_t size);

char *tl_format(tl_ctx *ctx, const char *format, ...) TL_PRINTF(2);

/* Whether any block has spilled into a file. A forked process would share such a block with its
 * parent, so it must not be forked then. */
bool tl_memory_is_short(void);

/* Both take NULL. */
void *tl_ref(void *block);
void tl_unref(void *block);

/* `TL_AUTO tl_column *c = ...;` drops the reference when `c` leaves its scope. Not for a function
 * that a Lua error can unwind: longjmp skips the clean-up. */
#define TL_AUTO __attribute__((cleanup(tl_unref_variable), unused))
void tl_unref_variable(void *variable);

#endif
