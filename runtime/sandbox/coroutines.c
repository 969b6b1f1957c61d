/* A hook belongs to one thread, so the limits must be told which one is running. */
#include "runtime/sandbox/coroutines.h"

#include <lauxlib.h>

#include "runtime/sandbox/limits.h"

/* Calls upvalue 1, which runs `thread`. */
static int run_thread(lua_State *L, lua_State *thread) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    tl_limits_switch(thread);
    int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    tl_limits_switch(L);
    return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

static int run_argument(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTHREAD);
    return run_thread(L, lua_tothread(L, 1));
}

static int run_wrapped(lua_State *L) { return run_thread(L, lua_tothread(L, lua_upvalueindex(2))); }

/* The library's function keeps its thread as its one upvalue. */
static int wrap(lua_State *L) {
    lua_tocfunction(L, lua_upvalueindex(1))(L);
    lua_getupvalue(L, -1, 1);
    lua_pushcclosure(L, run_wrapped, 2);
    return 1;
}

void tl_watch_coroutines(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"resume", run_argument}, {"close", run_argument}, {"wrap", wrap}};
    lua_getglobal(L, "coroutine");
    for (size_t i = 0; i < TL_COUNT(functions); i++) {
        lua_getfield(L, -1, functions[i].name);
        lua_pushcclosure(L, functions[i].func, 1);
        lua_setfield(L, -2, functions[i].name);
    }
    lua_pop(L, 1);
}
