/* compact_sched: switches and wakings as parallel arrays. */
#ifndef TL_PERFETTO_COMPACT_H
#define TL_PERFETTO_COMPACT_H

#include "parser/perfetto/wire.h"

/* A repeated integer field, which protobuf allows to be packed or not, and in several pieces. */
typedef struct {
    tl_wire piece, rest; /* `rest` is the message after this piece */
    uint32_t number, pieces_left;
} tl_packed;

enum { TL_COMPACT_FIELDS = 13 };

typedef struct {
    tl_packed arrays[TL_COMPACT_FIELDS]; /* by field number */
} tl_compact;

/* False if the message is malformed. */
bool tl_compact_open(tl_compact *compact, tl_wire message);

bool tl_packed_refill(tl_packed *array);

TL_WIRE_INLINE bool tl_packed_has_more(tl_packed *array) {
    return !TL_UNLIKELY(tl_wire_done(array->piece)) || tl_packed_refill(array);
}

/* As tl_wire_varint and tl_wire_number. False at the array's end, and at a broken element. */
TL_WIRE_INLINE bool tl_packed_next(tl_packed *array, uint64_t *value) {
    return tl_packed_has_more(array) && tl_wire_varint(&array->piece, value);
}

TL_WIRE_INLINE bool tl_packed_number(tl_packed *array, uint64_t *value) {
    return tl_packed_has_more(array) && tl_wire_number(&array->piece, value);
}

#endif
