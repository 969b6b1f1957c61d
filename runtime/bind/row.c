/* The row userdata, and calling a script's function on each row.
 *
 * A row has no finalizer, which makes it cheap. It points at its table's handle, and its user value
 * is the table's cache: a Lua table with that userdata at [1], and columns under their names. */
#include "runtime/bind/table.h"

static void push_cache(lua_State *L, int table) {
    if (lua_getiuservalue(L, table, 1) == LUA_TTABLE) return;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, table);
    lua_rawseti(L, -2, 1);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, table, 1);
}

void tl_lua_push_row_of(lua_State *L, int index, size_t row) {
    tl_handle *handle = tl_lua_new(L, &tl_row_class);
    push_cache(L, index);
    lua_setiuservalue(L, -2, 1);
    handle->object = lua_touserdata(L, index);
    handle->row = row;
}

tl_table *tl_lua_to_row(lua_State *L, int index, size_t *row) {
    const tl_handle *handle = tl_lua_handle(L, index, &tl_row_class);
    if (!handle) return NULL;
    *row = handle->row;
    return ((const tl_handle *)handle->object)->object;
}

static const tl_table *check_row(lua_State *L, int index, size_t *row) {
    const tl_table *table = tl_lua_to_row(L, index, row);
    if (!table) tl_lua_fail(L, "expected a row, not %s", tl_lua_describe(L, index));
    return table;
}

static int row_index(lua_State *L) {
    size_t row = 0;
    const tl_table *table = check_row(L, 1, &row);
    lua_getiuservalue(L, 1, 1);
    lua_pushvalue(L, 2);
    lua_rawget(L, 3);
    const tl_column *column = tl_lua_to_column(L, -1);
    if (!column) {
        const char *name = tl_lua_check_name(L, 2, "a column's name");
        lua_pushvalue(L, 2);
        column = tl_lua_push_named_column(L, table, name);
        lua_rawset(L, 3);
    }
    tl_lua_push_cell(L, &column->kind, tl_column_get(column, row));
    return 1;
}

/* Upvalues: the row, and the position of the next column. Nil cells are passed over. */
static int next_cell(lua_State *L) {
    size_t row = 0;
    const tl_table *table = check_row(L, lua_upvalueindex(1), &row);
    for (size_t at = lua_tointeger(L, lua_upvalueindex(2)); at < table->fields.len; at++) {
        const tl_field *field = &table->fields.at[at];
        tl_cell cell = tl_column_get(field->column, row);
        if (cell == TL_NIL) continue;
        lua_pushinteger(L, (lua_Integer)at + 1);
        lua_replace(L, lua_upvalueindex(2));
        lua_pushstring(L, field->name);
        tl_lua_push_cell(L, &field->column->kind, cell);
        return 2;
    }
    return 0;
}

static int row_pairs(lua_State *L) {
    lua_settop(L, 1);
    lua_pushinteger(L, 0);
    lua_pushcclosure(L, next_cell, 2);
    return 1;
}

static int row_to_string(lua_State *L) {
    size_t row = 0;
    const tl_table *table = check_row(L, 1, &row);
    lua_pushliteral(L, "{");
    TL_EACH (field, &table->fields) {
        lua_pushfstring(L, "%s%s = ", field == table->fields.at ? "" : ", ", field->name);
        tl_lua_push_cell(L, &field->column->kind, tl_column_get(field->column, row));
        luaL_tolstring(L, -1, NULL);
        lua_remove(L, -2);
        lua_concat(L, 3);
    }
    lua_pushliteral(L, "}");
    lua_concat(L, 2);
    return 1;
}

static const luaL_Reg meta[] = {
    {"__index", row_index},
    {"__newindex", tl_lua_refuse_change},
    {"__pairs", row_pairs},
    {"__tostring", row_to_string},
    {0},
};

const tl_lua_class tl_row_class = {"row", meta, .borrows = true};

tl_column *tl_lua_map_rows(lua_State *L, int function, const char *name) {
    size_t len = tl_lua_self(L)->len;
    tl_builder *builder = tl_lua_push_builder(L, len);
    tl_ctx ctx = tl_lua_ctx(L);
    for (size_t row = 0; row < len; row++) {
        lua_pushvalue(L, function);
        tl_lua_push_row_of(L, 1, row);
        lua_call(L, 1, 1);
        tl_value value = name ? tl_lua_check_value(L, lua_gettop(L), name)
                              : (tl_value){TL_BOOL, lua_toboolean(L, -1)};
        if (!tl_builder_add(&ctx, builder, name, value)) tl_lua_raise(L, &ctx);
        lua_pop(L, 1);
    }
    return tl_lua_finish_builder(L);
}
