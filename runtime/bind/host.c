/* Lends Lua's string functions and warnings to expressions. An operator holds references while it
 * runs, so each call into Lua is protected, and an error comes back through the context. */
#include "runtime/bind/expr.h"

#include <lualib.h>

typedef struct {
    tl_host host;
    lua_State *L;
    int result; /* the stack slot that keeps the latest result alive */
} lua_host;

typedef struct {
    tl_lua_function function;
    const tl_value *arguments;
    size_t count;
} request;

static const char *const string_functions[] = {
    [TL_LUA_MATCH] = "match", [TL_LUA_GSUB] = "gsub",   [TL_LUA_SUB] = "sub",
    [TL_LUA_LOWER] = "lower", [TL_LUA_UPPER] = "upper", [TL_LUA_TONUMBER] = "tonumber",
};

/* Each is kept in the registry, under the address of its name. */
void tl_lua_keep_string_functions(lua_State *L) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    for (size_t i = 0; i < TL_COUNT(string_functions); i++) {
        const char *library = i == TL_LUA_TONUMBER ? LUA_GNAME : LUA_STRLIBNAME;
        if (lua_getfield(L, -1, library) == LUA_TTABLE) {
            lua_getfield(L, -1, string_functions[i]);
            lua_rawsetp(L, LUA_REGISTRYINDEX, &string_functions[i]);
        }
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

static int serve(lua_State *L) {
    const request *r = lua_touserdata(L, 1);
    if (r->function == TL_LUA_TOSTRING) {
        tl_lua_push_value(L, r->arguments[0]);
        luaL_tolstring(L, -1, NULL);
        return 1;
    }
    lua_rawgetp(L, LUA_REGISTRYINDEX, &string_functions[r->function]);
    for (size_t i = 0; i < r->count; i++) tl_lua_push_value(L, r->arguments[i]);
    lua_call(L, (int)r->count, 1);
    tl_lua_check_value(L, lua_gettop(L), "an expression");
    return 1;
}

/* Leaves the function's result, or its error, in the host's slot. */
static bool protect(tl_ctx *ctx, const lua_host *self, lua_CFunction function,
                    const void *argument) {
    lua_State *L = self->L;
    lua_pushcfunction(L, function);
    lua_pushlightuserdata(L, (void *)argument);
    int status = lua_pcall(L, 1, 1, 0);
    lua_replace(L, self->result);
    if (status == LUA_OK) return true;
    bool is_text = lua_type(L, self->result) == LUA_TSTRING;
    return tl_fail(ctx, TL_MISUSE, "%s", is_text ? lua_tostring(L, self->result) : "Lua failed");
}

static bool call(tl_ctx *ctx, tl_host *host, tl_lua_function function, const tl_value *arguments,
                 size_t count, tl_value *result) {
    const lua_host *self = (lua_host *)host;
    if (!protect(ctx, self, serve, &(request){function, arguments, count})) return false;
    *result = tl_lua_check_value(self->L, self->result, ""); /* `serve` has checked it */
    return true;
}

static int pass_warning(lua_State *L) {
    tl_lua_warn(L, "%s", (const char *)lua_touserdata(L, 1));
    return 0;
}

static void warn(tl_ctx *ctx, tl_host *host, const char *warning) {
    protect(ctx, (lua_host *)host, pass_warning, warning);
}

tl_host *tl_lua_push_host(lua_State *L) {
    lua_host *self = tl_lua_scratch(L, 1, sizeof *self);
    lua_pushnil(L);
    *self = (lua_host){{.call = call, .warn = warn}, L, lua_gettop(L)};
    return &self->host;
}
