/* A table is finished only when a script asks for it. So events that were collected on a wrong
 * guess cost no more time, and cannot fail the load. */
#include "parser/load/event_cache.h"

#include "parser/import/event_table.h"

enum { KEPT_TABLES = 16 };

static tl_cached_events *find(const tl_event_cache *cache, const char *name) {
    TL_EACH (each, cache)
        if (strcmp(each->name, name) == 0) return each;
    return NULL;
}

static void release(tl_cached_events *entry) {
    tl_unref(entry->name);
    tl_unref(entry->collector);
    tl_unref(entry->table);
}

static void drop(tl_event_cache *cache, tl_cached_events *entry) {
    release(entry);
    cache->len--;
    memmove(entry, entry + 1, (size_t)(cache->at + cache->len - entry) * sizeof *entry);
}

bool tl_event_cache_add(tl_import *im, tl_event_cache *cache, const char *name) {
    if (find(cache, name)) return true;
    tl_string_id wanted = tl_pool_find(im->recording->catalog.wanted, tl_str_of(name));
    TL_AUTO tl_collector *collector = tl_collected_events(im, wanted);
    TL_AUTO char *own_name = tl_format(im->ctx, "%s", name);
    if (!collector || !own_name || !TL_RESERVE(im->ctx, cache, cache->len + 1)) return false;
    if (!im->first && cache->len >= KEPT_TABLES) drop(cache, &cache->at[0]);
    cache->at[cache->len++] = (tl_cached_events){tl_ref(own_name), tl_ref(collector)};
    return true;
}

bool tl_event_cache_has(const tl_event_cache *cache, const char *name) {
    return find(cache, name) != NULL;
}

tl_table *tl_event_cache_table(tl_ctx *ctx, tl_event_cache *cache, const char *name) {
    tl_cached_events *entry = find(cache, name);
    if (entry->table) return tl_ref(entry->table);
    entry->table = tl_collector_finish(ctx, entry->collector);
    if (!entry->table) {
        drop(cache, entry); /* a collector that failed halfway cannot be finished again */
        return NULL;
    }
    tl_unref(entry->collector);
    entry->collector = NULL;
    return tl_ref(entry->table);
}

void tl_event_cache_free(tl_event_cache *cache) {
    TL_EACH (each, cache) release(each);
    tl_unref(cache->at);
}
