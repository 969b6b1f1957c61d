/* `each`: the fastest loop over a table. Cells are read ahead in blocks, and the Lua strings of
 * recent cells are kept, so that a step allocates nothing. */
#include "runtime/bind/table.h"

enum { AHEAD = 128, RECENT = 256 };
enum { CURSOR = 1, STRINGS, COLUMNS }; /* upvalues */

typedef struct {
    const tl_handle *handle;
    tl_cell cells[AHEAD];
    tl_string_id recent[RECENT]; /* by id % RECENT: whose string the STRINGS table holds */
} lane;

typedef struct {
    size_t row, len;
    int count;
    lane lanes[];
} cursor;

static void push_string(lua_State *L, cursor *c, int at, const tl_kind *kind, tl_cell id) {
    tl_string_id *recent = &c->lanes[at].recent[id % RECENT];
    lua_Integer slot = (lua_Integer)at * RECENT + id % RECENT + 1;
    if (*recent == id) {
        lua_rawgeti(L, lua_upvalueindex(STRINGS), slot);
        return;
    }
    tl_lua_push_cell(L, kind, id);
    lua_pushvalue(L, -1);
    lua_rawseti(L, lua_upvalueindex(STRINGS), slot);
    *recent = (tl_string_id)id;
}

static int step(lua_State *L) {
    cursor *c = lua_touserdata(L, lua_upvalueindex(CURSOR));
    size_t row = c->row;
    if (row >= c->len) return 0;
    if (c->count + 2 > LUA_MINSTACK) luaL_checkstack(L, c->count + 2, "too many columns");
    lua_pushinteger(L, (lua_Integer)row + 1);
    for (int at = 0; at < c->count; at++) {
        lane *l = &c->lanes[at];
        const tl_column *column = l->handle->object;
        if (!column) return 0; /* a finalizer kept the loop beyond its columns */
        if (row % AHEAD == 0) tl_column_read(column, row, TL_MIN(AHEAD, c->len - row), l->cells);
        tl_cell cell = l->cells[row % AHEAD];
        if (column->kind.type == TL_INT && cell != TL_NIL)
            lua_pushinteger(L, cell);
        else if (column->kind.type == TL_STRING && cell != TL_NIL)
            push_string(L, c, at, &column->kind, cell);
        else
            tl_lua_push_cell(L, &column->kind, cell);
    }
    c->row++;
    return c->count + 1;
}

int tl_lua_each(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    tl_names names = tl_lua_check_names(L, 2, "each needs columns, as in each(\"ts\", \"dur\")");
    cursor *c = tl_lua_scratch(L, 1, sizeof *c + names.len * sizeof(lane));
    lua_newtable(L);
    lua_createtable(L, (int)names.len, 0);
    for (size_t i = 0; i < names.len; i++) {
        tl_lua_push_named_column(L, table, names.at[i]);
        c->lanes[i].handle = lua_touserdata(L, -1);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    c->len = table->len;
    c->count = (int)names.len;
    lua_pushcclosure(L, step, COLUMNS);
    return 1;
}
