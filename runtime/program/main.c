/* The command: a trusted Lua state that runs tracelua.cli. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

#include "parser/base/platform.h"
#include "runtime/bind/object.h"
#include "runtime/modules/embedded.h"
#include "runtime/modules/modules.h"
#include "runtime/sandbox/ending.h"
#include "runtime/sandbox/heap.h"

int luaopen_lfs(lua_State *L);

enum { REGION_BYTES = 768 << 10 }; /* about what a short run takes of it */

/* The C modules that tracelua.so does not have. */
static const luaL_Reg c_modules[] = {
    {"lfs", luaopen_lfs},
    {"tracelua.editor", tl_open_editor},
    {"tracelua.sqlite", tl_open_sqlite},
    {0},
};

static int run(lua_State *L) {
    char **arguments = lua_touserdata(L, 1);
    tl_lua_defer_collection(L);
    luaL_openlibs(L);
    tl_embedded_install(L, true);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    luaL_setfuncs(L, c_modules, 0);

    tl_embedded_load(L, "tracelua.cli");
    lua_call(L, 0, 1);
    lua_getfield(L, -1, "main");
    lua_newtable(L);
    for (int i = 0; arguments[i]; i++) {
        lua_pushstring(L, arguments[i]);
        lua_rawseti(L, -2, i);
    }
    lua_call(L, 1, 1);
    return 1;
}

int main(int count, char **arguments) {
    (void)count;
    tl_platform_prepare_heap();
    tl_ending_install();
    lua_State *L = luaL_newstate();
    if (!L) {
        fputs("traceLua: out of memory\n", stderr);
        return TL_EXIT_FAILED;
    }

    static tl_heap heap;
    tl_heap_open(&heap, REGION_BYTES);
    lua_setallocf(L, tl_heap_resize, &heap);

    lua_pushcfunction(L, run);
    lua_pushlightuserdata(L, arguments);
    int status = TL_EXIT_FAILED;
    if (lua_pcall(L, 1, 1, 0) == LUA_OK)
        status = (int)lua_tointeger(L, -1);
    else
        fprintf(stderr, "traceLua: %s\n", lua_isstring(L, -1) ? lua_tostring(L, -1) : "failed");
#ifdef __SANITIZE_ADDRESS__
    lua_close(L); /* only to find leaks; the end of the process frees it faster */
#endif
    return status;
}
