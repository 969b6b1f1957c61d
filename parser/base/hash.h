/* Hashes with a seed that is drawn at start-up, so that no file can hold keys made to collide.
 * Nothing may therefore depend on the order of a hash table's slots. */
#ifndef TL_BASE_HASH_H
#define TL_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

extern uint64_t tl_hash_seed;

/* The high bits are the best mixed. */
static inline uint64_t tl_hash_int(uint64_t key) {
    uint64_t mixed = (key ^ tl_hash_seed) * 0x9E3779B97F4A7C15U;
    return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U;
}

uint64_t tl_hash_bytes(const void *bytes, size_t len);

#endif
