/* Reading integers of either byte order, and strings, from a range of an input. */
#ifndef TL_FORMATS_TRACEPOINT_CURSOR_H
#define TL_FORMATS_TRACEPOINT_CURSOR_H

#include "parser/base/endian.h"
#include "parser/base/str.h"
#include "parser/input/input.h"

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
