/* A template is compiled into a list of nodes, each before those inside it, in the order of their
 * field numbers. protobuf-c's own packer would need a struct for every row. */
#include "runtime/modules/protobuf/template.h"

#include "protos/ftrace_events.pb-c.h"
#include "protos/trace.pb-c.h"
#include "runtime/bind/arguments.h"

enum { VARINT = 0, FIXED64 = 1, LENGTH = 2, LONGEST_VARINT = 10 };

typedef enum { SCALAR, MESSAGE, ITEMS } node_kind;

typedef struct {
    node_kind kind;
    uint32_t number;
    ProtobufCType type;
    size_t end; /* of the nodes inside it */

    tl_value constant;
    const tl_column *column; /* a scalar's cells, a message's `_when`, or the items' `_key` */
    const tl_column *owner;
    size_t next_item;
} node;

struct tl_template {
    TL_VEC(node) nodes;
};

/* Bytes */

static size_t store_varint(uint8_t *at, uint64_t value) {
    size_t len = 0;
    for (; value >= 0x80; value >>= 7) at[len++] = (uint8_t)(value | 0x80);
    at[len++] = (uint8_t)value;
    return len;
}

static void add_varint(tl_ctx *ctx, tl_bytes *out, uint64_t value) {
    if (TL_RESERVE(ctx, out, out->len + LONGEST_VARINT))
        out->len += store_varint(out->at + out->len, value);
}

static void add_tag(tl_ctx *ctx, tl_bytes *out, uint32_t number, int wire_type) {
    add_varint(ctx, out, (uint64_t)number << 3 | (uint64_t)wire_type);
}

void tl_bytes_add(tl_ctx *ctx, tl_bytes *out, const void *bytes, size_t len) {
    if (!len || !TL_RESERVE(ctx, out, out->len + len)) return;
    memcpy(out->at + out->len, bytes, len);
    out->len += len;
}

void tl_bytes_add_varint_field(tl_ctx *ctx, tl_bytes *out, uint32_t number, uint64_t value) {
    add_tag(ctx, out, number, VARINT);
    add_varint(ctx, out, value);
}

/* Most lengths fit in the one byte that is kept for them. */
size_t tl_bytes_open(tl_ctx *ctx, tl_bytes *out, uint32_t number) {
    add_tag(ctx, out, number, LENGTH);
    add_varint(ctx, out, 0);
    return out->len;
}

void tl_bytes_close(tl_ctx *ctx, tl_bytes *out, size_t start) {
    uint8_t prefix[LONGEST_VARINT];
    size_t len = out->len - start, more = store_varint(prefix, len) - 1;
    if (ctx->status != TL_OK || !TL_RESERVE(ctx, out, out->len + more)) return;
    if (more) memmove(out->at + start + more, out->at + start, len);
    memcpy(out->at + start - 1, prefix, more + 1);
    out->len += more;
}

/* Encoding */

static void add_fixed64(tl_ctx *ctx, tl_bytes *out, uint32_t number, uint64_t bits) {
    uint8_t bytes[8];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)(bits >> 8 * i);
    add_tag(ctx, out, number, FIXED64);
    tl_bytes_add(ctx, out, bytes, sizeof bytes);
}

static void encode_scalar(tl_ctx *ctx, const node *field, size_t row, tl_bytes *out) {
    tl_value value = field->constant;
    if (field->column) {
        const tl_kind *kind = &field->column->kind;
        value = (tl_value){kind->type, tl_column_get(field->column, (tl_cell)row)};
        if (value.cell == TL_NIL) return;
        if (kind->type == TL_STRING) value.text = tl_pool_get(kind->pool, value.cell);
    }
    if (value.type == TL_STRING) {
        add_tag(ctx, out, field->number, LENGTH);
        add_varint(ctx, out, value.text.len);
        tl_bytes_add(ctx, out, value.text.at, value.text.len);
    } else if (field->type == PROTOBUF_C_TYPE_DOUBLE || field->type == PROTOBUF_C_TYPE_FIXED64) {
        add_fixed64(ctx, out, field->number, (uint64_t)value.cell);
    } else {
        tl_bytes_add_varint_field(ctx, out, field->number, (uint64_t)value.cell);
    }
}

/* NOLINTBEGIN(misc-no-recursion): a template is as deep as its message, and none contains itself */
static void encode(tl_ctx *ctx, node *nodes, size_t at, size_t row, tl_bytes *out) {
    node *field = &nodes[at];
    if (field->kind == SCALAR) {
        encode_scalar(ctx, field, row, out);
        return;
    }
    if (field->kind == ITEMS) {
        tl_cell key = tl_column_get(field->column, (tl_cell)row);
        for (; field->next_item < field->owner->len; field->next_item++) {
            tl_cell owner = tl_column_get(field->owner, (tl_cell)field->next_item);
            if (owner > key) break;
            if (owner == key) encode(ctx, nodes, at + 1, field->next_item, out);
        }
        return;
    }
    if (field->column && tl_column_get(field->column, (tl_cell)row) != 1) return;
    size_t start = field->number ? tl_bytes_open(ctx, out, field->number) : 0;
    for (size_t inner = at + 1; inner < field->end; inner = nodes[inner].end)
        encode(ctx, nodes, inner, row, out);
    if (field->number) tl_bytes_close(ctx, out, start);
}

