/* Bounds-checked reads. */
#include "parser/formats/tracepoint/cursor.h"

#include "parser/base/limits.h"

enum { LONGEST_STRING = 4096 }; /* they are names of systems, instances, clocks and codecs */

void tl_cursor_free(tl_cursor *cursor) { tl_unref(cursor->peeker.buffer.at); }

void tl_cursor_seek(tl_cursor *cursor, const tl_input *input, uint64_t offset, uint64_t len) {
    if (cursor->peeker.input != input || input->is_spool) cursor->peeker.buffer.len = 0;
    cursor->peeker.input = input;
    cursor->at = TL_MIN(offset, input->size);
    cursor->end = cursor->at + TL_MIN(len, input->size - cursor->at);
    cursor->cut = false;
}

tl_str tl_cursor_bytes(tl_cursor *cursor, uint64_t len) {
    cursor->cut |= len > cursor->end - cursor->at || len > TL_MAX_PACKET;
    const uint8_t *bytes =
        cursor->cut ? NULL : tl_peek(cursor->ctx, &cursor->peeker, cursor->at, len);
    cursor->cut = !bytes;
    if (!bytes) return (tl_str){0};
    cursor->at += len;
    return (tl_str){(const char *)bytes, len};
}

uint64_t tl_cursor_int(tl_cursor *cursor, size_t size) {
    tl_str bytes = tl_cursor_bytes(cursor, size);
    return bytes.at ? tl_load(bytes.at, size, cursor->big_endian) : 0;
}

tl_str tl_cursor_string(tl_cursor *cursor) {
    tl_str rest = tl_cursor_bytes(cursor, TL_MIN(cursor->end - cursor->at, LONGEST_STRING));
    tl_str string = tl_str_cut(&rest, '\0');
    cursor->cut = !rest.at;
    cursor->at -= rest.len;
    return cursor->cut ? (tl_str){0} : string;
}

tl_str tl_cursor_counted(tl_cursor *cursor, size_t size) {
    return tl_cursor_bytes(cursor, tl_cursor_int(cursor, size));
}
