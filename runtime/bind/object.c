/* Making and recognising our userdata. Scripts see neither metatables nor tables of methods. */
#include "runtime/bind/object.h"

#include "runtime/bind/arguments.h"

static int release(lua_State *L) {
    tl_handle *handle = lua_touserdata(L, 1);
    tl_unref(handle->object);
    handle->object = NULL;
    return 0;
}

static void push_metatable(lua_State *L, const tl_lua_class *class) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, class) == LUA_TTABLE) return;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_newtable(L);
    for (const luaL_Reg *const *list = class->methods; *list; list++) luaL_setfuncs(L, *list, 0);
    luaL_setfuncs(L, class->meta, 1);
    lua_pushfstring(L, "tracelua.%s", class->name);
    lua_setfield(L, -2, "__name");
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "__metatable");
    if (!class->borrows) {
        lua_pushcfunction(L, release);
        lua_setfield(L, -2, "__gc");
    }
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, class);
}

tl_handle *tl_lua_new(lua_State *L, const tl_lua_class *class) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    tl_handle *handle = lua_newuserdatauv(L, sizeof *handle, 1);
    *handle = (tl_handle){class};
    push_metatable(L, class);
    lua_setmetatable(L, -2);
    return handle;
}

/* No script can write the address of a class into a userdata, so that is proof enough, and much
 * quicker than a look in the registry. */
tl_handle *tl_lua_handle(lua_State *L, int index, const tl_lua_class *class) {
    tl_handle *handle = lua_touserdata(L, index);
    return handle && lua_rawlen(L, index) == sizeof *handle && handle->class == class ? handle
                                                                                      : NULL;
}

void *tl_lua_to(lua_State *L, int index, const tl_lua_class *class) {
    const tl_handle *handle = tl_lua_handle(L, index, class);
    return handle ? handle->object : NULL;
}

void *tl_lua_check(lua_State *L, int index, const tl_lua_class *class) {
    void *object = tl_lua_to(L, index, class);
    if (object) return object;
    const char *given = tl_lua_describe(L, index);
    if (index == 1)
        tl_lua_fail(L, "this is a method of a %s: call it with a colon, not a dot", class->name);
    tl_lua_fail(L, "expected a tracelua.%s, not %s%s", class->name, given,
                class == &tl_table_class && lua_istable(L, index)
                    ? "; tracelua.table makes one from a list of rows"
                    : "");
    return NULL;
}

bool tl_lua_push_method(lua_State *L) {
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) return true;
    lua_pop(L, 1);
    return false;
}

void tl_lua_list_methods(lua_State *L, const tl_lua_class *class) {
    for (const luaL_Reg *const *list = class->methods; *list; list++)
        for (const luaL_Reg *method = *list; method->name; method++) tl_lua_append(L, method->name);
}

int tl_lua_index_method(lua_State *L) {
    if (tl_lua_push_method(L)) return 1;
    const tl_lua_class *class = ((tl_handle *)lua_touserdata(L, 1))->class;
    const char *name = luaL_tolstring(L, 2, NULL);
    const char *what = lua_pushfstring(L, "%s method", class->name);
    lua_newtable(L);
    tl_lua_list_methods(L, class);
    return tl_lua_fail_unknown(L, what, name, tl_lua_check_list(L, -1));
}

int tl_lua_refuse_change(lua_State *L) {
    const tl_lua_class *class = ((tl_handle *)lua_touserdata(L, 1))->class;
    return tl_lua_fail(L, "a %s cannot be changed%s", class->name,
                       class == &tl_trace_class ? "" : "; derive makes a table with a new column");
}

tl_call tl_lua_begin(lua_State *L, const tl_lua_class *class) {
    tl_handle *result = tl_lua_new(L, class);
    return (tl_call){tl_lua_ctx(L), result};
}

int tl_lua_end(lua_State *L, tl_call *call, void *object) {
    call->result->object = object;
    if (!object || call->ctx.status != TL_OK) return tl_lua_raise(L, &call->ctx);
    tl_lua_note_growth(L, 0);
    return 1;
}

static int null_to_string(lua_State *L) {
    lua_pushliteral(L, "null");
    return 1;
}

static const luaL_Reg null_meta[] = {{"__tostring", null_to_string}, {0}}, no_meta[] = {{0}};
const tl_lua_class tl_null_class = {"null", null_meta, .borrows = true};
const tl_lua_class tl_block_class = {"block", no_meta};

void tl_lua_push_null(lua_State *L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, null_meta) == LUA_TUSERDATA) return;
    lua_pop(L, 1);
    tl_lua_new(L, &tl_null_class);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, null_meta);
}

bool tl_lua_is_null(lua_State *L, int index) { return tl_lua_handle(L, index, &tl_null_class); }

bool tl_lua_is_groups(lua_State *L, int index) { return tl_lua_handle(L, index, &tl_groups_class); }

static void push(lua_State *L, const tl_lua_class *class, void *object) {
    tl_handle *handle = tl_lua_new(L, class);
    handle->object = tl_ref(object);
}

void tl_lua_push_trace(lua_State *L, tl_trace *trace) { push(L, &tl_trace_class, trace); }
void tl_lua_push_table(lua_State *L, tl_table *table) { push(L, &tl_table_class, table); }
void tl_lua_push_column(lua_State *L, tl_column *column) { push(L, &tl_column_class, column); }

tl_trace *tl_lua_to_trace(lua_State *L, int index) { return tl_lua_to(L, index, &tl_trace_class); }
tl_table *tl_lua_to_table(lua_State *L, int index) { return tl_lua_to(L, index, &tl_table_class); }
tl_column *tl_lua_to_column(lua_State *L, int index) {
    return tl_lua_to(L, index, &tl_column_class);
}
