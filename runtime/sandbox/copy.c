/* A raw, checked copy between states. */
#include "runtime/sandbox/copy.h"

#include <lauxlib.h>

#include "runtime/bind/bind.h"
#include "runtime/sandbox/limits.h"

/* A table that is reached twice is copied twice, so a small value can stand for a huge one. The
 * sizes estimate what the copy takes. */
enum { MOST_DEPTH = 100, MOST_MIB = 1024, VALUE_SIZE = 20, TABLE_SIZE = 80 };

typedef struct {
    lua_State *from, *to;
    size_t size;
    int depth;
    const void *path[MOST_DEPTH]; /* the tables being copied */
    const char *key;              /* the innermost string key on that path */
} copier;

static void refuse(const copier *c, const char *why) {
    lua_pushfstring(c->to, c->key ? "the result %s (at '%s')" : "the result %s", why, c->key);
    lua_error(c->to);
}

static void charge(copier *c, size_t bytes) {
    if (tl_limits_stopped()) refuse(c, "was not copied in time");
    if ((c->size += bytes) <= (size_t)MOST_MIB << 20) return;
    c->key = NULL;
    refuse(c, lua_pushfstring(c->to, "is larger than %d MiB; return native tables", MOST_MIB));
}

static void copy_value(copier *c, int index);

static void copy_table(copier *c, int index) {
    const void *table = lua_topointer(c->from, index);
    for (int i = 0; i < c->depth; i++)
        if (c->path[i] == table) refuse(c, "contains itself");
    if (c->depth == MOST_DEPTH) refuse(c, "is nested too deeply");
    if (!lua_checkstack(c->from, 8) || !lua_checkstack(c->to, 8)) refuse(c, "ran out of memory");
    charge(c, TABLE_SIZE);

    const char *outer_key = c->key;
    c->path[c->depth++] = table;
    lua_newtable(c->to);
    for (lua_pushnil(c->from); lua_next(c->from, index); lua_pop(c->from, 1)) {
        int value = lua_gettop(c->from), key = value - 1, type = lua_type(c->from, key);
        c->key = type == LUA_TSTRING ? lua_tostring(c->from, key) : outer_key;
        if (type != LUA_TSTRING && type != LUA_TNUMBER && type != LUA_TBOOLEAN)
            refuse(c, lua_pushfstring(c->to, "has a %s as a key", lua_typename(c->to, type)));
        copy_value(c, key);
        copy_value(c, value);
        lua_rawset(c->to, -3);
    }
    c->depth--;
    c->key = outer_key;
}

static void push_row(copier *c, const tl_table *table, size_t row) {
    charge(c, TABLE_SIZE + table->fields.len * 2 * VALUE_SIZE);
    lua_createtable(c->to, 0, (int)table->fields.len);
    TL_EACH (field, &table->fields) {
        tl_lua_push_cell(c->to, &field->column->kind, tl_column_get(field->column, row));
        lua_setfield(c->to, -2, field->name);
    }
}

static bool copy_native(copier *c, int index) {
    tl_trace *trace;
    tl_table *table;
    tl_column *column;
    size_t row;
    if ((table = tl_lua_to_table(c->from, index))) {
        tl_lua_push_table(c->to, table);
        return true;
    }
    if ((column = tl_lua_to_column(c->from, index))) {
        tl_lua_push_column(c->to, column);
        return true;
    }
    if ((trace = tl_lua_to_trace(c->from, index))) {
        tl_lua_push_trace(c->to, trace);
        return true;
    }
    if ((table = tl_lua_to_row(c->from, index, &row))) {
        push_row(c, table, row);
        return true;
    }
    if (!tl_lua_is_null(c->from, index)) return false;
    tl_lua_push_null(c->to);
    return true;
}

static void copy_string(copier *c, int index) {
    size_t len;
    const char *text = lua_tolstring(c->from, index, &len);
    charge(c, len);
    lua_pushlstring(c->to, text, len);
}

static void copy_value(copier *c, int index) {
    lua_State *from = c->from, *to = c->to;
    charge(c, VALUE_SIZE);
    switch (lua_type(from, index)) {
    case LUA_TNIL: lua_pushnil(to); break;
    case LUA_TBOOLEAN: lua_pushboolean(to, lua_toboolean(from, index)); break;
    case LUA_TNUMBER:
        lua_isinteger(from, index) ? lua_pushinteger(to, lua_tointeger(from, index))
                                   : lua_pushnumber(to, lua_tonumber(from, index));
        break;
    case LUA_TSTRING: copy_string(c, index); break;
    case LUA_TTABLE: copy_table(c, index); break;
    default:
        if (copy_native(c, index)) break;
        if (tl_lua_is_groups(from, index))
            refuse(c, "holds groups; :agg(\"n = count()\") makes a table of them");
        refuse(c, lua_pushfstring(to, "holds a %s, which is not data", luaL_typename(from, index)));
    }
}

void tl_copy_values(lua_State *from, lua_State *to, int count) {
    copier c = {.from = from, .to = to};
    luaL_checkstack(to, count + 8, "too many results");
    if (!lua_checkstack(from, 8)) refuse(&c, "ran out of memory");
    int top = lua_gettop(from);
    for (int index = top - count + 1; index <= top; index++) copy_value(&c, index);
}
