/* Arenas: a list of chunks that double in size, up to a few megabytes. */
#include "parser/base/arena.h"

#include "parser/base/memory.h"

typedef struct tl_arena_chunk {
    struct tl_arena_chunk *older;
    size_t size;
    char bytes[];
} chunk;

enum { FIRST_CHUNK = 256, LARGEST_CHUNK = 4 << 20 };

/* An arena that has filled a chunk of LAST_BEFORE_SLABS is likely to fill a slab too. */
enum { LAST_BEFORE_SLABS = 256 << 10, SLAB_ROOM = TL_SLAB_BYTES - sizeof(chunk) };

static chunk *new_chunk(tl_ctx *ctx, const tl_arena *arena, size_t size) {
    size_t room = arena->chunk ? TL_MIN(arena->chunk->size * 2, LARGEST_CHUNK) : FIRST_CHUNK;
    bool is_slab = arena->takes_slabs && room > LAST_BEFORE_SLABS && size <= SLAB_ROOM;
    room = is_slab ? SLAB_ROOM : TL_MAX(room, size);
    chunk *fresh = is_slab ? tl_slab(ctx) : tl_array(ctx, 1, sizeof(chunk) + room);
    if (fresh) *fresh = (chunk){arena->chunk, room};
    return fresh;
}

void *tl_arena_alloc(tl_ctx *ctx, tl_arena *arena, size_t size) {
    size = (TL_MIN(size, (size_t)PTRDIFF_MAX) + 7) & ~(size_t)7;
    if (!arena->chunk || size > arena->chunk->size - arena->used) {
        chunk *fresh = new_chunk(ctx, arena, size);
        if (!fresh) return NULL;
        arena->chunk = fresh;
        arena->used = 0;
    }
    arena->used += size;
    return arena->chunk->bytes + arena->used - size;
}

tl_str tl_arena_copy(tl_ctx *ctx, tl_arena *arena, tl_str text) {
    char *copy = tl_arena_alloc(ctx, arena, text.len + 1);
    if (!copy) return (tl_str){0};
    if (text.len) memcpy(copy, text.at, text.len);
    copy[text.len] = '\0';
    return (tl_str){copy, text.len};
}

static void free_chunks(chunk *newest) {
    while (newest) {
        chunk *older = newest->older;
        tl_unref(newest);
        newest = older;
    }
}

void tl_arena_reset(tl_arena *arena) {
    if (!arena->chunk) return;
    free_chunks(arena->chunk->older);
    arena->chunk->older = NULL;
    arena->used = 0;
}

void tl_arena_free(tl_arena *arena) {
    free_chunks(arena->chunk);
    *arena = (tl_arena){0};
}