void tl_template_encode(tl_ctx *ctx, tl_template *self, size_t row, uint32_t number,
                        tl_bytes *out) {
    self->nodes.at[0].number = number;
    encode(ctx, self->nodes.at, 0, row, out);
}

/* Compiling. Each function takes the value on top of the stack, and leaves it there. */

static const ProtobufCMessageDescriptor *message_named(lua_State *L, const char *name) {
    static const ProtobufCMessageDescriptor *const known[] = {
        &pb__trace__descriptor, &pb__trace_packet__descriptor, &pb__ftrace_event__descriptor,
        &pb__debug_annotation__descriptor};
    for (size_t i = 0; name && i < TL_COUNT(known); i++)
        if (strcmp(known[i]->short_name, name) == 0) return known[i];
    tl_lua_fail(L, "no message is called %s", name ? name : "nil");
    return known[0];
}

static size_t add_node(lua_State *L, tl_template *self, node added) {
    tl_ctx ctx = {0};
    added.end = self->nodes.len + 1;
    if (!TL_PUSH(&ctx, &self->nodes, added)) tl_lua_fail(L, "%s", ctx.message);
    return self->nodes.len - 1;
}

static const tl_column *column_under(lua_State *L, const char *key) {
    lua_getfield(L, -1, key);
    const tl_column *column = tl_lua_to_column(L, -1);
    lua_pop(L, 1);
    return column;
}

static bool suits(ProtobufCType field, tl_type value) {
    if (value == TL_NONE) return true;
    if (field == PROTOBUF_C_TYPE_BYTES || field == PROTOBUF_C_TYPE_MESSAGE)
        return value == TL_STRING;
    if (field == PROTOBUF_C_TYPE_DOUBLE) return value == TL_FLOAT || value == TL_NUMBER;
    return value == TL_INT || value == TL_BOOL;
}

static void compile_value(lua_State *L, tl_template *self, const ProtobufCFieldDescriptor *field);

static void compile_items(lua_State *L, tl_template *self, const ProtobufCFieldDescriptor *field) {
    node items = {ITEMS, .column = column_under(L, "_key"), .owner = column_under(L, "_owner")};
    if (!items.column || !items.owner) tl_lua_fail(L, "%s needs a _key and an _owner", field->name);
    size_t at = add_node(L, self, items);
    lua_getfield(L, -1, "_item");
    compile_value(L, self, field);
    lua_pop(L, 1);
    self->nodes.at[at].end = self->nodes.len;
}

static void compile_field(lua_State *L, tl_template *self, const ProtobufCFieldDescriptor *field) {
    if (field->label != PROTOBUF_C_LABEL_REPEATED) {
        compile_value(L, self, field);
        return;
    }
    if (!lua_istable(L, -1)) tl_lua_fail(L, "%s must be a list", field->name);
    if (column_under(L, "_owner")) {
        compile_items(L, self, field);
        return;
    }
    for (lua_Integer i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++) {
        compile_value(L, self, field);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

static void compile_message(lua_State *L, tl_template *self, uint32_t number,
                            const ProtobufCMessageDescriptor *type) {
    luaL_checkstack(L, 4, NULL);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        const char *key = tl_lua_check_name(L, lua_gettop(L) - 1, "a field's name");
        if (key[0] != '_' && !protobuf_c_message_descriptor_get_field_by_name(type, key))
            tl_lua_fail(L, "%s has no field %s", type->short_name, key);
    }
    size_t at = add_node(L, self, (node){MESSAGE, number, .column = column_under(L, "_when")});
    for (unsigned i = 0; i < type->n_fields; i++) {
        if (lua_getfield(L, -1, type->fields[i].name) != LUA_TNIL)
            compile_field(L, self, &type->fields[i]);
        lua_pop(L, 1);
    }
    self->nodes.at[at].end = self->nodes.len;
}

static void compile_value(lua_State *L, tl_template *self, const ProtobufCFieldDescriptor *field) {
    if (lua_istable(L, -1)) {
        lua_getfield(L, -1, "_type");
        const ProtobufCMessageDescriptor *type = field->type == PROTOBUF_C_TYPE_MESSAGE
                                                     ? field->descriptor
                                                     : message_named(L, lua_tostring(L, -1));
        lua_pop(L, 1);
        compile_message(L, self, field->id, type);
        return;
    }
    node scalar = {SCALAR, field->id, field->type, .column = tl_lua_to_column(L, -1)};
    if (!scalar.column) scalar.constant = tl_lua_check_value(L, lua_gettop(L), field->name);
    if (!suits(field->type, scalar.column ? scalar.column->kind.type : scalar.constant.type))
        tl_lua_fail(L, "the value of %s is of the wrong type", field->name);
    add_node(L, self, scalar);
}
/* NOLINTEND(misc-no-recursion) */

static void destroy(void *block) { tl_unref(((tl_template *)block)->nodes.at); }

tl_template *tl_template_push(lua_State *L, int index, const char *type) {
    index = lua_absindex(L, index);
    luaL_checktype(L, index, LUA_TTABLE);
    tl_call call = tl_lua_begin(L, &tl_block_class);
    tl_template *self = tl_new(&call.ctx, sizeof *self, destroy);
    tl_lua_end(L, &call, self);
    lua_pushvalue(L, index);
    compile_message(L, self, 0, message_named(L, type));
    lua_pop(L, 1);
    return self;
}
