/* Binds the operators that do not look at times. */
#include "runtime/bind/expr.h"
#include "runtime/bind/table.h"

#include "runtime/query/expr/expr.h"

static int table_select(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    tl_specs specs = tl_lua_check_specs(L, 2, "select needs the names of columns");
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_select_specs(&call.ctx, table, specs));
}

static tl_column *computed_column(lua_State *L, const tl_table *table) {
    tl_spec spec = tl_lua_check_spec(L, 3);
    tl_call call = tl_lua_begin(L, &tl_column_class);
    tl_lua_end(L, &call, tl_expr_column(&call.ctx, table, &spec, NULL));
    return call.result->object;
}

static tl_column *derived_column(lua_State *L, const tl_table *table, const char *name) {
    if (lua_type(L, 3) == LUA_TSTRING || tl_lua_handle(L, 3, &tl_expr_class))
        return computed_column(L, table);
    if (lua_isfunction(L, 3)) return tl_lua_map_rows(L, 3, name);
    if (tl_lua_to_column(L, 3)) return tl_lua_to_column(L, 3);
    if (lua_type(L, 3) != LUA_TNUMBER && !lua_isboolean(L, 3))
        tl_lua_fail(L,
                    "derive takes an expression, as in \"dur * 2\", a column or a function of a "
                    "row, not %s",
                    tl_lua_describe(L, 3));
    tl_value value = tl_lua_check_value(L, 3, name);
    tl_call call = tl_lua_begin(L, &tl_column_class);
    tl_lua_end(L, &call, tl_value_repeat(&call.ctx, value, table->len));
    return call.result->object;
}

static int table_derive(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    if (lua_type(L, 3) == LUA_TSTRING && strstr(lua_tostring(L, 3), "$1") &&
        !lua_isnoneornil(L, 4) && !lua_istable(L, 4))
        return tl_lua_fail(L, "to bind $1 here, write derive(name, tracelua.expr(text, value))");
    TL_OPTIONS(L, 4, "unit");
    const char *name = tl_lua_check_name(L, 2, "the new column's name");
    const char *unit = tl_lua_check_unit(L, 5);
    tl_column *column = derived_column(L, table, name);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_derive(&call.ctx, table, name, column, unit));
}

static int table_sort(lua_State *L) {
    tl_table *table = tl_lua_self(L);
    tl_specs keys = tl_lua_check_specs(L, 2, "sort needs columns, as in sort(\"-dur\", \"ts\")");
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_sort(&call.ctx, table, keys));
}

static int table_head(lua_State *L) {
    tl_table *table = tl_lua_self(L);
    TL_OPTIONS(L, 3, "by");
    int64_t count = tl_lua_check_integer(L, 2, "the number of rows");
    if (count < 0) return tl_lua_fail(L, "the number of rows cannot be negative");
    tl_names by = tl_lua_check_keys(L, 4);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_head(&call.ctx, table, TL_MIN(count, TL_MAX_ROWS), by));
}

static int table_distinct(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    tl_names names = tl_lua_check_names(L, 2, "distinct needs the names of columns");
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_distinct(&call.ctx, table, names));
}

static int table_concat(lua_State *L) {
    const tl_table *table = tl_lua_self(L), *other = tl_lua_check(L, 2, &tl_table_class);
    if (lua_gettop(L) > 2) return tl_lua_fail(L, "concat takes one table; chain another concat");
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_concat(&call.ctx, table, other));
}

static int table_pivot(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    TL_OPTIONS(L, 4, "by");
    const char *column = tl_lua_check_name(L, 2, "the column of labels");
    const char *value = tl_lua_check_name(L, 3, "the column to sum");
    tl_names by = tl_lua_check_keys(L, 5);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_pivot(&call.ctx, table, column, value, by));
}

static const char no_specs[] = "agg needs specs, as in agg(\"total = sum(dur)\", \"n = count()\")";

static int table_agg(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    tl_specs specs = tl_lua_check_specs(L, 2, no_specs);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_agg(&call.ctx, table, (tl_names){0}, specs));
}

/* Groups are only a table and, as their user value, a table of its keys; `agg` does the work. */
static int table_group_by(lua_State *L) {
    tl_table *table = tl_lua_self(L);
    tl_specs keys = tl_lua_check_specs(L, 2, "group_by needs the names of columns");
    tl_lua_new(L, &tl_groups_class)->object = tl_ref(table);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    tl_lua_end(L, &call, tl_query_select_specs(&call.ctx, table, keys));
    lua_setiuservalue(L, -2, 1);
    return 1;
}

static int groups_agg(lua_State *L) {
    const tl_table *table = tl_lua_check(L, 1, &tl_groups_class);
    tl_specs specs = tl_lua_check_specs(L, 2, no_specs);
    lua_getiuservalue(L, 1, 1);
    const tl_table *keys = tl_lua_check(L, lua_gettop(L), &tl_table_class);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_agg_by(&call.ctx, table, keys, specs));
}

static int groups_to_string(lua_State *L) {
    lua_pushliteral(L, "groups; call :agg(...) on them for a table");
    return 1;
}

static const luaL_Reg groups_meta[] = {
    {"__index", tl_lua_index_method}, {"__tostring", groups_to_string}, {0}};
static const luaL_Reg groups_methods[] = {{"agg", groups_agg}, {0}};
const tl_lua_class tl_groups_class = {"groups", groups_meta, {groups_methods}};

const luaL_Reg tl_shape_methods[] = {
    {"where", tl_lua_where},      {"select", table_select}, {"derive", table_derive},
    {"sort", table_sort},         {"head", table_head},     {"top", tl_lua_top},
    {"distinct", table_distinct}, {"concat", table_concat}, {"agg", table_agg},
    {"group_by", table_group_by}, {"pivot", table_pivot},   {0},
};
