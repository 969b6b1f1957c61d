/* Loading integers of either byte order from memory that need not be aligned. */
#ifndef TL_BASE_ENDIAN_H
#define TL_BASE_ENDIAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool tl_needs_swap(bool big_endian) {
    return big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static inline uint16_t tl_load16(const void *bytes, bool big_endian) {
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return tl_needs_swap(big_endian) ? __builtin_bswap16(value) : value;
}

static inline uint32_t tl_load32(const void *bytes, bool big_endian) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return tl_needs_swap(big_endian) ? __builtin_bswap32(value) : value;
}

static inline uint64_t tl_load64(const void *bytes, bool big_endian) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return tl_needs_swap(big_endian) ? __builtin_bswap64(value) : value;
}

static inline uint32_t tl_load_le32(const void *bytes) { return tl_load32(bytes, false); }
static inline uint64_t tl_load_le64(const void *bytes) { return tl_load64(bytes, false); }

/* An unsigned integer of 1, 2, 4 or 8 bytes. */
static inline uint64_t tl_load(const void *bytes, size_t size, bool big_endian) {
    switch (size) {
    case 2: return tl_load16(bytes, big_endian);
    case 4: return tl_load32(bytes, big_endian);
    case 8: return tl_load64(bytes, big_endian);
    default: return *(const uint8_t *)bytes;
    }
}

#endif
