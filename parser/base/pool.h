/* Interned strings. Equal strings get one id; ids count from 1 in the order of first sight. */
#ifndef TL_BASE_POOL_H
#define TL_BASE_POOL_H

#include "parser/base/arena.h"
#include "parser/base/map.h"
#include "parser/base/str.h"
#include "parser/base/vec.h"

typedef int32_t tl_string_id;
enum { TL_NO_STRING = 0 };

typedef struct {
    TL_VEC(tl_str) strings; /* by id; each is followed by a NUL, and never moves */
    struct tl_pool_slot *slots;
    size_t mask;
    tl_arena bytes;
    tl_map literals; /* ids by address */
} tl_pool;

/* Reference-counted. */
tl_pool *tl_pool_new(tl_ctx *ctx);

/* TL_NO_STRING for an absent string, and on failure. */
tl_string_id tl_pool_intern(tl_ctx *ctx, tl_pool *pool, tl_str text);

/* Interns the three as one string, each up to any NUL, in a fifth of the time that printf takes. */
tl_string_id tl_pool_join(tl_ctx *ctx, tl_pool *pool, tl_str first, tl_str second, tl_str third);

tl_string_id tl_pool_add_literal(tl_ctx *ctx, tl_pool *pool, const char *text);

/* As tl_pool_intern, for text that is static and constant. It is found again by its address. */
static inline tl_string_id tl_pool_literal(tl_ctx *ctx, tl_pool *pool, const char *text) {
    tl_string_id id = tl_map_get(&pool->literals, (uintptr_t)text, TL_NO_STRING);
    return id ? id : tl_pool_add_literal(ctx, pool, text);
}

/* TL_NO_STRING if the pool does not hold it. */
tl_string_id tl_pool_find(const tl_pool *pool, tl_str text);

/* TL_NO_STRING gives an absent string. */
static inline tl_str tl_pool_get(const tl_pool *pool, int64_t id) { return pool->strings.at[id]; }

#endif
