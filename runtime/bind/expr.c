/* Texts and their bound values, and `tracelua.expr`, which holds both for later. Its user value is
 * a list of the text and the values, where a handle's `row` counts the values. */
#include "runtime/bind/expr.h"

#include "runtime/query/expr/expr.h"

#include <stdio.h>

static tl_value check_scalar(lua_State *L, int index, size_t number) {
    int type = lua_type(L, index);
    bool plain = type == LUA_TBOOLEAN || type == LUA_TNUMBER || type == LUA_TSTRING;
    if (!plain && !tl_lua_is_null(L, index))
        tl_lua_fail(L,
                    "$%zu must be a number, string or boolean, a list of those or a column, not %s",
                    number, tl_lua_describe(L, index));
    return tl_lua_check_value(L, index, "");
}

static size_t check_length(lua_State *L, int index, size_t number) {
    char name[32];
    snprintf(name, sizeof name, "$%zu", number);
    return tl_lua_check_sequence(L, index, name);
}

/* The value of `$number`. Leaves a list's array on the stack. */
static tl_bound check_bound(lua_State *L, int index, size_t number) {
    if (lua_isnil(L, index)) return (tl_bound){TL_UNBOUND};
    const tl_column *column = tl_lua_to_column(L, index);
    if (column) return (tl_bound){TL_BOUND_COLUMN, .column = column};
    if (!lua_istable(L, index)) return (tl_bound){TL_BOUND_VALUE, check_scalar(L, index, number)};
    size_t len = check_length(L, index, number);
    tl_value *list = tl_lua_scratch(L, len, sizeof *list);
    for (size_t i = 0; i < len; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        list[i] = check_scalar(L, lua_gettop(L), number);
        lua_pop(L, 1);
    }
    return (tl_bound){TL_BOUND_LIST, .list = list, .len = len};
}

/* The text at `index`, and the `count` values above it. */
static tl_spec read_spec(lua_State *L, int index, size_t count) {
    tl_spec spec = {tl_lua_check_name(L, index, "a name or an expression"), .bound_count = count};
    if (!count) return spec;
    tl_bound *bound = tl_lua_scratch(L, count, sizeof *bound);
    for (size_t i = 0; i < count; i++) bound[i] = check_bound(L, index + 1 + (int)i, i + 1);
    spec.bound = bound;
    return spec;
}

static tl_spec read_argument(lua_State *L, int index) {
    const tl_handle *expr = tl_lua_handle(L, index, &tl_expr_class);
    if (!expr) return read_spec(L, index, 0);
    luaL_checkstack(L, (int)expr->row + LUA_MINSTACK, NULL);
    lua_getiuservalue(L, index, 1);
    int parts = lua_gettop(L);
    for (size_t i = 0; i <= expr->row; i++) lua_rawgeti(L, parts, (lua_Integer)i + 1);
    return read_spec(L, parts + 1, expr->row);
}

tl_spec tl_lua_check_spec(lua_State *L, int index) {
    tl_spec spec = read_argument(L, index);
    spec.host = tl_lua_push_host(L);
    return spec;
}

tl_spec tl_lua_check_bound_spec(lua_State *L, int index) {
    tl_spec spec = read_spec(L, index, lua_gettop(L) - index);
    spec.host = tl_lua_push_host(L);
    return spec;
}

tl_specs tl_lua_check_specs(lua_State *L, int first, const char *hint) {
    bool listed = lua_gettop(L) == first && lua_istable(L, first);
    size_t len = TL_MAX(lua_gettop(L) - first + 1, 0);
    if (listed) len = tl_lua_check_sequence(L, first, "names");
    if (!len) tl_lua_fail(L, "%s", hint);
    tl_spec *specs = tl_lua_scratch(L, len, sizeof *specs);
    tl_host *host = tl_lua_push_host(L);
    for (size_t i = 0; i < len; i++) {
        luaL_checkstack(L, LUA_MINSTACK, NULL);
        if (listed) lua_rawgeti(L, first, (lua_Integer)i + 1);
        specs[i] = read_argument(L, listed ? lua_gettop(L) : first + (int)i);
        specs[i].host = host;
    }
    return (tl_specs){specs, len};
}

/* A list is copied, so that the expression does not change with it. */
static void push_kept(lua_State *L, int index, const tl_bound *bound) {
    if (bound->form != TL_BOUND_LIST) {
        lua_pushvalue(L, index);
        return;
    }
    lua_createtable(L, (int)bound->len, 0);
    for (size_t i = 1; i <= bound->len; i++) {
        lua_rawgeti(L, index, (lua_Integer)i);
        lua_rawseti(L, -2, (lua_Integer)i);
    }
}

/* tracelua.expr(text, ...) */
static int make_expr(lua_State *L) {
    tl_lua_check_name(L, 1, "an expression");
    tl_spec spec = read_spec(L, 1, lua_gettop(L) - 1);
    tl_lua_new(L, &tl_expr_class)->row = spec.bound_count;
    lua_newtable(L);
    lua_pushvalue(L, 1);
    lua_rawseti(L, -2, 1);
    for (int i = 0; i < (int)spec.bound_count; i++) {
        push_kept(L, i + 2, &spec.bound[i]);
        lua_rawseti(L, -2, i + 2);
    }
    lua_setiuservalue(L, -2, 1);
    return 1;
}

static int expr_to_string(lua_State *L) {
    lua_getiuservalue(L, 1, 1);
    lua_rawgeti(L, -1, 1);
    lua_pushfstring(L, "expression: %s", lua_tostring(L, -1));
    return 1;
}

static const luaL_Reg expr_meta[] = {{"__tostring", expr_to_string}, {0}};
const tl_lua_class tl_expr_class = {"expr", expr_meta, .borrows = true};

static void push_names(lua_State *L, size_t (*list)(const char **names, size_t room)) {
    const char *names[64];
    size_t len = list(names, TL_COUNT(names));
    lua_newtable(L);
    for (size_t i = 0; i < len; i++) tl_lua_append(L, names[i]);
}

/* core.expr_names() -> a list of the functions of expressions, and one of the aggregates */
static int expr_names(lua_State *L) {
    push_names(L, tl_expr_function_names);
    push_names(L, tl_function_names);
    return 2;
}

void tl_lua_open_expr(lua_State *L) {
    static const luaL_Reg functions[] = {{"expr", make_expr}, {"expr_names", expr_names}, {0}};
    tl_lua_keep_string_functions(L);
    luaL_setfuncs(L, functions, 0);
}
