/* A hash map from 64-bit keys to 32-bit values. A zeroed map is empty. For longer keys, intern
 * their bytes in a tl_pool. */
#ifndef TL_BASE_MAP_H
#define TL_BASE_MAP_H

#include "parser/base/ctx.h"
#include "parser/base/hash.h"

typedef struct {
    uint64_t key;
    int32_t value;
    bool used;
} tl_map_slot;

typedef struct {
    tl_map_slot *slots;
    size_t len, mask;
} tl_map;

static inline size_t tl_map_home(const tl_map *map, uint64_t key) {
    return (tl_hash_int(key) >> 32) & map->mask;
}

static inline tl_map_slot *tl_map_probe(const tl_map *map, uint64_t key) {
    size_t at = tl_map_home(map, key);
    while (map->slots[at].used && map->slots[at].key != key) at = (at + 1) & map->mask;
    return &map->slots[at];
}

/* The value of `key`, or `absent`. */
static inline int32_t tl_map_get(const tl_map *map, uint64_t key, int32_t absent) {
    if (!map->slots) return absent;
    const tl_map_slot *slot = tl_map_probe(map, key);
    return slot->used ? slot->value : absent;
}

bool tl_map_put(tl_ctx *ctx, tl_map *map, uint64_t key, int32_t value);
void tl_map_remove(tl_map *map, uint64_t key);
void tl_map_free(tl_map *map);

/* One key from two 32-bit parts. */
static inline uint64_t tl_map_key(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

#endif
