/* Unpacking into an arena, and reading fields by descriptor. */
#include "parser/packets/message.h"

#include "parser/base/limits.h"

typedef struct {
    tl_ctx *ctx;
    tl_arena *arena;
    size_t left;
} allowance;

/* Two bytes of input can ask for a struct of hundreds. More than that takes a message that comes in
 * many pieces, which protobuf-c merges in quadratic time and memory. */
enum { FREE_BYTES = 4 << 10, MOST_GROWTH = 512 };

static void *allocate(void *arg, size_t size) {
    allowance *a = arg;
    if (size > a->left) return NULL;
    a->left -= size;
    return tl_arena_alloc(a->ctx, a->arena, size);
}

static void keep(void *arg, void *piece) {
    (void)arg;
    (void)piece;
}

void *tl_unpack(tl_ctx *ctx, tl_arena *arena, const ProtobufCMessageDescriptor *type,
                tl_wire bytes) {
    uint64_t most = FREE_BYTES + (uint64_t)(bytes.end - bytes.at) * MOST_GROWTH;
    allowance allowed = {ctx, arena, TL_MIN(most, TL_MAX_PACKET)};
    ProtobufCAllocator allocator = {allocate, keep, &allowed};
    return protobuf_c_message_unpack(type, &allocator, bytes.end - bytes.at, bytes.at);
}

static const void *member(const void *message, const ProtobufCFieldDescriptor *field) {
    const char *base = message;
    bool present = field->label == PROTOBUF_C_LABEL_OPTIONAL && field->quantifier_offset &&
                   *(const protobuf_c_boolean *)(base + field->quantifier_offset);
    return present ? base + field->offset : NULL;
}

bool tl_pb_get_int(const void *message, const ProtobufCFieldDescriptor *field, int64_t *value) {
    const void *at = member(message, field);
    if (!at) return false;
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT32: *value = *(const int32_t *)at; return true;
    case PROTOBUF_C_TYPE_UINT32: *value = *(const uint32_t *)at; return true;
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64: *value = *(const int64_t *)at; return true;
    default: return false;
    }
}

bool tl_pb_get_text(const void *message, const ProtobufCFieldDescriptor *field, tl_str *text) {
    const ProtobufCBinaryData *at = member(message, field);
    if (!at || field->type != PROTOBUF_C_TYPE_BYTES) return false;
    *text = tl_pb_text(*at);
    return true;
}
