/* A cursor over protobuf's wire format, for the messages that are read in place. Every check of
 * bounds is here. A varint is loaded before it is checked, so TL_SLACK readable bytes must follow
 * the data. */
#ifndef TL_PACKETS_WIRE_H
#define TL_PACKETS_WIRE_H

#include "parser/base/ctx.h"
#include "parser/base/endian.h"
#include "parser/base/str.h"

typedef struct {
    const uint8_t *at, *end;
} tl_wire;

enum { TL_WIRE_VARINT = 0, TL_WIRE_FIXED64 = 1, TL_WIRE_BYTES = 2, TL_WIRE_FIXED32 = 5 };

/* A field's number and wire type, as they are written. */
#define TL_VARINT_TAG(number) ((uint64_t)(number) << 3 | TL_WIRE_VARINT)
#define TL_FIXED64_TAG(number) ((uint64_t)(number) << 3 | TL_WIRE_FIXED64)
#define TL_BYTES_TAG(number) ((uint64_t)(number) << 3 | TL_WIRE_BYTES)

typedef struct {
    uint64_t tag;
    uint64_t value;       /* the number, or the count of `bytes` */
    const uint8_t *bytes; /* for TL_WIRE_BYTES */
} tl_wire_field;

/* Returns the varint's length. For one of more than ten bytes that is beyond any `end`.
 * It goes by the word: a loop would mispredict the length of nearly every timestamp and pid. */
TL_INLINE ptrdiff_t tl_varint(const uint8_t *at, uint64_t *value) {
    uint64_t word = tl_load_le64(at);
    uint64_t stops = ~word & 0x8080808080808080U;
    word &= (stops ^ (stops - 1)) & 0x7F7F7F7F7F7F7F7FU;
    word = (word & 0x007F007F007F007FU) | (word & 0x7F007F007F007F00U) >> 1;
    word = (word & 0x00003FFF00003FFFU) | (word & 0x3FFF00003FFF0000U) >> 2;
    *value = (word & 0x0FFFFFFFU) | (word >> 32) << 28;
    if (!TL_UNLIKELY(!stops)) return (unsigned)__builtin_ctzll(stops) / 8 + 1;

    *value |= (uint64_t)(at[8] & 0x7F) << 56;
    if (at[8] < 0x80) return 9;
    *value |= (uint64_t)(at[9] & 1) << 63;
    return at[9] < 0x80 ? 10 : PTRDIFF_MAX;
}

/* The value of up to four bytes of a varint, of which those past its end are zeros. */
TL_INLINE uint32_t tl_varint_digits(uint32_t word) {
    word = (word & 0x007F007FU) | (word & 0x7F007F00U) >> 1;
    return (word & 0x3FFFU) | (word >> 16) << 14;
}

TL_INLINE bool tl_wire_skip(tl_wire *wire, ptrdiff_t len) {
    if (TL_UNLIKELY(len > wire->end - wire->at)) return false;
    wire->at += len;
    return true;
}

/* For a number of any size. */
TL_INLINE bool tl_wire_number(tl_wire *wire, uint64_t *value) {
    return tl_wire_skip(wire, tl_varint(wire->at, value));
}

/* The same, for one that is likely to fit four bytes, as pids and differences of times do. */
TL_INLINE bool tl_wire_short(tl_wire *wire, uint64_t *value) {
    uint32_t word = tl_load_le32(wire->at);
    uint32_t stops = ~word & 0x80808080U;
    if (TL_UNLIKELY(!stops)) return tl_wire_number(wire, value);
    *value = tl_varint_digits(word & (stops ^ (stops - 1)));
    return tl_wire_skip(wire, (unsigned)__builtin_ctz(stops) / 8 + 1);
}

/* The same, for one that is likely to fit two. */
TL_INLINE bool tl_wire_tiny(tl_wire *wire, uint64_t *value) {
    uint32_t is_long = wire->at[0] >> 7, high = wire->at[1] & -is_long;
    if (TL_UNLIKELY(high >= 0x80)) return tl_wire_number(wire, value);
    *value = (wire->at[0] & 0x7FU) | high << 7;
    return tl_wire_skip(wire, 1 + is_long);
}

/* The same, for one that is likely to fit a byte. */
TL_INLINE bool tl_wire_varint(tl_wire *wire, uint64_t *value) {
    if (wire->at[0] >= 0x80) return tl_wire_number(wire, value);
    *value = wire->at[0];
    return tl_wire_skip(wire, 1);
}

/* Writers reserve four bytes for a length, and most leave them so. This is 127 in that form. */
enum { TL_WIRE_PADDED = 0x008080FF };

/* As tl_wire_varint, for a length. */
TL_INLINE bool tl_wire_length(tl_wire *wire, uint64_t *value) {
    uint32_t word = tl_load_le32(wire->at);
    if ((word | 0x7F) != TL_WIRE_PADDED) return tl_wire_varint(wire, value);
    *value = word & 0x7F;
    return tl_wire_skip(wire, sizeof word);
}

