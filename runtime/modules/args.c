/* "tracelua.args": all the args of slices at once, for exporting them. */
#include "runtime/bind/table.h"
#include "runtime/modules/modules.h"

static tl_table *args_of(tl_ctx *ctx, const tl_table *rows, const char *name) {
    static const char *const owner = "owner";
    TL_AUTO tl_table *args = tl_trace_table(ctx, tl_trace_root(rows->trace), rows->source->args);
    TL_AUTO tl_table *owners = args ? tl_query_select(ctx, rows, (tl_names){&name, 1}) : NULL;
    if (!owners || !tl_table_put(ctx, owners, owner, tl_ref(rows->source_rows))) return NULL;
    return tl_query_join(ctx, &(tl_sides){owners, args, {{&owner, 1}, &owner}, ""}, TL_INNER);
}

/* args.of(slices, name) -> a row for each arg of each slice, in their order. It has the slice's
 * column of that name, `key`, and the value in one of `integer`, `real` and `text`. */
static int args_of_slices(lua_State *L) {
    const tl_table *rows = tl_lua_self(L);
    const char *name = luaL_checkstring(L, 2);
    luaL_argcheck(L, rows->source_rows && rows->trace, 1, "these rows have no args");
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, args_of(&call.ctx, rows, name));
}

int tl_open_args(lua_State *L) {
    static const luaL_Reg functions[] = {{"of", args_of_slices}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
