/* Binds `top`, whose last argument may be either a list of names or its options. */
#include "runtime/bind/expr.h"
#include "runtime/bind/table.h"

enum { COUNT = 2, FIRST_NAME };

static bool ends_in_options(lua_State *L) {
    int last = lua_gettop(L);
    if (last <= FIRST_NAME) return false;
    return lua_isnil(L, last) || (lua_istable(L, last) && lua_rawlen(L, last) == 0);
}

/* t:top(n, names..., {by}) */
int tl_lua_top(lua_State *L) {
    tl_table *table = tl_lua_self(L);
    int64_t count = tl_lua_check_integer(L, COUNT, "the number of rows");
    if (count < 0) return tl_lua_fail(L, "the number of rows cannot be negative");

    /* The options take the count's place, so that the names end the arguments, as for `sort`. */
    if (!ends_in_options(L)) lua_pushnil(L);
    lua_replace(L, COUNT);
    tl_specs keys = tl_lua_check_specs(L, FIRST_NAME, "top needs columns, as in top(10, \"-dur\")");
    lua_pushvalue(L, COUNT);
    int options = lua_gettop(L);
    TL_OPTIONS(L, options, "by");
    tl_names by = tl_lua_check_keys(L, options + 1);

    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call,
                      tl_query_top(&call.ctx, table, TL_MIN(count, TL_MAX_ROWS), keys, by));
}
