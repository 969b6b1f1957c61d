/* The forms of `where`: an expression, or conditions in braces, in three arguments or as a
 * function. */
#include "runtime/bind/expr.h"
#include "runtime/bind/table.h"

/* The value on top of the stack, or each one of a list. Leaves their array above it. */
static tl_condition read_condition(lua_State *L, const char *name, tl_comparison comparison) {
    int given = lua_gettop(L);
    if (lua_isnil(L, given))
        tl_lua_fail(L, "the value to compare '%s' with is nil; tracelua.null matches nil cells",
                    name);
    if (tl_lua_to_column(L, given))
        tl_lua_fail(L, "to compare '%s' with a column, write an expression, as in where(\"a < b\")",
                    name);
    bool listed = lua_istable(L, given);
    size_t len = listed ? tl_lua_check_sequence(L, given, "the values to match") : 1;
    tl_value *values = tl_lua_scratch(L, len, sizeof *values);
    for (size_t i = 0; i < len; i++, lua_pop(L, 1)) {
        if (listed)
            lua_rawgeti(L, given, (lua_Integer)i + 1);
        else
            lua_pushvalue(L, given);
        values[i] = tl_lua_check_value(L, lua_gettop(L), name);
    }
    return (tl_condition){name, NULL, comparison, values, len};
}

static int apply(lua_State *L, const tl_condition *conditions, size_t len) {
    tl_table *table = tl_lua_self(L);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_where(&call.ctx, table, conditions, len));
}

static int where_fields(lua_State *L) {
    tl_names names = tl_lua_keys(L, 2);
    if (lua_rawlen(L, 2))
        return tl_lua_fail(L, "a filter in braces is keyed by column, as in where{cpu = 0}");
    if (!names.len)
        return tl_lua_fail(L, "the filter is empty, as it is when a value in it is nil; "
                              "tracelua.null matches nil cells");
    tl_condition *conditions = tl_lua_scratch(L, names.len, sizeof *conditions);
    for (size_t i = 0; i < names.len; i++) {
        lua_pushstring(L, names.at[i]);
        lua_rawget(L, 2);
        conditions[i] = read_condition(L, names.at[i], TL_EQ);
    }
    return apply(L, conditions, names.len);
}

static int where_function(lua_State *L) {
    tl_column *passes = tl_lua_map_rows(L, 2, NULL);
    return apply(L, &(tl_condition){"", passes, TL_EQ, &(tl_value){TL_BOOL, true}, 1}, 1);
}

static int where_comparison(lua_State *L) {
    static const char *const operators[] = {"==", "~=", "<", "<=", ">", ">=", "glob", NULL};
    lua_settop(L, 4);
    if (lua_type(L, 2) != LUA_TSTRING || lua_type(L, 3) != LUA_TSTRING)
        return tl_lua_fail(L, "write where(\"dur > $1\", 0), where{cpu = 0}, where(\"dur\", \">\", "
                              "0) or where(function)");
    const char *name = tl_lua_check_name(L, 2, "a column's name"), *given = lua_tostring(L, 3);
    int comparison = tl_names_find(tl_names_of(operators), given);
    if (comparison < 0)
        return tl_lua_fail(
            L, "no operator '%.40s'; choose from ==, ~= (not equal), <, <=, >, >=, glob", given);
    tl_condition condition = read_condition(L, name, comparison);
    condition.host = tl_lua_push_host(L);
    return apply(L, &condition, 1);
}

static int where_expression(lua_State *L, tl_spec spec) {
    tl_table *table = tl_lua_self(L);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_where_expression(&call.ctx, table, &spec));
}

/* A text alone, or one that binds values and is not a column's name. */
static bool is_expression(lua_State *L) {
    if (lua_type(L, 2) != LUA_TSTRING) return false;
    if (lua_gettop(L) == 2) return true;
    const char *text = lua_tostring(L, 2);
    if (tl_trace_has_column(tl_lua_self(L), text)) return false;
    for (const char *sign = strchr(text, '$'); sign; sign = strchr(sign + 1, '$'))
        if (sign[1] >= '0' && sign[1] <= '9') return true;
    return false;
}

int tl_lua_where(lua_State *L) {
    tl_lua_self(L);
    if (is_expression(L)) return where_expression(L, tl_lua_check_bound_spec(L, 2));
    bool prepared = tl_lua_handle(L, 2, &tl_expr_class);
    bool single = prepared || lua_istable(L, 2) || lua_isfunction(L, 2);
    if (lua_gettop(L) > (single ? 2 : 4))
        return tl_lua_fail(L, "where takes one filter; chain another where for the next");
    if (prepared) return where_expression(L, tl_lua_check_spec(L, 2));
    if (!single) return where_comparison(L);
    return lua_istable(L, 2) ? where_fields(L) : where_function(L);
}
