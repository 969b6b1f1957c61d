/* What the binding keeps for each Lua state: its budget, its limits' verdict and its trace. */
#include "runtime/bind/object.h"

#include <stdarg.h>
#include <stdio.h>

enum { LEAST_GROWTH = 8 << 20 }; /* of native memory between collections */

typedef struct {
    lua_State *main;
    tl_budget *budget;
    atomic_int *cancel;
    tl_trace *trace;
    tl_status status;
    size_t settled;   /* the budget's use after the last collection, or less if it has fallen */
    size_t uncounted; /* since then */
} state;

static const char registry_key;

/* A negative step is a credit. */
void tl_lua_defer_collection(lua_State *L) { lua_gc(L, LUA_GCSTEP, -2048); }

static void collect(void *arg) { lua_gc(((state *)arg)->main, LUA_GCCOLLECT); }

static void release(state *s) {
    if (s->budget && s->budget->collect_arg == s) s->budget->collect = NULL;
    tl_unref(s->budget);
    tl_unref(s->trace);
    *s = (state){s->main};
}

static int finalize(lua_State *L) {
    release(lua_touserdata(L, 1));
    return 0;
}

static state *find_state(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &registry_key);
    state *s = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return s;
}

/* Without a host's budget, one without a limit still counts native bytes for the collector. */
static void use_budget(state *s, tl_budget *budget) {
    s->budget = budget ? budget : tl_new(&(tl_ctx){0}, sizeof *budget, NULL);
    if (!s->budget || s->budget->collect) return;
    s->budget->collect = collect;
    s->budget->collect_arg = s;
}

static state *state_of(lua_State *L) {
    state *s = find_state(L);
    if (s) return s;
    luaL_checkstack(L, 3, NULL);
    s = lua_newuserdatauv(L, sizeof *s, 0);
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    *s = (state){lua_tothread(L, -1)};
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushcfunction(L, finalize);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &registry_key);
    use_budget(s, NULL);
    return s;
}

void tl_lua_configure(lua_State *L, tl_budget *budget, atomic_int *cancel, tl_trace *script_trace) {
    state *s = state_of(L);
    tl_ref(budget);
    tl_ref(script_trace);
    release(s);
    use_budget(s, budget);
    s->cancel = cancel;
    s->trace = script_trace;
}

tl_ctx tl_lua_ctx(lua_State *L) {
    const state *s = state_of(L);
    return (tl_ctx){.budget = s->budget, .cancel = s->cancel};
}

tl_trace *tl_lua_script_trace(lua_State *L) { return state_of(L)->trace; }

tl_status tl_lua_status(lua_State *L) {
    const state *s = find_state(L);
    return s ? s->status : TL_OK;
}

/* A userdata is tiny however much it holds, so Lua alone would let dead tables pile up. A full
 * collection takes time in proportion to Lua's heap, so at least that much must have grown. */
void tl_lua_note_growth(lua_State *L, size_t uncounted) {
    state *s = state_of(L);
    if (!s->budget) return;
    s->uncounted += uncounted;
    s->settled = TL_MIN(s->settled, s->budget->used);
    size_t growth = s->budget->used - s->settled + s->uncounted;
    if (growth < LEAST_GROWTH || growth < s->settled / 4) return;
    if (growth / 1024 < (size_t)lua_gc(L, LUA_GCCOUNT)) return;
    lua_gc(L, LUA_GCCOLLECT);
    s->settled = s->budget->used;
    s->uncounted = 0;
}

static int raise_at_caller(lua_State *L, const char *message) {
    lua_Debug frame;
    int level = 1;
    luaL_checkstack(L, 2, NULL);
    while (lua_getstack(L, level, &frame) && lua_getinfo(L, "l", &frame) && frame.currentline <= 0)
        level++;
    luaL_where(L, level);
    lua_pushstring(L, message);
    lua_concat(L, 2);
    return lua_error(L);
}

/* While core.try runs, the registry holds its `make_error` under this address. */
static const char make_error_key;

int tl_lua_raise(lua_State *L, const tl_ctx *ctx) {
    if (ctx->status == TL_MISUSE) return raise_at_caller(L, ctx->message);
    state *s = state_of(L);
    if (s->status == TL_OK) s->status = ctx->status;

    luaL_checkstack(L, 3, NULL);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &make_error_key) != LUA_TFUNCTION)
        return raise_at_caller(L, ctx->message);
    lua_pushstring(L, ctx->status == TL_BAD_TRACE ? "trace" : "memory");
    lua_pushstring(L, ctx->message);
    lua_call(L, 2, 1);
    return lua_error(L);
}

/* core.try(make_error, body, ...) is pcall(body, ...). Meanwhile a trace that can no longer be
 * read, or a lack of native memory, raises make_error("trace" or "memory", message), not a string.
 */
int tl_lua_try(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    luaL_checkany(L, 2);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &make_error_key);
    lua_pushvalue(L, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &make_error_key);
    lua_replace(L, 1); /* by that of the enclosing call, or nil */

    int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);

    luaL_checkstack(L, 1, NULL);
    lua_pushvalue(L, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &make_error_key);
    lua_pushboolean(L, status == LUA_OK);
    lua_replace(L, 1);
    return lua_gettop(L);
}

int tl_lua_fail(lua_State *L, const char *format, ...) {
    char message[512];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    return raise_at_caller(L, message);
}

static const char warning_key;

/* core.on_warning(function) */
int tl_lua_on_warning(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_settop(L, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &warning_key);
    return 0;
}

void tl_lua_warn(lua_State *L, const char *format, ...) {
    char message[512];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    luaL_checkstack(L, 2, NULL);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &warning_key) != LUA_TFUNCTION) {
        lua_pop(L, 1);
        return;
    }
    lua_pushstring(L, message);
    lua_call(L, 1, 0);
}
