/* tostring and string.format without addresses, a table.sort without a random pivot, and random
 * numbers from a fixed seed. */
#include "runtime/sandbox/repeatable.h"

#include <lauxlib.h>
#include <limits.h>

#include "runtime/sandbox/limits.h"

void tl_push_weak_table(lua_State *L) {
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
}

/* Replaces a value that would show its address by "TYPE: N", numbering them as they are first
 * shown. Upvalue 1 holds the numbers, with the last at 0. */
static void name_object(lua_State *L, int index) {
    int type = lua_type(L, index), numbers = lua_upvalueindex(1);
    if (type < LUA_TTABLE && type != LUA_TLIGHTUSERDATA) return;
    if (luaL_getmetafield(L, index, "__tostring") != LUA_TNIL) {
        lua_pop(L, 1);
        return;
    }
    lua_pushvalue(L, index);
    if (lua_rawget(L, numbers) == LUA_TNIL) {
        lua_rawgeti(L, numbers, 0);
        lua_Integer number = lua_tointeger(L, -1) + 1;
        lua_pop(L, 2);
        lua_pushinteger(L, number);
        lua_rawseti(L, numbers, 0);
        lua_pushinteger(L, number);
        lua_pushvalue(L, index);
        lua_pushinteger(L, number);
        lua_rawset(L, numbers);
    }
    lua_pushfstring(L, "%s: %I", lua_typename(L, type), (LUAI_UACINT)lua_tointeger(L, -1));
    lua_replace(L, index);
    lua_pop(L, 1);
}

/* Runs the library's function, upvalue 2, in our frame, so that its errors name the same line. */
static int call_original(lua_State *L) { return lua_tocfunction(L, lua_upvalueindex(2))(L); }

static int repeatable_tostring(lua_State *L) {
    name_object(L, 1);
    return call_original(L);
}

static int repeatable_format(lua_State *L) {
    size_t len;
    const char *at = luaL_checklstring(L, 1, &len), *end = at + len;
    for (int arg = 1; (at = memchr(at, '%', end - at)); at += at < end) {
        if (*++at == '%') continue;
        at += strspn(at, "-+ #0123456789.");
        if (*at == 'p') return luaL_error(L, "'%%p' shows an address, which differs between runs");
        if (++arg <= lua_gettop(L) && *at == 's') name_object(L, arg);
    }
    return call_original(L);
}

enum { LIST = 1, LESS, SPARE };

/* Whether the top value goes before the one below it. */
static bool top_is_less(lua_State *L) {
    if (lua_isnil(L, LESS)) return lua_compare(L, -1, -2, LUA_OPLT);
    lua_pushvalue(L, LESS);
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -4);
    lua_call(L, 2, 1);
    bool less = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return less;
}

static void merge_sort(lua_State *L, lua_Integer first, lua_Integer last) {
    if (first >= last) return;
    if (tl_limits_stopped()) luaL_error(L, "the script was stopped");
    lua_Integer half = (last - first + 1) / 2, left = 0, right = first + half;
    merge_sort(L, first, right - 1);
    merge_sort(L, right, last);
    for (lua_Integer i = 0; i < half; i++) {
        lua_geti(L, LIST, first + i);
        lua_rawseti(L, SPARE, i + 1);
    }

    /* The left half now waits in SPARE, so the merge never overwrites an item that it has yet to
     * read. Of two equal items it takes the left, and the rest of the right is already in place. */
    for (lua_Integer to = first; left < half; to++) {
        bool takes_right = false;
        lua_rawgeti(L, SPARE, left + 1);
        if (right <= last) {
            lua_geti(L, LIST, right);
            takes_right = top_is_less(L);
        }
        if (takes_right) {
            right++;
        } else {
            left++;
            lua_settop(L, SPARE + 1);
        }
        lua_seti(L, LIST, to);
        lua_settop(L, SPARE);
    }
}

static int stable_sort(lua_State *L) {
    luaL_checktype(L, LIST, LUA_TTABLE);
    if (!lua_isnoneornil(L, LESS)) luaL_checktype(L, LESS, LUA_TFUNCTION);
    lua_Integer len = luaL_len(L, LIST);
    luaL_argcheck(L, len < INT_MAX, LIST, "array too big");
    lua_settop(L, LESS);
    lua_newtable(L);
    merge_sort(L, 1, len);
    return 0;
}

/* Without an argument the library would seed from the clock. */
static int repeatable_seed(lua_State *L) {
    if (lua_isnone(L, 1)) lua_pushinteger(L, 0);
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

/* Replaces library.name by a closure over the table at the top and the function that was there. */
static void wrap(lua_State *L, const char *library, const char *name, lua_CFunction function) {
    lua_getglobal(L, library);
    lua_pushvalue(L, -2);
    lua_getfield(L, -2, name);
    lua_pushcclosure(L, function, 2);
    lua_setfield(L, -2, name);
    lua_pop(L, 1);
}

void tl_repeatable_values(lua_State *L) {
    tl_push_weak_table(L);
    wrap(L, "_G", "tostring", repeatable_tostring);
    wrap(L, "string", "format", repeatable_format);
    wrap(L, "table", "sort", stable_sort);
    wrap(L, "math", "randomseed", repeatable_seed);
    lua_getglobal(L, "math");
    lua_getfield(L, -1, "randomseed");
    lua_call(L, 0, 0);
    lua_pop(L, 2);
}
