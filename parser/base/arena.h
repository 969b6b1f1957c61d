/* Memory that is handed out in small pieces and freed all at once. A zeroed arena is empty. */
#ifndef TL_BASE_ARENA_H
#define TL_BASE_ARENA_H

#include "parser/base/ctx.h"
#include "parser/base/str.h"

typedef struct {
    struct tl_arena_chunk *chunk; /* the newest */
    size_t used;                  /* of that chunk */
    bool
        takes_slabs; /* once it is large. That is quicker, but the unused part of one is resident */
} tl_arena;

/* Not initialised, and aligned to 8 bytes. */
void *tl_arena_alloc(tl_ctx *ctx, tl_arena *arena, size_t size);

/* A copy with a NUL after it; absent on failure. */
tl_str tl_arena_copy(tl_ctx *ctx, tl_arena *arena, tl_str text);

/* Frees every piece, and keeps the newest chunk for the next ones. */
void tl_arena_reset(tl_arena *arena);
void tl_arena_free(tl_arena *arena);

#endif
