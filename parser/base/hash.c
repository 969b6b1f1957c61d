/* The hash seed, and xxHash for strings. */
#include "parser/base/hash.h"

#include "parser/base/platform.h"

#ifndef __clang_analyzer__ /* which would report on the library's code */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t tl_hash_seed;

__attribute__((constructor)) static void draw_seed(void) {
    if (!tl_platform_random(&tl_hash_seed, sizeof tl_hash_seed))
        tl_hash_seed = (uintptr_t)&tl_hash_seed;
}

uint64_t tl_hash_bytes(const void *bytes, size_t len) {
    return XXH3_64bits_withSeed(bytes, len, tl_hash_seed);
}
