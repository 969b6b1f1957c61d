/* "tracelua.samples": one number from each of many runs, in eight bytes each. They are exact
 * integers until a float joins them. */
#include <stdlib.h>

#include "parser/base/vec.h"
#include "runtime/modules/modules.h"

typedef union {
    lua_Integer integer;
    lua_Number real;
} sample;

typedef struct {
    TL_VEC(sample) values;
    bool reals, sorted;
} samples;

/* Every function has the metatable as its upvalue, which is quicker to check than a name. */
static samples *check_samples(lua_State *L) {
    bool ours = lua_getmetatable(L, 1) && lua_rawequal(L, -1, lua_upvalueindex(1));
    luaL_argexpected(L, ours && lua_isuserdata(L, 1), 1, "samples");
    lua_pop(L, 1);
    return lua_touserdata(L, 1);
}

/* samples.new() -> an empty list. */
static int samples_new(lua_State *L) {
    *(samples *)lua_newuserdatauv(L, sizeof(samples), 0) = (samples){0};
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_setmetatable(L, -2);
    return 1;
}

static int samples_gc(lua_State *L) {
    samples *list = check_samples(L);
    tl_unref(list->values.at);
    *list = (samples){0};
    return 0;
}

/* list:add(number); the number is not NaN. */
static int samples_add(lua_State *L) {
    samples *list = check_samples(L);
    sample added = {.real = luaL_checknumber(L, 2)};
    if (!list->reals && !lua_isinteger(L, 2)) {
        TL_EACH (old, &list->values) *old = (sample){.real = (lua_Number)old->integer};
        list->reals = true;
    }
    if (!list->reals) added.integer = lua_tointeger(L, 2);
    tl_ctx ctx = {0};
    list->sorted = false;
    return TL_PUSH(&ctx, &list->values, added) ? 0 : luaL_error(L, "out of memory");
}

static int by_integer(const void *a, const void *b) {
    lua_Integer x = ((const sample *)a)->integer, y = ((const sample *)b)->integer;
    return (x > y) - (x < y);
}

static int by_real(const void *a, const void *b) {
    lua_Number x = ((const sample *)a)->real, y = ((const sample *)b)->real;
    return (x > y) - (x < y);
}

/* list:rank(k) -> the kth least, counted from 1. */
static int samples_rank(lua_State *L) {
    samples *list = check_samples(L);
    size_t at = (size_t)luaL_checkinteger(L, 2) - 1;
    luaL_argcheck(L, at < list->values.len, 2, "no such rank");
    if (!list->sorted)
        qsort(list->values.at, list->values.len, sizeof(sample),
              list->reals ? by_real : by_integer);
    list->sorted = true;
    sample found = list->values.at[at];
    if (list->reals)
        lua_pushnumber(L, found.real);
    else
        lua_pushinteger(L, found.integer);
    return 1;
}

static int samples_len(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)check_samples(L)->values.len);
    return 1;
}

int tl_open_samples(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"new", samples_new}, {"add", samples_add},   {"rank", samples_rank},
        {"__gc", samples_gc}, {"__len", samples_len}, {0},
    };
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    lua_pushvalue(L, -1);
    luaL_setfuncs(L, functions, 1);
    return 1;
}
