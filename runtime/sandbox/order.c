/* `pairs` and `next` in an order that depends on the keys alone. Lua's own follows a hash that is
 * seeded afresh in every process. */
#include <lauxlib.h>
#include <stdlib.h>

#include "runtime/sandbox/limits.h"
#include "runtime/sandbox/repeatable.h"

/* In their order. Positive integers lead, so that a list is visited as `ipairs` would. */
typedef enum { POSITIVE, INTEGER, FLOAT, STRING, BOOLEAN, OBJECT } key_class;

typedef struct {
    key_class class;
    lua_Integer slot; /* where the key itself is kept */
    union {
        lua_Integer integer;
        lua_Number real;
        tl_str text;
    };
} key;

static key key_at(lua_State *L, int index) {
    key k = {0};
    int type = lua_type(L, index);
    if (lua_isinteger(L, index)) {
        k.integer = lua_tointeger(L, index);
        k.class = k.integer > 0 ? POSITIVE : INTEGER;
    } else if (type == LUA_TNUMBER) {
        k.class = FLOAT;
        k.real = lua_tonumber(L, index);
    } else if (type == LUA_TSTRING) {
        k.class = STRING;
        k.text.at = lua_tolstring(L, index, &k.text.len);
    } else if (type == LUA_TBOOLEAN) {
        k.class = BOOLEAN;
        k.integer = lua_toboolean(L, index);
    } else if (type == LUA_TTABLE || (type == LUA_TFUNCTION && !lua_iscfunction(L, index))) {
        k.class = OBJECT;
        k.integer = (lua_Integer)tl_limits_birth(L, index);
    } else {
        luaL_error(L, "cannot visit a table in a repeatable order: it has a %s as a key",
                   type == LUA_TFUNCTION ? "built-in function" : lua_typename(L, type));
    }
    return k;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare(const void *left, const void *right) {
    const key *a = left, *b = right;
    if (a->class != b->class) return ORDER(a->class, b->class);
    if (a->class == FLOAT) return ORDER(a->real, b->real);
    if (a->class != STRING) return ORDER(a->integer, b->integer);
    int bytes = memcmp(a->text.at, b->text.at, TL_MIN(a->text.len, b->text.len));
    return bytes ? bytes : ORDER(a->text.len, b->text.len);
}

/* Pushes the sorted list of the keys of the table at index 1. */
static void push_keys(lua_State *L) {
    lua_newtable(L);
    int found = lua_gettop(L);
    lua_Integer count = 0;
    for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
        lua_pushvalue(L, -2);
        lua_rawseti(L, found, ++count);
    }
    key *keys = lua_newuserdatauv(L, count * sizeof *keys, 0);
    for (lua_Integer i = 0; i < count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, found, i + 1);
        keys[i] = key_at(L, -1);
        keys[i].slot = i + 1;
    }
    qsort(keys, count, sizeof *keys, compare);
    lua_createtable(L, (int)count, 0);
    for (lua_Integer i = 0; i < count; i++) {
        lua_rawgeti(L, found, keys[i].slot);
        lua_rawseti(L, -2, i + 1);
    }
    lua_replace(L, found);
    lua_settop(L, found);
}

/* Pushes the first key after position `*at` of the list that is still in the table, and its value;
 * or nil. */
static int push_following(lua_State *L, int table, int list, lua_Integer *at) {
    while (lua_rawgeti(L, list, ++*at) != LUA_TNIL) {
        lua_pushvalue(L, -1);
        if (lua_rawget(L, table) != LUA_TNIL) return 2;
        lua_pop(L, 2);
    }
    return 1;
}

static int pairs_step(lua_State *L) {
    lua_Integer at = lua_tointeger(L, lua_upvalueindex(3));
    int results = push_following(L, lua_upvalueindex(1), lua_upvalueindex(2), &at);
    lua_pushinteger(L, at);
    lua_replace(L, lua_upvalueindex(3));
    return results;
}

static int ordered_pairs(lua_State *L) {
    luaL_checkany(L, 1);
    if (luaL_getmetafield(L, 1, "__pairs") != LUA_TNIL) {
        lua_pushvalue(L, 1);
        lua_call(L, 1, 3);
        return 3;
    }
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_pushvalue(L, 1);
    push_keys(L);
    lua_pushinteger(L, 0);
    lua_pushcclosure(L, pairs_step, 3);
    lua_pushvalue(L, 1);
    return 2;
}

/* The least key and its value, without sorting: `next(t)` is mostly a test for emptiness. */
static int push_first(lua_State *L) {
    lua_pushinteger(L, 1);
    if (lua_rawgeti(L, 1, 1) != LUA_TNIL) return 2;
    lua_pushnil(L);
    int least_at = lua_gettop(L);
    key least = {0};
    for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
        key k = key_at(L, -2);
        if (lua_isnil(L, least_at) || compare(&k, &least) < 0) {
            least = k;
            lua_copy(L, -2, least_at);
        }
    }
    if (lua_isnil(L, least_at)) return 1;
    lua_pushvalue(L, least_at);
    lua_rawget(L, 1);
    return 2;
}

/* How many keys of the list at the top are at most `wanted`. */
static lua_Integer position_of(lua_State *L, key wanted) {
    lua_Integer low = 0, high = (lua_Integer)lua_rawlen(L, -1);
    while (low < high) {
        lua_Integer middle = low + (high - low) / 2;
        lua_rawgeti(L, -1, middle + 1);
        key k = key_at(L, -1);
        lua_pop(L, 1);
        if (compare(&k, &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Keeps the list at the top, or nil, for the traversal of the table at index 1. */
static void keep_keys(lua_State *L) {
    lua_pushvalue(L, 1);
    lua_pushvalue(L, -2);
    lua_rawset(L, lua_upvalueindex(1));
}

/* The upvalue maps each table that is being traversed to its sorted keys. */
static int ordered_next(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    if (lua_isnil(L, 2)) {
        keep_keys(L);
        return push_first(L);
    }
    lua_pushvalue(L, 1);
    if (lua_rawget(L, lua_upvalueindex(1)) == LUA_TNIL) {
        push_keys(L);
        keep_keys(L);
    }
    lua_Integer at = position_of(L, key_at(L, 2));
    return push_following(L, 1, lua_gettop(L), &at);
}

void tl_repeatable_order(lua_State *L) {
    lua_register(L, "pairs", ordered_pairs);
    tl_push_weak_table(L);
    lua_pushcclosure(L, ordered_next, 1);
    lua_setglobal(L, "next");
}
