/* Tables and traces that scripts make from Lua data. */
#include "runtime/bind/table.h"

#include "runtime/query/traces/fixture.h"

tl_builder *tl_lua_push_builder(lua_State *L, size_t expected) {
    tl_call call = tl_lua_begin(L, &tl_block_class);
    tl_lua_end(L, &call, tl_builder_new(&call.ctx, expected));
    return call.result->object;
}

tl_column *tl_lua_finish_builder(lua_State *L) {
    tl_handle *builder = lua_touserdata(L, -1);
    tl_call call = tl_lua_begin(L, &tl_column_class);
    tl_column *column = tl_builder_finish(&call.ctx, builder->object);
    tl_unref(builder->object);
    builder->object = NULL;
    tl_lua_end(L, &call, column);
    lua_remove(L, -2);
    return column;
}

enum { ROWS = 1, NAMES, OPTIONS, UNITS, TRACE }; /* tracelua.table's stack */

/* Returns whether it is a plain table rather than one of our rows. */
static bool push_row(lua_State *L, size_t row) {
    if (lua_rawgeti(L, ROWS, (lua_Integer)row + 1) == LUA_TTABLE) return true;
    if (!tl_lua_handle(L, -1, &tl_row_class))
        tl_lua_fail(L, "row %zu must be a table keyed by column, not %s", row + 1,
                    tl_lua_describe(L, lua_gettop(L)));
    return false;
}

/* Every key of any row, sorted. */
static tl_names infer_names(lua_State *L, size_t len) {
    lua_newtable(L);
    int seen = lua_gettop(L);
    for (size_t row = 0; row < len; row++, lua_pop(L, 1)) {
        if (!push_row(L, row)) tl_lua_fail(L, "rows of another table need a list of names");
        for (lua_pushnil(L); lua_next(L, -2); lua_rawset(L, seen)) {
            tl_lua_check_name(L, lua_gettop(L) - 1, "a row's key");
            lua_pushvalue(L, -2);
            lua_insert(L, -2);
        }
    }
    return tl_lua_keys(L, seen);
}

static tl_column *push_column(lua_State *L, size_t len, const char *name) {
    lua_pushstring(L, name);
    int key = lua_gettop(L);
    tl_builder *builder = tl_lua_push_builder(L, len);
    tl_ctx ctx = tl_lua_ctx(L);
    for (size_t row = 0; row < len; row++, lua_pop(L, 2)) {
        bool plain = push_row(L, row);
        if (plain && !row && lua_rawlen(L, -1))
            tl_lua_fail(L, "a row is keyed by column, as in {%s = 1}, not a list", name);
        lua_pushvalue(L, key);
        (plain ? lua_rawget : lua_gettable)(L, -2);
        if (!tl_builder_add(&ctx, builder, name, tl_lua_check_value(L, lua_gettop(L), name)))
            tl_lua_raise(L, &ctx);
    }
    return tl_lua_finish_builder(L);
}

static void apply_units(lua_State *L, tl_table *table, tl_names names) {
    if (!lua_istable(L, UNITS)) tl_lua_fail(L, "`units` is a table, as in {dur = \"ns\"}");
    tl_names given = tl_lua_keys(L, UNITS);
    tl_ctx ctx = tl_lua_ctx(L);
    for (size_t i = 0; i < given.len; i++, lua_pop(L, 1)) {
        const tl_column *column = tl_table_column(table, given.at[i]);
        if (!column) tl_lua_fail_unknown(L, "column", given.at[i], names);
        lua_pushstring(L, given.at[i]);
        lua_rawget(L, UNITS);
        const char *unit = tl_lua_check_unit(L, lua_gettop(L));
        if (!tl_table_put(&ctx, table, given.at[i], tl_column_with_unit(&ctx, column, unit)))
            tl_lua_raise(L, &ctx);
    }
}

/* tracelua.table(rows, names, {units, trace}) */
int tl_lua_make_table(lua_State *L) {
    TL_OPTIONS(L, OPTIONS, "units", "trace");
    size_t len = tl_lua_check_sequence(L, ROWS, "rows");
    tl_trace *trace =
        lua_isnil(L, TRACE) ? tl_lua_script_trace(L) : tl_lua_check(L, TRACE, &tl_trace_class);
    tl_names names = lua_isnil(L, NAMES) ? infer_names(L, len) : tl_lua_check_list(L, NAMES);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    tl_lua_end(L, &call, tl_table_new(&call.ctx, trace, len));
    int result = lua_gettop(L);
    for (size_t i = 0; i < names.len; i++, lua_settop(L, result)) {
        tl_column *column = push_column(L, len, names.at[i]);
        if (!tl_ctx_ok(&call.ctx) ||
            !tl_query_add(&call.ctx, call.result->object, names.at[i], tl_ref(column)))
            return tl_lua_raise(L, &call.ctx);
    }
    if (!lua_isnil(L, UNITS)) apply_units(L, call.result->object, names);
    lua_settop(L, result);
    return 1;
}

static const tl_table *table_under(lua_State *L, int index, const char *name) {
    lua_pushstring(L, name);
    lua_rawget(L, index);
    const tl_table *table =
        lua_isnil(L, -1) ? NULL : tl_lua_check(L, lua_gettop(L), &tl_table_class);
    lua_pop(L, 1);
    return table;
}

/* core.fixture{tables, events, start_ts, end_ts, cpu_count}; lua/tracelua/fixture.lua calls it. */
int tl_lua_make_fixture(lua_State *L) {
    enum { TABLES = 2, EVENTS, START, END, CPUS };
    TL_OPTIONS(L, 1, "tables", "events", "start_ts", "end_ts", "cpu_count");
    luaL_checktype(L, TABLES, LUA_TTABLE);
    luaL_checktype(L, EVENTS, LUA_TTABLE);
    tl_names events = tl_lua_keys(L, EVENTS);
    tl_call call = tl_lua_begin(L, &tl_trace_class);
    tl_lua_end(L, &call, tl_fixture_new(&call.ctx));
    tl_trace *trace = call.result->object;
    trace->start_ts = tl_lua_check_integer(L, START, "start_ts");
    trace->end_ts = tl_lua_check_integer(L, END, "end_ts");
    trace->cpu_count = (int)tl_lua_check_integer(L, CPUS, "cpu_count");
    if (trace->end_ts < trace->start_ts) return tl_lua_fail(L, "end_ts is before start_ts");
    TL_EACH_TABLE (id) {
        const tl_table *table = table_under(L, TABLES, id->name);
        if (table) tl_fixture_set_table(&call.ctx, trace, id, table);
    }
    for (size_t i = 0; i < events.len; i++)
        tl_fixture_set_events(&call.ctx, trace, events.at[i], table_under(L, EVENTS, events.at[i]));
    return tl_lua_end(L, &call, trace);
}