/* Takes the next field's tag if it is this one, of one byte. That makes straight code of what
 * nearly all messages of a kind start with. At the end it may pass, but reading the value then
 * fails. */
TL_INLINE bool tl_wire_take_tag(tl_wire *wire, uint8_t tag) {
    return wire->at[0] == tag && ++wire->at;
}

TL_INLINE bool tl_wire_take_bytes(tl_wire *wire, int number, tl_wire *bytes) {
    if (wire->at[0] != TL_BYTES_TAG(number)) return false;
    uint32_t word = tl_load_le32(wire->at + 1);
    uint64_t len = word & 0x7F;
    ptrdiff_t size = 1;
    if ((word | 0x7F) == TL_WIRE_PADDED)
        size = sizeof word;
    else if (TL_UNLIKELY(word & 0x80) &&
             ((size = tl_varint(wire->at + 1, &len)) > 10 || len > INT64_MAX))
        return false;
    const uint8_t *at = wire->at + 1 + size;
    if (wire->end - at < (int64_t)len) return false;
    *bytes = (tl_wire){at, wire->at = at + len};
    return true;
}

TL_INLINE bool tl_wire_fixed(tl_wire *wire, uint64_t type, uint64_t *value) {
    ptrdiff_t size = type == TL_WIRE_FIXED64 ? 8 : type == TL_WIRE_FIXED32 ? 4 : PTRDIFF_MAX;
    if (wire->end - wire->at < size) return false;
    uint64_t word = tl_load_le64(wire->at);
    *value = size == 8 ? word : (uint32_t)word;
    wire->at += size;
    return true;
}

/* Takes the next field. At the end, or at a fault, it returns false and stays where it is. */
TL_INLINE bool tl_wire_next(tl_wire *wire, tl_wire_field *field) {
    tl_wire rest = *wire;
    if (rest.at == rest.end || !tl_wire_varint(&rest, &field->tag)) return false;
    if (TL_UNLIKELY(field->tag - 8 > UINT32_MAX - 8)) return false;
    uint64_t type = field->tag & 7;
    field->bytes = NULL;
    if (type == TL_WIRE_VARINT) {
        if (!tl_wire_varint(&rest, &field->value)) return false;
    } else if (type == TL_WIRE_BYTES) {
        if (!tl_wire_length(&rest, &field->value)) return false;
        if (field->value > (uint64_t)(rest.end - rest.at)) return false;
        field->bytes = rest.at;
        rest.at += field->value;
    } else if (!tl_wire_fixed(&rest, type, &field->value)) {
        return false;
    }
    wire->at = rest.at;
    return true;
}

/* Whether the fields went exactly to the end. */
static inline bool tl_wire_done(tl_wire wire) { return wire.at == wire.end; }

/* Takes a varint with a tag of one byte, without working out its value. False for any other field.
 * It may pass the end, so the caller stops there and asks tl_wire_done. */
TL_INLINE bool tl_wire_pass_varint(tl_wire *wire) {
    uint64_t word = tl_load_le64(wire->at), stops = ~word & 0x8080808080808000U;
    if (word & 0x87 || !(word & 0x78) || !stops) return false;
    wire->at += (unsigned)__builtin_ctzll(stops) / 8 + 1;
    return true;
}

/* Whether the bytes are whole fields. */
TL_INLINE bool tl_wire_is_sound(tl_wire wire) {
    while (wire.at < wire.end)
        if (!tl_wire_pass_varint(&wire) && !tl_wire_next(&wire, &(tl_wire_field){0})) return false;
    return tl_wire_done(wire);
}

static inline tl_wire tl_wire_inside(const tl_wire_field *field) {
    return (tl_wire){field->bytes, field->bytes + field->value};
}

static inline tl_str tl_wire_text(const tl_wire_field *field) {
    return (tl_str){(const char *)field->bytes, field->value};
}

/* The numbers of a repeated field, whether they are packed or not. */
typedef struct {
    tl_wire message;
    uint64_t tag; /* of one that is not packed */
    tl_wire packed;
} tl_wire_list;

static inline bool tl_wire_packed_next(tl_wire *packed, uint64_t type, uint64_t *value) {
    if (tl_wire_done(*packed)) return false;
    return type == TL_WIRE_VARINT ? tl_wire_number(packed, value)
                                  : tl_wire_fixed(packed, type, value);
}

static inline bool tl_wire_list_next(tl_wire_list *list, uint64_t *value) {
    while (!tl_wire_packed_next(&list->packed, list->tag & 7, value)) {
        tl_wire_field field;
        if (!tl_wire_next(&list->message, &field)) return false;
        *value = field.value;
        if (field.tag == list->tag) return true;
        if (field.tag == TL_BYTES_TAG(list->tag >> 3)) list->packed = tl_wire_inside(&field);
    }
    return true;
}

/* The first field with that tag. */
static inline bool tl_wire_find(tl_wire wire, uint64_t tag, tl_wire_field *field) {
    while (tl_wire_next(&wire, field))
        if (field->tag == tag) return true;
    return false;
}

#endif
