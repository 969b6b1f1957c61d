/* Arenas: a list of chunks that double in size, until they are slabs. */
#include "parser/base/arena.h"

#include "parser/base/memory.h"

typedef struct tl_arena_chunk {
    struct tl_arena_chunk *older;
    size_t size;
    char bytes[];
} chunk;

/* An arena that has filled a chunk of LAST_SMALL_CHUNK is likely to fill a slab too. */
enum { FIRST_CHUNK = 256, LAST_SMALL_CHUNK = 256 << 10, SLAB_ROOM = TL_SLAB_BYTES - sizeof(chunk) };

static chunk *new_chunk(tl_ctx *ctx, chunk *older, size_t size) {
    size_t room = older ? older->size * 2 : FIRST_CHUNK;
    if (room > LAST_SMALL_CHUNK) room = SLAB_ROOM;
    room = TL_MAX(room, size);
    chunk *fresh = room == SLAB_ROOM ? tl_slab(ctx) : tl_array(ctx, 1, sizeof(chunk) + room);
    if (fresh) *fresh = (chunk){older, room};
    return fresh;
}

void *tl_arena_alloc(tl_ctx *ctx, tl_arena *arena, size_t size) {
    size = (TL_MIN(size, (size_t)PTRDIFF_MAX) + 7) & ~(size_t)7;
    if (!arena->chunk || size > arena->chunk->size - arena->used) {
        chunk *fresh = new_chunk(ctx, arena->chunk, size);
        if (!fresh) return NULL;
        *arena = (tl_arena){fresh, 0};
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
