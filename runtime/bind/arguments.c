/* Checking arguments, with errors that say what was expected. */
#include "runtime/bind/arguments.h"

#include "runtime/query/core/duration.h"

#include <stdlib.h>

const char *tl_lua_describe(lua_State *L, int index) {
    if (lua_isnoneornil(L, index)) return "nil";
    if (lua_istable(L, index)) return "a Lua table";
    if (lua_isuserdata(L, index) && luaL_getmetafield(L, index, "__name") == LUA_TSTRING)
        return lua_pushfstring(L, "a %s", lua_tostring(L, -1));
    return lua_pushfstring(L, "a %s", luaL_typename(L, index));
}

int tl_lua_fail_unknown(lua_State *L, const char *what, const char *name, tl_names candidates) {
    tl_ctx ctx = {0};
    tl_fail_unknown(&ctx, what, name, candidates);
    return tl_lua_raise(L, &ctx);
}

void tl_lua_append(lua_State *L, const char *text) {
    lua_pushstring(L, text);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

void *tl_lua_scratch(lua_State *L, size_t count, size_t size) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    return memset(lua_newuserdatauv(L, count * size, 0), 0, count * size);
}

const char *tl_lua_check_name(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TSTRING)
        tl_lua_fail(L, "%s must be a string, not %s", what, tl_lua_describe(L, index));
    const char *name = lua_tostring(L, index);
    if (strlen(name) != lua_rawlen(L, index)) tl_lua_fail(L, "%s cannot hold a NUL byte", what);
    return name;
}

int64_t tl_lua_check_integer(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TNUMBER)
        tl_lua_fail(L, "%s must be an integer, not %s", what, tl_lua_describe(L, index));
    double real = lua_tonumber(L, index);
    if (isinf(real)) return real > 0 ? INT64_MAX : INT64_MIN;
    int whole;
    int64_t integer = lua_tointegerx(L, index, &whole);
    if (!whole) tl_lua_fail(L, "%s must be an integer, not %.17g; divide with //", what, real);
    return integer;
}

int64_t tl_lua_check_duration(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TSTRING) return tl_lua_check_integer(L, index, what);
    tl_ctx ctx = {0};
    int64_t ns = 0;
    if (!tl_duration_parse(&ctx, tl_lua_check_name(L, index, what), &ns)) tl_lua_raise(L, &ctx);
    return ns;
}

int tl_lua_check_choice(lua_State *L, int index, const char *what, const char *const *choices) {
    if (lua_isnoneornil(L, index)) return 0;
    const char *name = tl_lua_check_name(L, index, what);
    int choice = tl_names_find(tl_names_of(choices), name);
    return choice >= 0 ? choice : tl_lua_fail_unknown(L, what, name, tl_names_of(choices));
}

const char *tl_lua_check_unit(lua_State *L, int index) {
    enum { ROOM = sizeof((tl_kind){0}.unit) };
    if (lua_isnil(L, index)) return NULL;
    const char *unit = tl_lua_check_name(L, index, "a unit");
    if (strlen(unit) >= ROOM) tl_lua_fail(L, "a unit has at most %d bytes: '%s'", ROOM - 1, unit);
    return unit;
}

tl_value tl_lua_check_value(lua_State *L, int index, const char *column) {
    tl_value value = {TL_NONE};
    switch (lua_type(L, index)) {
    case LUA_TNIL: return value;
    case LUA_TBOOLEAN: return (tl_value){TL_BOOL, lua_toboolean(L, index)};
    case LUA_TNUMBER:
        if (lua_isinteger(L, index)) return (tl_value){TL_INT, lua_tointeger(L, index)};
        return (tl_value){TL_FLOAT, tl_cell_of_real(lua_tonumber(L, index))};
    case LUA_TSTRING:
        value.type = TL_STRING;
        value.text.at = lua_tolstring(L, index, &value.text.len);
        return value;
    default:
        if (!tl_lua_is_null(L, index))
            tl_lua_fail(L, "a value for column '%s' must be a number, string or boolean, not %s",
                        column, tl_lua_describe(L, index));
        return value;
    }
}

void tl_lua_push_value(lua_State *L, tl_value value) {
    switch (value.type) {
    case TL_NONE: lua_pushnil(L); break;
    case TL_BOOL: lua_pushboolean(L, value.cell != 0); break;
    case TL_INT: lua_pushinteger(L, value.cell); break;
    case TL_STRING: lua_pushlstring(L, value.text.at, value.text.len); break;
    default: lua_pushnumber(L, tl_cell_to_real(value.cell)); break;
    }
}

void tl_lua_push_cell(lua_State *L, const tl_kind *kind, tl_cell cell) {
    if (kind->type == TL_INT && cell != TL_NIL)
        lua_pushinteger(L, cell);
    else
        tl_lua_push_value(L, tl_value_of(kind, cell));
}

