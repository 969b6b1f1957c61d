/* The slow paths of growable arrays. */
#include "parser/base/vec.h"

#include <string.h>

bool tl_vec_grow(tl_ctx *ctx, void *at, size_t *cap, size_t count, size_t size) {
    size_t wanted = TL_MAX(count, *cap + *cap / 2 + 4);
    void *block;
    memcpy(&block, at, sizeof block);
    block = tl_resize(ctx, block, wanted, size);
    if (!block) return false;
    memcpy(at, &block, sizeof block);
    *cap = wanted;
    return true;
}

bool tl_vec_extend(tl_ctx *ctx, void *at, size_t *len, size_t *cap, size_t count, size_t size) {
    if (count > *cap && !tl_vec_grow(ctx, at, cap, count, size)) return false;
    char *block;
    memcpy(&block, at, sizeof block);
    memset(block + *len * size, 0, (count - *len) * size);
    *len = count;
    return true;
}
