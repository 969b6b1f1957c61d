/* Binds `trace:with`. */
#include "runtime/bind/table.h"
#include "runtime/bind/trace.h"

#include "runtime/query/traces/with.h"

enum { TRACE = 1, ROWS, OPTIONS, WARNINGS, READ, ASKED };

static const char *const table_names[] = {"slice", "counter", NULL};

/* The rows under `name` as a table, which is left on the stack; NULL if there are none. */
static tl_table *push_rows(lua_State *L, const char *name) {
    lua_pushstring(L, name);
    if (lua_rawget(L, ROWS) == LUA_TNIL) return NULL;
    if (tl_lua_to_table(L, -1)) return tl_lua_to_table(L, -1);
    if (!lua_istable(L, -1))
        tl_lua_fail(L, "%s must be a table or a list of rows, not %s", name,
                    tl_lua_describe(L, lua_gettop(L)));
    tl_lua_check_sequence(L, -1, name);

    /* The rows' ids are taken to be those of this trace, whichever the script was started on. */
    lua_pushcfunction(L, tl_lua_make_table);
    lua_insert(L, -2);
    lua_pushnil(L);
    lua_createtable(L, 0, 1);
    lua_pushvalue(L, TRACE);
    lua_setfield(L, -2, "trace");
    lua_call(L, 3, 1);
    return tl_lua_to_table(L, -1);
}

static void check_table_names(lua_State *L) {
    if (!lua_istable(L, ROWS) || lua_rawlen(L, ROWS) > 0)
        tl_lua_fail(L, "rows are added by table, as in {slice = rows, counter = rows}");
    tl_names given = tl_lua_keys(L, ROWS);
    for (size_t i = 0; i < given.len; i++)
        if (tl_names_find(tl_names_of(table_names), given.at[i]) < 0)
            tl_lua_fail_unknown(L, "table to add to", given.at[i], tl_names_of(table_names));
}

static tl_names optional_list(lua_State *L, int index) {
    return lua_isnil(L, index) ? (tl_names){0} : tl_lua_check_list(L, index);
}

/* core.origin(trace) -> the trace that this one is a window of or adds rows to, or itself */
int tl_lua_origin(lua_State *L) {
    tl_lua_push_trace(L, tl_trace_origin(tl_lua_check(L, TRACE, &tl_trace_class)));
    return 1;
}

/* core.extend(trace, rows, {warnings, read, asked}); see tl_addition */
int tl_lua_extend(lua_State *L) {
    tl_trace *trace = tl_lua_check(L, TRACE, &tl_trace_class);
    TL_OPTIONS(L, OPTIONS, "warnings", "read", "asked");
    check_table_names(L);
    tl_addition addition = {0};
    addition.slices = push_rows(L, "slice");
    addition.counters = push_rows(L, "counter");
    addition.warnings = optional_list(L, WARNINGS);
    addition.read = optional_list(L, READ);
    addition.asked = optional_list(L, ASKED);
    tl_call call = tl_lua_begin(L, &tl_trace_class);
    return tl_lua_end(L, &call, tl_trace_with(&call.ctx, trace, &addition));
}

/* trace:with{slice, counter} */
int tl_lua_with(lua_State *L) {
    lua_settop(L, ROWS);
    return tl_lua_extend(L);
}
