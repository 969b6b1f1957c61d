/* What the files that bind tables share. */
#ifndef TL_BIND_TABLE_H
#define TL_BIND_TABLE_H

#include "runtime/bind/arguments.h"

extern const luaL_Reg tl_shape_methods[], tl_time_methods[], tl_slice_methods[], tl_graph_methods[];

/* The table on which a method was called. */
static inline tl_table *tl_lua_self(lua_State *L) { return tl_lua_check(L, 1, &tl_table_class); }

/* Pushes a column of the table, and returns it. */
tl_column *tl_lua_push_named_column(lua_State *L, const tl_table *table, const char *name);

/* Pushes a row of the table at `index`. */
void tl_lua_push_row_of(lua_State *L, int index, size_t row);

/* Pushes the column of what the function at `function` returns for each row of the table that is
 * argument 1. Without a name, it is whether that is true. */
tl_column *tl_lua_map_rows(lua_State *L, int function, const char *name);

/* Pushes a builder, and later replaces it, on top of the stack, by its column. */
tl_builder *tl_lua_push_builder(lua_State *L, size_t expected);
tl_column *tl_lua_finish_builder(lua_State *L);

int tl_lua_each(lua_State *L);
int tl_lua_top(lua_State *L);
int tl_lua_where(lua_State *L);
int tl_lua_make_table(lua_State *L);
int tl_lua_make_fixture(lua_State *L);

#endif
