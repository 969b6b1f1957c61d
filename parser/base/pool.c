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
    tl_map_free(&pool->literals);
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

static inline slot *probe(const tl_pool *pool, tl_str text, uint32_t hash) {
    for (size_t at = hash & pool->mask;; at = (at + 1) & pool->mask) {
        slot *here = &pool->slots[at];
        if (!here->id || (here->hash == hash && tl_str_equal(pool->strings.at[here->id], text)))
            return here;
    }
}

tl_string_id tl_pool_find(const tl_pool *pool, tl_str text) {
    return text.at ? probe(pool, text, tl_hash_bytes(text.at, text.len))->id : TL_NO_STRING;
}

TL_APART static tl_string_id add(tl_ctx *ctx, tl_pool *pool, tl_str text, uint32_t hash) {
    if (pool->strings.len == INT32_MAX) {
        tl_fail(ctx, TL_NO_MEMORY, "more than %d distinct strings", INT32_MAX);
        return TL_NO_STRING;
    }
    if (pool->strings.len > pool->mask / 2 && !grow(ctx, pool)) return TL_NO_STRING;
    tl_str copy = tl_arena_copy(ctx, &pool->bytes, text);
    if (!copy.at || !TL_PUSH(ctx, &pool->strings, copy)) return TL_NO_STRING;
    tl_string_id id = (tl_string_id)pool->strings.len - 1;
    *probe(pool, text, hash) = (slot){hash, id};
    return id;
}

tl_string_id tl_pool_intern(tl_ctx *ctx, tl_pool *pool, tl_str text) {
    if (!text.at) return TL_NO_STRING;
    uint32_t hash = tl_hash_bytes(text.at, text.len);
    tl_string_id id = probe(pool, text, hash)->id;
    return id ? id : add(ctx, pool, text, hash);
}

tl_string_id tl_pool_add_literal(tl_ctx *ctx, tl_pool *pool, const char *text) {
    tl_string_id id = tl_pool_intern(ctx, pool, tl_str_of(text));
    tl_map_put(ctx, &pool->literals, (uintptr_t)text, id);
    return id;
}

static char *append(char *end, tl_str text) {
    size_t len = text.len ? strnlen(text.at, text.len) : 0;
    if (len) memcpy(end, text.at, len);
    return end + len;
}

tl_string_id tl_pool_join(tl_ctx *ctx, tl_pool *pool, tl_str first, tl_str second, tl_str third) {
    char small[256];
    size_t len = first.len + second.len + third.len;
    TL_AUTO char *large = len > sizeof small ? tl_array(ctx, len, 1) : NULL;
    char *joined = len > sizeof small ? large : small;
    if (!joined) return TL_NO_STRING;
    const char *end = append(append(append(joined, first), second), third);
    return tl_pool_intern(ctx, pool, (tl_str){joined, (size_t)(end - joined)});
}
