/* tracelua.load(path, options) */
#include "runtime/bind/trace.h"

#include "parser/base/workers.h"
#include "parser/load/load.h"

enum {
    PATH = 1,
    OPTIONS,
    STRICT,
    ONE_THREAD,
    THREADS,
    WANTED,
    SYMFS,
    KALLSYMS,
    PROGRESS,
    RECORDED,
    MACHINE,
    EVENTS,
    HORIZON,
    ABSOLUTE
};

/* An error must not jump through the loader, so a failing callback is only called no more. */
static void report_progress(void *arg, double share_done) {
    lua_State *L = arg;
    if (lua_isnil(L, PROGRESS)) return;
    lua_pushvalue(L, PROGRESS);
    lua_pushnumber(L, share_done);
    if (lua_pcall(L, 1, 0, 0) == LUA_OK) return;
    lua_pop(L, 1);
    lua_pushnil(L);
    lua_replace(L, PROGRESS);
}

/* Only a hint, and a metric's needs may be given whole, so the names of events are passed over. */
static tl_table_set check_wanted(lua_State *L) {
    tl_names names = lua_isnil(L, WANTED) ? (tl_names){0} : tl_lua_check_list(L, WANTED);
    luaL_Buffer wanted;
    luaL_buffinit(L, &wanted);
    for (size_t i = 0; i < names.len; i++) {
        if (!tl_table_set_is_valid(names.at[i])) continue;
        if (luaL_bufflen(&wanted)) luaL_addchar(&wanted, ' ');
        luaL_addstring(&wanted, names.at[i]);
    }
    luaL_pushresult(&wanted);
    return lua_tostring(L, -1);
}

/* 0 leaves the choice to the loader. */
static int check_threads(lua_State *L) {
    if (lua_toboolean(L, ONE_THREAD)) return 1;
    if (lua_isnil(L, THREADS)) return 0;
    lua_Integer threads = tl_lua_check_integer(L, THREADS, "threads");
    if (threads < 1) return tl_lua_fail(L, "`threads` must be at least 1");
    return (int)TL_MIN(threads, TL_MAX_WORKERS);
}

static const char *optional_path(lua_State *L, int index) {
    return lua_isnil(L, index) ? NULL : tl_lua_check_name(L, index, "a path");
}

/* Even a small trace holds a file open, so it weighs enough for dead ones to be collected. */
static size_t weight_of(const tl_trace *trace) {
    size_t bytes = 256 << 10;
    TL_EACH_TABLE (id)
        if (trace->tables[id->index]) bytes += trace->tables[id->index]->len * id->row_size;
    return bytes;
}

/* Returns the trace; or nil, a sentence without the path, and the cause: "trace" or "memory". */
int tl_lua_load(lua_State *L) {
    TL_OPTIONS(L, OPTIONS, "strict", "one_thread", "threads", "wanted", "symfs", "kallsyms",
               "progress", "recorded", "machine", "events", "horizon", "absolute");
    const char *path = tl_lua_check_name(L, PATH, "a trace's path");
    if (!lua_isnil(L, PROGRESS) && !lua_isfunction(L, PROGRESS))
        return tl_lua_fail(L, "`progress` must be a function");
    tl_names recorded = lua_isnil(L, RECORDED) ? (tl_names){0} : tl_lua_check_list(L, RECORDED);
    tl_names events = lua_isnil(L, EVENTS) ? (tl_names){0} : tl_lua_check_list(L, EVENTS);
    int threads = check_threads(L);
    tl_table_set wanted = check_wanted(L);
    tl_load_options options = {
        .strict = lua_toboolean(L, STRICT),
        .threads = threads,
        .wanted = wanted,
        .symfs = optional_path(L, SYMFS),
        .kallsyms = optional_path(L, KALLSYMS),
        .recorded = recorded.at,
        .recorded_len = recorded.len,
        .machine = lua_isnil(L, MACHINE) ? 0 : tl_lua_check_machine(L, MACHINE),
        .has_machine = !lua_isnil(L, MACHINE),
        .events = events.at,
        .events_len = events.len,
        .horizon = lua_isnil(L, HORIZON) ? 0 : tl_lua_check_integer(L, HORIZON, "horizon"),
        .progress = lua_isnil(L, PROGRESS) ? NULL : report_progress,
        .progress_arg = L,
    };
    tl_call call = tl_lua_begin(L, &tl_trace_class);
    tl_trace *trace = tl_trace_load(&call.ctx, path, &options);
    if (!trace && call.ctx.status != TL_CANCELLED) {
        lua_pushnil(L);
        lua_pushstring(L, call.ctx.message);
        lua_pushstring(L, call.ctx.status == TL_BAD_TRACE ? "trace" : "memory");
        return 3;
    }
    if (trace) trace->absolute = lua_toboolean(L, ABSOLUTE);
    tl_lua_end(L, &call, trace);
    tl_lua_note_growth(L, weight_of(call.result->object));
    return 1;
}

/* core.footprint(trace) -> roughly the bytes that its tables take, and whether memory is short. */
int tl_lua_footprint(lua_State *L) {
    tl_trace *trace = tl_lua_to_trace(L, 1);
    luaL_argexpected(L, trace, 1, "a trace");
    lua_pushinteger(L, (lua_Integer)weight_of(tl_trace_origin(trace)));
    lua_pushboolean(L, tl_memory_is_short());
    return 2;
}
