/* Reading a field from a raw record. */
#ifndef TL_FORMATS_TRACEPOINT_RECORD_H
#define TL_FORMATS_TRACEPOINT_RECORD_H

#include "parser/formats/tracepoint/tracing.h"

enum { TL_FLAGS_AT = 2, TL_PID_AT = 4 }; /* the same in every kernel */

static inline int64_t tl_raw_int(const tl_tracing *tracing, const tl_raw_field *field,
                                 const char *bytes) {
    uint64_t value = tl_load(bytes, field->int_size, tracing->big_endian);
    int unused = 64 - 8 * field->int_size;
    return field->is_signed ? (int64_t)(value << unused) >> unused : (int64_t)value;
}

/* As much of the field as the record holds; absent if that is nothing. */
static inline tl_str tl_raw_bytes(const tl_tracing *tracing, const tl_raw_field *field,
                                  tl_str record) {
    size_t offset = field->offset, size = field->place == TL_TO_THE_END ? record.len : field->size;
    if (field->place >= TL_DATA_LOC) {
        if (offset + 4 > record.len) return (tl_str){0};
        uint32_t location = tl_load(record.at + offset, 4, tracing->big_endian);
        offset = (location & UINT16_MAX) + (field->place == TL_RELATIVE_LOC ? offset + 4 : 0);
        size = location >> 16;
    }
    if (offset > record.len) return (tl_str){0};
    return (tl_str){record.at + offset, TL_MIN(size, record.len - offset)};
}

#endif
