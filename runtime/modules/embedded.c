/* Finding embedded files and C modules: `require`, "tracelua.embedded" and the library's entry. */
#include "runtime/modules/embedded.h"

#include <stdlib.h>

#include "runtime/bind/bind.h"
#include "runtime/modules/modules.h"

static int compare_name(const void *name, const void *file) {
    return strcmp(name, ((const tl_embedded_file *)file)->name);
}

const tl_embedded_file *tl_embedded_find(const char *name) {
    return bsearch(name, tl_embedded_files, tl_embedded_count, sizeof *tl_embedded_files,
                   compare_name);
}

bool tl_embedded_load(lua_State *L, const char *module) {
    const char *stem = luaL_gsub(L, module, ".", "/");
    const tl_embedded_file *file = tl_embedded_find(lua_pushfstring(L, "%s.lua", stem));
    if (!file) {
        file = tl_embedded_find(lua_pushfstring(L, "%s/init.lua", stem));
        lua_pop(L, 1);
    }
    lua_pop(L, 2);
    if (!file) return false;
    const char *chunk_name = lua_pushfstring(L, "@%s", file->name);
    if (luaL_loadbuffer(L, file->code.at, file->code.len, chunk_name) != LUA_OK) lua_error(L);
    lua_remove(L, -2);
    return true;
}

/* embedded.read(name) -> the file's text, or nil. */
static int embedded_read(lua_State *L) {
    const tl_embedded_file *file = tl_embedded_find(luaL_checkstring(L, 1));
    if (file) lua_pushlstring(L, file->text.at, file->text.len);
    return file != NULL;
}

/* embedded.modules(folder) -> the sorted names, without ".lua", of the Lua files directly in it. */
static int embedded_modules(lua_State *L) {
    tl_str folder = tl_str_of(lua_pushfstring(L, "%s/", luaL_checkstring(L, 1)));
    lua_newtable(L);
    lua_Integer count = 0;
    for (const tl_embedded_file *file = tl_embedded_files; file->name; file++) {
        if (!tl_str_starts(tl_str_of(file->name), folder)) continue;
        const char *name = file->name + folder.len;
        size_t len = strcspn(name, "./");
        if (strcmp(name + len, ".lua") != 0) continue;
        lua_pushlstring(L, name, len);
        lua_rawseti(L, -2, ++count);
    }
    return 1;
}

static int open_embedded(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"read", embedded_read}, {"modules", embedded_modules}, {0}};
    luaL_newlib(L, functions);
    lua_pushliteral(L, TL_VERSION);
    lua_setfield(L, -2, "version");
    return 1;
}

static const luaL_Reg c_modules[] = {
    {"tracelua.core", luaopen_tracelua_core},
    {"tracelua.embedded", open_embedded},
    {"tracelua.encode", tl_open_encode},
    {"tracelua.gzip", tl_open_gzip},
    {"tracelua.process", tl_open_process},
    {"tracelua.program", tl_open_program},
    {"tracelua.sandbox", tl_open_sandbox},
    {"tracelua.system", tl_open_system},
    {"tracelua.args", tl_open_args},
    {"tracelua.thin", tl_open_thin},
    {"tracelua.protobuf", tl_open_protobuf},
    {"tracelua.unicode", tl_open_unicode},
    {"tracelua.decode", tl_open_decode},
    {"tracelua.samples", tl_open_samples},
    {0},
};

static int search(lua_State *L) { return tl_embedded_load(L, luaL_checkstring(L, 1)); }

void tl_embedded_install(lua_State *L, bool alone) {
    int top = lua_gettop(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    luaL_setfuncs(L, c_modules, 0);

    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    luaL_getsubtable(L, -1, "package");
    luaL_getsubtable(L, -1, "searchers");
    for (lua_Integer at = luaL_len(L, -1); at > 1; at--) { /* the first is for package.preload */
        if (alone)
            lua_pushnil(L);
        else
            lua_rawgeti(L, -1, at);
        lua_rawseti(L, -2, at + 1);
    }
    lua_pushcfunction(L, search);
    lua_rawseti(L, -2, 2);
    lua_settop(L, top);
}

/* `require "tracelua"` in a stock interpreter. */
__attribute__((visibility("default"))) int luaopen_tracelua(lua_State *L);
int luaopen_tracelua(lua_State *L) {
    tl_embedded_install(L, false);
    tl_embedded_load(L, "tracelua");
    lua_call(L, 0, 1);
    return 1;
}
