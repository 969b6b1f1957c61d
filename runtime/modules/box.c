/* "tracelua.sandbox": a box is a Lua state of its own, under limits, in which scripts run. Only
 * copies of values pass between it and the trusted state that made it, the host.
 *
 * Inside, `require` finds embedded Lua modules, "tracelua.core" and "tracelua.box". Unless the box
 * is trusted, no library that reaches the machine is ever opened in it. What a script may see of
 * the rest is decided by lua/tracelua/guest/environment.lua. */
#include <lualib.h>

#include "runtime/bind/bind.h"
#include "runtime/bind/object.h"
#include "runtime/modules/embedded.h"
#include "runtime/modules/modules.h"
#include "runtime/sandbox/copy.h"
#include "runtime/sandbox/coroutines.h"
#include "runtime/sandbox/limits.h"
#include "runtime/sandbox/repeatable.h"

#define BOX "tracelua.sandbox"

typedef struct {
    tl_limits limits; /* first: the allocator's argument leads to the box */
    bool trusted, prepared;
    tl_trace *trace; /* borrowed from the options, which are the box's user value */
    lua_State *host; /* during a call: the box is at index 1 */
    lua_State *from; /* which holds the values on their way from one state to the other */
    int count;       /* of those values */
} box;

static box *box_of(lua_State *inside) {
    void *b;
    lua_getallocf(inside, &b);
    return b;
}

/* Two states cannot share a protected call, so each step that may raise is a function that runs in
 * the one state where it can. This one pushes copies of the other state's top `count` values. */
static int receive(lua_State *to) {
    const box *b = lua_touserdata(to, 1);
    lua_pop(to, 1);
    tl_copy_values(b->from, to, b->count);
    return b->count;
}

static int transfer(box *b, lua_State *from, lua_State *to, int count) {
    b->from = from;
    b->count = count;
    lua_pushcfunction(to, receive);
    lua_pushlightuserdata(to, b);
    return lua_pcall(to, 1, LUA_MULTRET, 0);
}

/* box.ask(...) -> what the host's `serve` function returns for those values. */
static int inside_ask(lua_State *L) {
    box *b = box_of(L);
    if (!b->host) return luaL_error(L, "not possible in a finalizer");
    lua_State *host = b->host;
    int top = lua_gettop(host), count = lua_gettop(L);
    lua_pushvalue(host, 2);
    int status = transfer(b, L, host, count);
    if (status == LUA_OK) status = lua_pcall(host, count, LUA_MULTRET, 0);
    lua_settop(L, 0);
    int copied = transfer(b, host, L, status == LUA_OK ? lua_gettop(host) - top : 1);
    lua_settop(host, top);
    return status == LUA_OK && copied == LUA_OK ? lua_gettop(L) : lua_error(L);
}

/* box.stopped() -> whether a limit was hit. */
static int inside_stopped(lua_State *L) {
    lua_pushboolean(L, tl_limits_stopped());
    return 1;
}

/* box.position() -> "FILE:LINE: " of the script's innermost running function, or "". */
static int inside_position(lua_State *L) {
    char position[sizeof box_of(L)->limits.where];
    tl_script_position(L, position, sizeof position);
    lua_pushstring(L, position);
    return 1;
}

static int call_upvalue(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

/* box.expose(fn) -> the same as a C function. `return fn()` drops the caller's frame, and with it
 * the line for an error, only if `fn` is written in Lua. */
static int inside_expose(lua_State *L) {
    lua_settop(L, 1);
    if (!lua_iscfunction(L, 1)) lua_pushcclosure(L, call_upvalue, 1);
    return 1;
}

/* box.compile(text, chunk_name, globals) -> as `load` for text. The text of an embedded file was
 * compiled when the program was built, which takes a fifth off a short run. */
static int inside_compile(lua_State *L) {
    tl_str text;
    text.at = luaL_checklstring(L, 1, &text.len);
    const char *name = luaL_checkstring(L, 2);
    luaL_checktype(L, 3, LUA_TTABLE);
    const char *mode = "t";
    const tl_embedded_file *file = *name == '@' ? tl_embedded_find(name + 1) : NULL;
    if (file && tl_str_equal(file->text, text)) {
        text = file->code;
        mode = "bt";
    }
    if (luaL_loadbufferx(L, text.at, text.len, name, mode) != LUA_OK) {
        lua_pushnil(L);
        lua_insert(L, -2);
        return 2;
    }
    lua_pushvalue(L, 3);
    lua_setupvalue(L, -2, 1);
    return 1;
}

static int open_inside(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"ask", inside_ask},       {"stopped", inside_stopped}, {"position", inside_position},
        {"expose", inside_expose}, {"compile", inside_compile}, {0},
    };
    luaL_newlib(L, functions);
    return 1;
}

static int require_embedded(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    if (lua_getfield(L, -1, name) != LUA_TNIL) return 1;
    if (!tl_embedded_load(L, name)) return luaL_error(L, "module '%s' not found", name);
    lua_call(L, 0, 1);
    lua_pushvalue(L, -1);
    lua_setfield(L, -4, name);
    return 1;
}

static void open_libraries(lua_State *L, bool trusted) {
    static const luaL_Reg safe[] = {
        {LUA_GNAME, luaopen_base},       {LUA_STRLIBNAME, luaopen_string},
        {LUA_TABLIBNAME, luaopen_table}, {LUA_MATHLIBNAME, luaopen_math},
        {LUA_UTF8LIBNAME, luaopen_utf8}, {"tracelua.core", luaopen_tracelua_core},
        {"tracelua.box", open_inside},
    };
    for (size_t i = 0; i < TL_COUNT(safe); i++, lua_pop(L, 1))
        luaL_requiref(L, safe[i].name, safe[i].func, !strchr(safe[i].name, '.'));
    if (trusted) {
        luaL_openlibs(L);
        tl_watch_coroutines(L);
        tl_embedded_install(L, false);
    } else {
        lua_register(L, "require", require_embedded);
    }
    tl_repeatable_order(L);
    tl_repeatable_values(L);
}

