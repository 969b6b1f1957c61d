/* The hash seed, and xxHash for strings. */
#include "parser/base/hash.h"

#include <sys/random.h>

#ifndef __clang_analyzer__ /* which would report on the library's code */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t tl_hash_seed;

__attribute__((constructor)) static void draw_seed(void) {
    if (getentropy(&tl_hash_seed, sizeof tl_hash_seed) != 0)
        tl_hash_seed = (uintptr_t)&tl_hash_seed;
}

uint64_t tl_hash_bytes(const void *bytes, size_t len) {
    return XXH3_64bits_withSeed(bytes, len, tl_hash_seed);
}
