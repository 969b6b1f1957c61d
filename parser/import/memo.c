/* The keys are interned, and a key's id is the place of its number. */
#include "parser/import/memo.h"

typedef struct {
    tl_pool *keys;
    TL_VEC(int64_t) values;
} memos;

static void destroy(void *block) {
    memos *all = block;
    tl_unref(all->keys);
    tl_unref(all->values.at);
}

/* NULL if the key is unknown and not to be added, and on failure. */
static int64_t *place_of(tl_import *im, tl_memo_key key, bool add) {
    static const tl_module module = {sizeof(memos), NULL, destroy};
    memos *all = tl_import_state(im, &module);
    if (all && !all->keys) all->keys = tl_pool_new(im->ctx);
    if (!all || !all->keys) return NULL;
    const int64_t words[] = {(int64_t)(uintptr_t)key.kind, key.first, key.second, key.third};
    tl_str bytes = {(const char *)words, sizeof words};
    size_t id = add ? tl_pool_intern(im->ctx, all->keys, bytes) : tl_pool_find(all->keys, bytes);
    if (id == TL_NO_STRING) return NULL;
    while (all->values.len < id)
        if (!TL_PUSH(im->ctx, &all->values, TL_NIL)) return NULL;
    return &all->values.at[id - 1];
}

int64_t tl_memo_get(tl_import *im, tl_memo_key key) {
    const int64_t *place = place_of(im, key, false);
    return place ? *place : TL_NIL;
}

int64_t tl_memo_swap(tl_import *im, tl_memo_key key, int64_t value) {
    int64_t *place = place_of(im, key, value != TL_NIL);
    if (!place) return TL_NIL;
    int64_t old = *place;
    *place = value;
    return old;
}

int64_t tl_memo_add(tl_import *im, tl_memo_key key, int64_t amount) {
    int64_t *place = place_of(im, key, true);
    if (!place) return amount;
    if (*place == TL_NIL) *place = 0;
    *place = (int64_t)((uint64_t)*place + (uint64_t)amount);
    return *place;
}
