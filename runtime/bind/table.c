/* The table userdata, and the ways to read one from Lua. */
#include "runtime/bind/table.h"

tl_column *tl_lua_push_named_column(lua_State *L, const tl_table *table, const char *name) {
    tl_call call = tl_lua_begin(L, &tl_column_class);
    tl_lua_end(L, &call, tl_query_column(&call.ctx, table, name));
    return call.result->object;
}

static int table_col(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    tl_lua_push_named_column(L, table, tl_lua_check_name(L, 2, "a column's name"));
    return 1;
}

static int table_columns(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    lua_createtable(L, (int)table->fields.len, 0);
    TL_EACH (field, &table->fields) tl_lua_append(L, field->name);
    return 1;
}

static int table_has(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    lua_pushboolean(L, tl_trace_has_column(table, tl_lua_check_name(L, 2, "a column's name")));
    return 1;
}

/* Upvalues: the table, and the number of rows given so far. */
static int next_row(lua_State *L) {
    const tl_table *table = tl_lua_to_table(L, lua_upvalueindex(1));
    lua_Integer row = lua_tointeger(L, lua_upvalueindex(2));
    if (!table || (size_t)row >= table->len) return 0;
    lua_pushinteger(L, row + 1);
    lua_replace(L, lua_upvalueindex(2));
    tl_lua_push_row_of(L, lua_upvalueindex(1), row);
    return 1;
}

static int table_rows(lua_State *L) {
    tl_lua_self(L);
    lua_settop(L, 1);
    lua_pushinteger(L, 0);
    lua_pushcclosure(L, next_row, 2);
    return 1;
}

static int table_to_lua(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    tl_ctx ctx = tl_lua_ctx(L);
    lua_createtable(L, (int)table->len, 0);
    for (size_t row = 0; row < table->len; row++) {
        if (!tl_ctx_ok(&ctx)) return tl_lua_raise(L, &ctx);
        lua_createtable(L, 0, (int)table->fields.len);
        TL_EACH (field, &table->fields) {
            tl_lua_push_cell(L, &field->column->kind, tl_column_get(field->column, row));
            lua_setfield(L, -2, field->name);
        }
        lua_rawseti(L, -2, (lua_Integer)row + 1);
    }
    return 1;
}

static int table_index(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    if (lua_type(L, 2) == LUA_TNUMBER) {
        lua_Integer row = lua_tointeger(L, 2);
        if (row < 1 || (size_t)row > table->len) return 0;
        tl_lua_push_row_of(L, 1, row - 1);
        return 1;
    }
    if (tl_lua_push_method(L)) return 1;
    const char *name = lua_tostring(L, 2);
    if (name && tl_trace_has_column(table, name))
        return tl_lua_fail(L, "'%s' is a column: use t:col(\"%s\"), or t[1].%s for one cell", name,
                           name, name);
    return tl_lua_index_method(L);
}

static int table_len(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)tl_lua_self(L)->len);
    return 1;
}

static int table_to_string(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    lua_pushfstring(L, "table of %I row%s (", (lua_Integer)table->len, table->len == 1 ? "" : "s");
    luaL_addvalue(&text);
    TL_EACH (field, &table->fields) {
        if (field != table->fields.at) luaL_addstring(&text, ", ");
        luaL_addstring(&text, field->name);
    }
    luaL_addchar(&text, ')');
    luaL_pushresult(&text);
    return 1;
}

static int table_pairs(lua_State *L) {
    return tl_lua_fail(L, "loop over a table with t:rows(), t:each(...) or ipairs(t), not pairs");
}

static const luaL_Reg meta[] = {
    {"__index", table_index}, {"__newindex", tl_lua_refuse_change}, {"__len", table_len},
    {"__pairs", table_pairs}, {"__tostring", table_to_string},      {0},
};

static const luaL_Reg reading_methods[] = {
    {"columns", table_columns},
    {"has", table_has},
    {"col", table_col},
    {"rows", table_rows},
    {"each", tl_lua_each},
    {"to_lua", table_to_lua},
    {0},
};

const tl_lua_class tl_table_class = {
    "table",
    meta,
    {reading_methods, tl_shape_methods, tl_time_methods, tl_slice_methods, tl_graph_methods}};
