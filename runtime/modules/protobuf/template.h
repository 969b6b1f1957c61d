/* Templates: Lua tables that describe a protobuf message, by the field names in protos/.
 *
 * A field's value is a constant, a column, a nested template, or for a repeated field a list of
 * those. A column stands for its cell in the row being encoded, and a nil cell leaves its field
 * out. A string may stand for a nested message that is already encoded. Keys that start with `_`
 * are no fields:
 *   _when    a column; the message is left out unless its cell is true
 *   _type    the name of the message in a field that protos/ declares as bytes
 *   _item    makes a repeated field from the rows of another table: this template or column, for
 *            each row whose `_owner` equals the `_key` of the row being encoded. Both ascend */
#ifndef TL_MODULES_PROTOBUF_TEMPLATE_H
#define TL_MODULES_PROTOBUF_TEMPLATE_H

#include <protobuf-c/protobuf-c.h>

#include "runtime/bind/object.h"

typedef TL_VEC(uint8_t) tl_bytes;

typedef struct tl_template tl_template;

/* Pushes a userdata that owns the compiled form of the template at `index`, or raises. It borrows
 * the strings and columns, so the template must outlive it. */
tl_template *tl_template_push(lua_State *L, int index, const char *type);

/* Appends the message of one row, as the field `number` of another; 0 gives its fields alone. Rows
 * must come in order. A failure stands in the context. */
void tl_template_encode(tl_ctx *ctx, tl_template *self, size_t row, uint32_t number, tl_bytes *out);

void tl_bytes_add(tl_ctx *ctx, tl_bytes *out, const void *bytes, size_t len);
void tl_bytes_add_varint_field(tl_ctx *ctx, tl_bytes *out, uint32_t number, uint64_t value);

/* Begins a field whose length is not yet known. The result is for tl_bytes_close. */
size_t tl_bytes_open(tl_ctx *ctx, tl_bytes *out, uint32_t number);
void tl_bytes_close(tl_ctx *ctx, tl_bytes *out, size_t start);

#endif
