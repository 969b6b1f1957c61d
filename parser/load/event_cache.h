/* The tables of trace:events() that a loaded trace keeps, so that a script may ask twice. */
#ifndef TL_LOAD_EVENT_CACHE_H
#define TL_LOAD_EVENT_CACHE_H

#include "parser/import/collector.h"

typedef struct {
    char *name;
    tl_collector *collector; /* until the table is first asked for */
    tl_table *table;
} tl_cached_events;

/* Zeros are empty. */
typedef TL_VEC(tl_cached_events) tl_event_cache;

/* Keeps what a finished pass collected under one of the names that it wanted. A replay makes room
 * by dropping the oldest. */
bool tl_event_cache_add(tl_import *im, tl_event_cache *cache, const char *name);

bool tl_event_cache_has(const tl_event_cache *cache, const char *name);

/* The table of a name that the cache has. */
tl_table *tl_event_cache_table(tl_ctx *ctx, tl_event_cache *cache, const char *name);

void tl_event_cache_free(tl_event_cache *cache);

#endif