/* Takes a module's name, the name of one of its functions, and that function's arguments. */
static int enter(lua_State *L) {
    box *b = box_of(L);
    if (!b->prepared) {
        tl_lua_defer_collection(L);
        open_libraries(L, b->trusted);
        b->prepared = true;
    }
    tl_limits_configure(&b->limits, b->trace);
    lua_getglobal(L, "require");
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    lua_getfield(L, -1, lua_tostring(L, 2));
    lua_replace(L, 2);
    lua_pop(L, 1);
    lua_call(L, lua_gettop(L) - 2, LUA_MULTRET);
    return lua_gettop(L) - 1;
}

/* Leaves the results or the error on the host's stack. */
static bool run(box *b, int count) {
    lua_State *L = b->limits.L;
    lua_pushcfunction(L, enter);
    int status = transfer(b, b->host, L, count);
    lua_settop(b->host, 2);
    if (status == LUA_OK) status = lua_pcall(L, count, LUA_MULTRET, 0);
    int copied = transfer(b, L, b->host, status == LUA_OK ? lua_gettop(L) : 1);
    lua_settop(L, 0);
    return status == LUA_OK && copied == LUA_OK;
}

/* Borrows a string from the table at the top. */
static tl_str text_field(lua_State *L, const char *name) {
    tl_str text = {0};
    if (lua_getfield(L, -1, name) == LUA_TSTRING) text.at = lua_tolstring(L, -1, &text.len);
    lua_pop(L, 1);
    return text;
}

/* box:call(module, name, ...) calls a function of an embedded module inside the box.
 * -> its first result, or its error and "error". Either comes with "trace" if a trace could no
 * longer be read. A stop gives "FILE:LINE: " or "", and "time", "memory", "no memory" or
 * "interrupt". */
static int box_call(lua_State *host) {
    static const char *const reasons[] = {NULL, "time", "memory", "no memory", "interrupt"};
    box *b = luaL_checkudata(host, 1, BOX);
    luaL_argcheck(host, b->limits.L && !b->host, 1, "the box is closed or in use");
    luaL_checkstring(host, 2);
    luaL_checkstring(host, 3);
    int count = lua_gettop(host) - 1;
    lua_getiuservalue(host, 1, 1);
    lua_getfield(host, -1, "serve");
    lua_insert(host, 2);
    b->limits.last_out = text_field(host, "last_out");
    b->limits.last_err = text_field(host, "last_err");
    lua_getfield(host, -1, "trace");
    b->trace = tl_lua_to_trace(host, -1);
    lua_pop(host, 2);

    b->host = host;
    tl_limits_begin(&b->limits);
    bool ran = run(b, count);
    bool unreadable = tl_lua_status(b->limits.L) == TL_BAD_TRACE;
    tl_stop stop = tl_limits_end(&b->limits);
    b->host = NULL;

    if (stop) {
        lua_settop(host, 2);
        lua_pushstring(host, b->limits.where);
    }
    lua_settop(host, 3);
    const char *why = ran ? NULL : "error";
    if (unreadable) why = "trace";
    if (stop) why = reasons[stop];
    lua_pushstring(host, why);
    return 2;
}

static int box_close(lua_State *host) {
    box *b = luaL_checkudata(host, 1, BOX);
    luaL_argcheck(host, !b->host, 1, "the box is in use");
    tl_limits_close(&b->limits);
    return 0;
}

/* Pushes an option, and gives its index. */
static int option(lua_State *L, const char *name) {
    lua_getfield(L, 1, name);
    return -1;
}

/* sandbox.new{trusted, max_memory, timeout, interruptible, trace, serve, last_out, last_err}, each
 * optional, -> a box, or nil without the memory for one. Only `trace`, `last_out` and `last_err`
 * may change later, between calls. */
static int sandbox_new(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 1);
    box *b = lua_newuserdatauv(L, sizeof *b, 1);
    *b = (box){0};
    luaL_setmetatable(L, BOX);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, 2, 1);
    b->trusted = lua_toboolean(L, option(L, "trusted"));
    b->limits.timeout = lua_tointeger(L, option(L, "timeout"));
    b->limits.interruptible = lua_toboolean(L, option(L, "interruptible"));
    bool opened = tl_limits_open(&b->limits, lua_tointeger(L, option(L, "max_memory")));
    lua_settop(L, 2);
    return opened;
}

/* sandbox.interrupt(), from a `serve` function, stops the running boxes as Ctrl-C would. */
static int sandbox_interrupt(lua_State *L) {
    (void)L;
    tl_limits_stop(TL_STOP_INTERRUPT);
    return 0;
}

int tl_open_sandbox(lua_State *L) {
    static const luaL_Reg methods[] = {{"call", box_call}, {"close", box_close}, {0}};
    static const luaL_Reg metamethods[] = {{"__gc", box_close}, {"__close", box_close}, {0}};
    static const luaL_Reg functions[] = {
        {"new", sandbox_new}, {"interrupt", sandbox_interrupt}, {0}};
    luaL_newmetatable(L, BOX);
    luaL_setfuncs(L, metamethods, 0);
    luaL_newlib(L, methods);
    lua_setfield(L, -2, "__index");
    luaL_newlib(L, functions);
    return 1;
}
