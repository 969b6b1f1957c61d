/* Messages that protobuf-c unpacks. */
#ifndef TL_PACKETS_MESSAGE_H
#define TL_PACKETS_MESSAGE_H

#include "parser/base/arena.h"
#include "parser/packets/wire.h"

#include <protobuf-c/protobuf-c.h>

/* The message lives in the arena. NULL if it is malformed or too large, and on failure. */
void *tl_unpack(tl_ctx *ctx, tl_arena *arena, const ProtobufCMessageDescriptor *type,
                tl_wire bytes);

static inline tl_str tl_pb_text(ProtobufCBinaryData bytes) {
    return (tl_str){bytes.len ? (const char *)bytes.data : "", bytes.len};
}

/* An optional field of bytes, as a string that may be absent. */
#define TL_PB_TEXT(message, field)                                                                 \
    ((message)->has_##field ? tl_pb_text((message)->field) : (tl_str){0})

/* An optional integer, or TL_NIL. */
#define TL_PB_INT(message, field) ((message)->has_##field ? (int64_t)(message)->field : TL_NIL)

/* The same two by descriptor. Each is false if the field is absent or of another kind. */
bool tl_pb_get_int(const void *message, const ProtobufCFieldDescriptor *field, int64_t *value);
bool tl_pb_get_text(const void *message, const ProtobufCFieldDescriptor *field, tl_str *text);

#endif
