/* Reading integers of either byte order, and strings, from a range of an input. */
#ifndef TL_FORMATS_TRACEPOINT_CURSOR_H
#define TL_FORMATS_TRACEPOINT_CURSOR_H

#include "parser/base/str.h"
#include "parser/input/input.h"

/* An unsigned integer of 1, 2, 4 or 8 bytes. */
static inline uint64_t tl_load(const void *bytes, size_t size, bool big_endian) {
    bool swap = big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    uint16_t half;
    uint32_t word;
    uint64_t wide;
    switch (size) {
    case 2: memcpy(&half, bytes, 2); return swap ? __builtin_bswap16(half) : half;
    case 4: memcpy(&word, bytes, 4); return swap ? __builtin_bswap32(word) : word;
    case 8: memcpy(&wide, bytes, 8); return swap ? __builtin_bswap64(wide) : wide;
    default: return *(const uint8_t *)bytes;
    }
}

/* A read past `end`, or one that fails, sets `cut`. From then on integers are 0 and strings absent,
 * so a caller may read on and look once. */
typedef struct {
    tl_ctx *ctx;
    tl_peeker peeker;
    uint64_t at, end;
    bool big_endian, cut;
} tl_cursor;

/* `TL_CURSOR cursor = {ctx};` frees the buffer when it leaves its scope. */
#define TL_CURSOR __attribute__((cleanup(tl_cursor_free))) tl_cursor
void tl_cursor_free(tl_cursor *cursor);

/* Starts afresh on a range, or on as much of it as the input holds. */
void tl_cursor_seek(tl_cursor *cursor, const tl_input *input, uint64_t offset, uint64_t len);

uint64_t tl_cursor_int(tl_cursor *cursor, size_t size);

/* Bytes stay valid until the cursor's next read. A string is one that a NUL ends, without it. */
tl_str tl_cursor_bytes(tl_cursor *cursor, uint64_t len);
tl_str tl_cursor_string(tl_cursor *cursor);

/* Bytes that follow their count, which is an integer of `size` bytes. */
tl_str tl_cursor_counted(tl_cursor *cursor, size_t size);

#endif
