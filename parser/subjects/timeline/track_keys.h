/* What identifies a track, and a set that numbers such keys. */
#ifndef TL_SUBJECTS_TIMELINE_TRACK_KEYS_H
#define TL_SUBJECTS_TIMELINE_TRACK_KEYS_H

#include "parser/base/pool.h"

typedef enum { TL_GLOBAL, TL_OF_THREAD, TL_OF_PROCESS, TL_OF_CPU } tl_scope;

/* A family of tracks. Its address is part of their identity, so define each once. */
typedef struct {
    const char *type;
    tl_scope scope;
    const char *unit; /* of a counter's values, as columns name units; may be NULL */
} tl_track_def;

/* A track's identity. */
typedef struct {
    const tl_track_def *def;
    tl_string_id name;
    int32_t owner; /* a utid, upid or CPU, by the scope; it only tells global tracks apart */
    int64_t extra; /* tells apart tracks that agree in the rest */
} tl_track_key;

/* Zeros are empty. */
typedef struct {
    TL_VEC(tl_track_key) keys; /* by number */
    tl_map numbers;            /* by a key's digest or, if another has that, the next free one */
} tl_track_keys;

static inline void tl_track_keys_free(tl_track_keys *set) {
    tl_unref(set->keys.at);
    tl_map_free(&set->numbers);
}

/* Numbers count from 0 in the order of first sight. -1 on failure. */
static inline int32_t tl_track_keys_number(tl_ctx *ctx, tl_track_keys *set, tl_track_key key) {
    uint64_t digest = tl_hash_int((uintptr_t)key.def) ^ tl_hash_int((uint64_t)key.extra) ^
                      tl_map_key(key.name, key.owner);
    for (int32_t number; (number = tl_map_get(&set->numbers, digest, -1)) >= 0; digest++) {
        const tl_track_key *known = &set->keys.at[number];
        if (known->def == key.def && known->name == key.name && known->owner == key.owner &&
            known->extra == key.extra)
            return number;
    }
    int32_t number = (int32_t)set->keys.len;
    bool added = TL_PUSH(ctx, &set->keys, key) && tl_map_put(ctx, &set->numbers, digest, number);
    return added ? number : -1;
}

#endif
