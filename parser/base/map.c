/* Open addressing with linear probing, at most half full. */
#include "parser/base/map.h"

#include "parser/base/memory.h"

static bool grow(tl_ctx *ctx, tl_map *map) {
    size_t size = map->slots ? (map->mask + 1) * 2 : 16;
    tl_map bigger = {tl_zeros(ctx, size, sizeof(tl_map_slot)), map->len, size - 1};
    if (!bigger.slots) return false;
    for (size_t i = 0; map->slots && i <= map->mask; i++)
        if (map->slots[i].used) *tl_map_probe(&bigger, map->slots[i].key) = map->slots[i];
    tl_unref(map->slots);
    *map = bigger;
    return true;
}

bool tl_map_put(tl_ctx *ctx, tl_map *map, uint64_t key, int32_t value) {
    if ((!map->slots || map->len > map->mask / 2) && !grow(ctx, map)) return false;
    tl_map_slot *slot = tl_map_probe(map, key);
    map->len += !slot->used;
    *slot = (tl_map_slot){key, value, true};
    return true;
}

/* Each later entry of the run moves into the hole unless that would put it before its home. */
void tl_map_remove(tl_map *map, uint64_t key) {
    tl_map_slot *found = map->slots ? tl_map_probe(map, key) : NULL;
    if (!found || !found->used) return;
    size_t hole = (size_t)(found - map->slots), mask = map->mask;
    for (size_t at = (hole + 1) & mask; map->slots[at].used; at = (at + 1) & mask) {
        if (((at - tl_map_home(map, map->slots[at].key)) & mask) < ((at - hole) & mask)) continue;
        map->slots[hole] = map->slots[at];
        hole = at;
    }
    map->slots[hole].used = false;
    map->len--;
}

void tl_map_free(tl_map *map) {
    tl_unref(map->slots);
    *map = (tl_map){0};
}
