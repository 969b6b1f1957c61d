/* "tracelua.thin": the operator behind the report's timeline. See runtime/query/ops/thin.h. */
#include "runtime/query/ops/thin.h"

#include "runtime/bind/table.h"
#include "runtime/modules/modules.h"

enum { TABLE = 1, OPTIONS, BY, VALUE, EXACT, MOST };

static int64_t integer_field(lua_State *L, const char *name) {
    lua_getfield(L, -1, name);
    int64_t value = tl_lua_check_integer(L, lua_gettop(L), name);
    lua_pop(L, 1);
    return value;
}

static void check_stretches(lua_State *L, tl_thinning *how) {
    how->exact_count = tl_lua_check_sequence(L, EXACT, "exact");
    tl_stretch *exact = tl_lua_scratch(L, how->exact_count, sizeof *exact);
    for (size_t i = 0; i < how->exact_count; i++) {
        lua_rawgeti(L, EXACT, (lua_Integer)i + 1);
        exact[i].from = integer_field(L, "from");
        exact[i].to = integer_field(L, "to");
        lua_pop(L, 1);
        if (i > 0 && exact[i].from < exact[i - 1].to)
            tl_lua_fail(L, "the exact stretches must be in order and apart");
    }
    how->exact = exact;
}

/* thin.rows(table, { by, value, exact = { { from, to }, ... }, most }) -> a table, and the width */
static int thin_rows(lua_State *L) {
    tl_table *table = tl_lua_self(L);
    TL_OPTIONS(L, OPTIONS, "by", "value", "exact", "most");
    tl_thinning how = {.by = tl_lua_check_keys(L, BY)};
    if (!lua_isnil(L, VALUE)) how.value = tl_lua_check_name(L, VALUE, "value");
    if (!lua_isnil(L, EXACT)) check_stretches(L, &how);
    int64_t most = tl_lua_check_integer(L, MOST, "most");
    if (most < 0) return tl_lua_fail(L, "the number of rows cannot be negative");
    how.most = (size_t)TL_MIN(most, TL_MAX_ROWS);

    int64_t width = 0;
    tl_call call = tl_lua_begin(L, &tl_table_class);
    tl_lua_end(L, &call, tl_query_thin(&call.ctx, table, &how, &width));
    lua_pushinteger(L, width);
    return 2;
}

int tl_open_thin(lua_State *L) {
    static const luaL_Reg functions[] = {{"rows", thin_rows}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
