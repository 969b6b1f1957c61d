/* Mutations that keep an input's framing sound, so that they reach past the checks of it: one field
 * of a protobuf message, or one number of any other file, goes to an extreme. */
#include "parser/model/column.h"
#include "parser/packets/wire.h"
#include "tests/fuzz/fuzz.h"

#include <ctype.h>
#include <inttypes.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

enum { LARGEST = 1 << 16, SPARE = 256, DEEPEST = 8 };

typedef struct {
    size_t len;
    uint8_t bytes[2 * LARGEST + SPARE];
} buffer;

static size_t below(size_t count) { return count ? (size_t)random() % count : 0; }

static uint64_t other_number(uint64_t old) {
    static const int widths[] = {7, 8, 10, 15, 16, 31, 32, 62, 63};
    switch (below(8)) {
    case 0: return below(4) ? -below(3) : TL_NIL;
    case 1:
    case 2: return (UINT64_C(1) << widths[below(TL_COUNT(widths))]) - below(2);
    case 3: return old + below(5) - 2;
    case 4: return old ^ UINT64_C(1) << below(64);
    default: return below(below(2) ? 8 : 400);
    }
}

static void put(buffer *out, const void *bytes, size_t len) {
    len = TL_MIN(len, (size_t)2 * LARGEST - out->len);
    memcpy(out->bytes + out->len, bytes, len);
    out->len += len;
}

static void put_varint(buffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) put(out, &(uint8_t){value | 0x80}, 1);
    put(out, &(uint8_t){value}, 1);
}

/* 0 if the bytes are no message. */
static size_t count_fields(tl_wire message) {
    size_t count = 0;
    for (tl_wire_field field; tl_wire_next(&message, &field);) count++;
    return tl_wire_done(message) ? count : 0;
}

static size_t mutate_decimal(uint8_t *data, size_t size, size_t room) {
    size_t from = below(size), to;
    while (from < size && !isdigit(data[from])) from++;
    for (to = from; to < size && isdigit(data[to]);) to++;
    char text[24];
    size_t len = snprintf(text, sizeof text, below(2) ? "%" PRId64 : "%" PRIu64, other_number(0));
    if (size - (to - from) + len > room) return size;
    memmove(data + from + len, data + to, size - to);
    memcpy(data + from, text, len);
    return size - (to - from) + len;
}

static void mutate_message(buffer *out, tl_wire message, int depth);

static void mutate_field(buffer *out, tl_wire_field field, int depth) {
    static buffer inner[DEEPEST + 1];
    buffer *content = &inner[depth];
    if (!below(12)) field.tag = (1 + below(below(2) ? 16 : 600)) << 3 | (field.tag & 7);
    put_varint(out, field.tag);
    uint64_t number = other_number(field.value);
    if ((field.tag & 7) == TL_WIRE_VARINT) {
        put_varint(out, number);
        return;
    }
    if (!field.bytes) {
        put(out, &number, (field.tag & 7) == TL_WIRE_FIXED64 ? 8 : 4);
        return;
    }

    content->len = 0;
    if (depth < DEEPEST && count_fields(tl_wire_inside(&field))) {
        mutate_message(content, tl_wire_inside(&field), depth + 1);
    } else {
        put(content, field.bytes, field.value);
        content->len = (content->len && below(2) ? mutate_decimal : LLVMFuzzerMutate)(
            content->bytes, content->len, content->len + SPARE / 4);
    }
    put_varint(out, content->len);
    put(out, content->bytes, content->len);
}

/* One field is dropped, repeated at the end, given a new neighbour, or changed. */
static void mutate_message(buffer *out, tl_wire message, int depth) {
    enum { DROP, REPEAT, REPEAT_CHANGED, ADD, KINDS = 14 };
    size_t kind = below(KINDS);
    tl_wire rest = message;
    tl_wire_field field = {0};
    const uint8_t *start = rest.at;
    for (size_t left = below(count_fields(message)) + 1; left--; tl_wire_next(&rest, &field))
        start = rest.at;

    put(out, message.at, (kind == DROP || kind > ADD ? start : rest.at) - message.at);
    if (kind > ADD) mutate_field(out, field, depth);
    put(out, rest.at, rest.end - rest.at);
    if (kind == REPEAT) put(out, start, rest.at - start);
    if (kind == REPEAT_CHANGED) mutate_field(out, field, depth);
    if (kind == ADD) mutate_field(out, (tl_wire_field){TL_VARINT_TAG(1 + below(24))}, depth);
}

static size_t mutate_word(uint8_t *data, size_t size) {
    size_t width = (size_t)2 << below(3), at = below(size) / width * width;
    uint64_t number = 0;
    memcpy(&number, data + at, TL_MIN(width, size - at));
    number = other_number(number);
    memcpy(data + at, &number, TL_MIN(width, size - at));
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    static buffer in, out;
    srandom(seed);
    if (!size || size > LARGEST || !below(3)) return LLVMFuzzerMutate(data, size, room);
    in.len = out.len = 0;
    put(&in, data, size);
    tl_wire message = {in.bytes, in.bytes + size};
    if (!count_fields(message)) {
        if (below(2)) return LLVMFuzzerMutate(data, size, room);
        return memchr(data, 0, size) && below(4) ? mutate_word(data, size)
                                                 : mutate_decimal(data, size, room);
    }
    mutate_message(&out, message, 0);
    memcpy(data, out.bytes, TL_MIN(out.len, room));
    return TL_MIN(out.len, room);
}