static size_t count_entries(lua_State *L, int index) {
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) count++;
    return count;
}

size_t tl_lua_check_sequence(lua_State *L, int index, const char *what) {
    index = lua_absindex(L, index);
    if (!lua_istable(L, index))
        tl_lua_fail(L, "%s must be a list, not %s", what, tl_lua_describe(L, index));
    size_t len = lua_rawlen(L, index);
    if (count_entries(L, index) != len)
        tl_lua_fail(L, "%s must be a list, without nils or named fields", what);
    return len;
}

static const char *name_at(lua_State *L, int list, size_t position) {
    lua_rawgeti(L, list, (lua_Integer)position + 1);
    const char *name = tl_lua_check_name(L, lua_gettop(L), "a name");
    lua_pop(L, 1);
    return name;
}

tl_names tl_lua_check_list(lua_State *L, int index) {
    index = lua_absindex(L, index);
    size_t len = tl_lua_check_sequence(L, index, "names");
    const char **names = tl_lua_scratch(L, len, sizeof *names);
    for (size_t i = 0; i < len; i++) names[i] = name_at(L, index, i);
    return (tl_names){names, len};
}

static tl_names check_arguments(lua_State *L, int first) {
    int len = TL_MAX(lua_gettop(L) - first + 1, 0);
    const char **names = tl_lua_scratch(L, len, sizeof *names);
    for (int i = 0; i < len; i++) names[i] = tl_lua_check_name(L, first + i, "a name");
    return (tl_names){names, len};
}

tl_names tl_lua_check_names(lua_State *L, int first, const char *hint) {
    bool listed = lua_gettop(L) == first && lua_istable(L, first);
    tl_names names = listed ? tl_lua_check_list(L, first) : check_arguments(L, first);
    if (!names.len && hint) tl_lua_fail(L, "%s", hint);
    return names;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

tl_names tl_lua_keys(lua_State *L, int index) {
    index = lua_absindex(L, index);
    size_t len = 0;
    const char **keys = tl_lua_scratch(L, count_entries(L, index), sizeof *keys);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
        if (lua_type(L, -2) == LUA_TSTRING) keys[len++] = tl_lua_check_name(L, -2, "a name");
    qsort(keys, len, sizeof *keys, compare_names);
    return (tl_names){keys, len};
}

static void push_field(lua_State *L, int index, const char *name) {
    lua_pushstring(L, name);
    lua_rawget(L, index);
}

static void check_option_names(lua_State *L, int index, tl_names known) {
    tl_names given = lua_istable(L, index) ? tl_lua_keys(L, index) : (tl_names){0};
    if (!lua_istable(L, index) || given.len != count_entries(L, index))
        tl_lua_fail(L, "options are named and go in braces, as in {%s = ...}", known.at[0]);
    for (size_t i = 0; i < given.len; i++)
        if (tl_names_find(known, given.at[i]) < 0)
            tl_lua_fail_unknown(L, "option", given.at[i], known);
}

void tl_lua_options(lua_State *L, int index, const char *const *known) {
    if (!lua_isnoneornil(L, index)) check_option_names(L, index, tl_names_of(known));
    lua_settop(L, index);
    for (; *known; known++) {
        if (lua_isnil(L, index))
            lua_pushnil(L);
        else
            push_field(L, index, *known);
    }
}

tl_by tl_lua_check_by(lua_State *L, int index) {
    if (lua_isnil(L, index)) return (tl_by){0};
    if (!lua_istable(L, index)) {
        const char **name = tl_lua_scratch(L, 1, sizeof *name);
        *name = tl_lua_check_name(L, index, "`by`");
        return (tl_by){{name, 1}, name};
    }
    tl_names renamed = tl_lua_keys(L, index);
    size_t len = count_entries(L, index), listed = len - renamed.len;
    const char **mine = tl_lua_scratch(L, 2 * len, sizeof *mine), **theirs = mine + len;
    for (size_t i = 0; i < listed; i++) mine[i] = theirs[i] = name_at(L, index, i);
    for (size_t i = listed; i < len; i++) {
        push_field(L, index, mine[i] = renamed.at[i - listed]);
        theirs[i] = tl_lua_check_name(L, lua_gettop(L), "a name");
        lua_pop(L, 1);
    }
    return (tl_by){{mine, len}, theirs};
}

tl_names tl_lua_check_keys(lua_State *L, int index) {
    tl_by by = tl_lua_check_by(L, index);
    for (size_t i = 0; i < by.mine.len; i++)
        if (strcmp(by.mine.at[i], by.theirs[i]) != 0)
            tl_lua_fail(L, "with one table, `by` is a name or a list of names");
    return by.mine;
}
