/* Binds the operators whose table is the nodes of a graph. */
#include "runtime/query/ops/graph.h"
#include "runtime/bind/table.h"

/* Where TL_OPTIONS leaves them. */
enum { EDGES = 2, OPTIONS, ROOTS, FROM, TO, OWN, BY };

static tl_table *check_rows(lua_State *L, int index, const char *option) {
    if (lua_isnil(L, index)) tl_lua_fail(L, "`%s` must be given, as a table of nodes", option);
    return tl_lua_check(L, index, &tl_table_class);
}

static const char *check_end(lua_State *L, int index, const char *what, const char *usual) {
    return lua_isnil(L, index) ? usual : tl_lua_check_name(L, index, what);
}

static tl_graph_tables check_graph(lua_State *L) {
    tl_graph_tables tables = {.nodes = tl_lua_self(L)};
    tables.edges = tl_lua_check(L, EDGES, &tl_table_class);
    tables.roots = check_rows(L, ROOTS, "roots");
    tables.from = check_end(L, FROM, "`from`", "owner_id");
    tables.to = check_end(L, TO, "`to`", "owned_id");
    return tables;
}

static int table_dominators(lua_State *L) {
    tl_lua_self(L);
    TL_OPTIONS(L, OPTIONS, "roots", "from", "to", "sum", "by");
    tl_graph_tables tables = check_graph(L);
    tl_names sums = tl_lua_check_keys(L, OWN);
    tl_names by = tl_lua_check_keys(L, BY);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_dominators(&call.ctx, &tables, sums, by));
}

static int table_shortest_paths(lua_State *L) {
    tl_lua_self(L);
    TL_OPTIONS(L, OPTIONS, "roots", "from", "to", "targets");
    tl_graph_tables tables = check_graph(L);
    const tl_table *targets = check_rows(L, OWN, "targets");
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_shortest_paths(&call.ctx, &tables, targets));
}

const luaL_Reg tl_graph_methods[] = {
    {"dominators", table_dominators},
    {"shortest_paths", table_shortest_paths},
    {0},
};
