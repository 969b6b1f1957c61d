/* The string pool: an arena of bytes and a hash table of ids. */
#include "parser/base/pool.h"

#include "parser/base/hash.h"

typedef struct tl_pool_slot {
    uint32_t hash;
    tl_string_id id;
} slot;

static void destroy(void *block) {
    tl_pool *pool = block;
    tl_unref(pool->strings.at);
    tl_unref(pool->slots);
    tl_arena_free(&pool->bytes);
}

static bool grow(tl_ctx *ctx, tl_pool *pool) {
    size_t mask = pool->mask * 2 + 1;
    slot *slots = tl_zeros(ctx, mask + 1, sizeof *slots);
    if (!slots) return false;
    for (size_t i = 0; pool->slots && i <= pool->mask; i++) {
        if (!pool->slots[i].id) continue;
        size_t at = pool->slots[i].hash & mask;
        while (slots[at].id) at = (at + 1) & mask;
        slots[at] = pool->slots[i];
    }
    tl_unref(pool->slots);
    pool->slots = slots;
    pool->mask = mask;
    return true;
}

tl_pool *tl_pool_new(tl_ctx *ctx) {
    TL_AUTO tl_pool *pool = tl_new(ctx, sizeof *pool, destroy);
    if (!pool) return NULL;
    pool->mask = 7;
    return grow(ctx, pool) && TL_PUSH(ctx, &pool->strings, (tl_str){0}) ? tl_ref(pool) : NULL;
}

static slot *probe(const tl_pool *pool, tl_str text, uint32_t hash) {
    for (size_t at = hash & pool->mask;; at = (at + 1) & pool->mask) {
        slot *here = &pool->slots[at];
        if (!here->id || (here->hash == hash && tl_str_equal(pool->strings.at[here->id], text)))
            return here;
    }
}

tl_string_id tl_pool_find(const tl_pool *pool, tl_str text) {
    return text.at ? probe(pool, text, tl_hash_bytes(text.at, text.len))->id : TL_NO_STRING;
}

tl_string_id tl_pool_intern(tl_ctx *ctx, tl_pool *pool, tl_str text) {
    if (!text.at) return TL_NO_STRING;
    uint32_t hash = tl_hash_bytes(text.at, text.len);
    tl_string_id id = probe(pool, text, hash)->id;
    if (id) return id;

    if (pool->strings.len == INT32_MAX) {
        tl_fail(ctx, TL_NO_MEMORY, "more than %d distinct strings", INT32_MAX);
        return TL_NO_STRING;
    }
    if (pool->strings.len > pool->mask / 2 && !grow(ctx, pool)) return TL_NO_STRING;
    tl_str copy = tl_arena_copy(ctx, &pool->bytes, text);
    if (!copy.at || !TL_PUSH(ctx, &pool->strings, copy)) return TL_NO_STRING;
    id = (tl_string_id)pool->strings.len - 1;
    *probe(pool, text, hash) = (slot){hash, id};
    return id;
}
