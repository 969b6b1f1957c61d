/* Binds the operators that only rows of `slice` or `counter` have: their args, trees and flows. */
#include "runtime/bind/table.h"

#include "runtime/bind/trace.h"
#include "runtime/query/core/entries.h"

static const tl_table *push_arg_keys(lua_State *L, const tl_table *table) {
    tl_call call = tl_lua_begin(L, &tl_table_class);
    tl_lua_end(L, &call, tl_query_arg_keys(&call.ctx, table));
    return call.result->object;
}

static void warn_of_key(lua_State *L, const tl_table *table, const char *key) {
    int top = lua_gettop(L);
    const tl_column *known = tl_table_column(push_arg_keys(L, table), "key");
    lua_newtable(L);
    for (size_t row = 0; row < known->len; row++) {
        tl_value text = tl_value_at(known, (tl_cell)row);
        if (!text.text.at || memchr(text.text.at, 0, text.text.len)) continue;
        tl_lua_push_value(L, text);
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    const char *meant = tl_names_nearest(tl_lua_check_list(L, -1), key);
    if (meant)
        tl_lua_warn(L, "no row has the arg '%.80s'; did you mean '%.80s'?", key, meant);
    else
        tl_lua_warn(L, "no row has the arg '%.80s'; arg_keys() lists those that they have", key);
    lua_settop(L, top);
}

/* Whether `result`, which tl_query_args gave, has only nils for the key. */
static bool is_absent(lua_State *L, const tl_table *result, const char *key) {
    tl_call call = tl_lua_begin(L, &tl_block_class);
    tl_lua_end(L, &call, tl_query_arg_name(&call.ctx, result, key));
    bool absent = tl_table_column(result, call.result->object)->kind.type == TL_NONE;
    lua_pop(L, 1);
    return absent;
}

static int table_args(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    tl_names keys = tl_lua_check_names(L, 2, "args needs the keys to add as columns");
    tl_call call = tl_lua_begin(L, &tl_table_class);
    tl_lua_end(L, &call, tl_query_args(&call.ctx, table, keys));
    for (size_t i = 0; i < keys.len && table->len > 0; i++)
        if (is_absent(L, call.result->object, keys.at[i])) warn_of_key(L, table, keys.at[i]);
    return 1;
}

static int table_arg_keys(lua_State *L) {
    push_arg_keys(L, tl_lua_self(L));
    return 1;
}

static int push_relatives(lua_State *L, tl_relation relation) {
    const tl_table *table = tl_lua_self(L);
    if (lua_gettop(L) > 1) return tl_lua_fail(L, "this takes no arguments; chain a where after it");
    if (table->trace && (relation == TL_FOLLOWING || relation == TL_PRECEDING))
        tl_lua_note_read(L, table->trace, "flow");
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_relatives(&call.ctx, table, relation));
}

static int table_ancestors(lua_State *L) { return push_relatives(L, TL_ANCESTORS); }
static int table_descendants(lua_State *L) { return push_relatives(L, TL_DESCENDANTS); }
static int table_following(lua_State *L) { return push_relatives(L, TL_FOLLOWING); }
static int table_preceding(lua_State *L) { return push_relatives(L, TL_PRECEDING); }

const luaL_Reg tl_slice_methods[] = {
    {"args", table_args},
    {"arg_keys", table_arg_keys},
    {"ancestors", table_ancestors},
    {"descendants", table_descendants},
    {"following", table_following},
    {"preceding", table_preceding},
    {0},
};
