/* The Lua module "tracelua.core", and what a host needs to move its values in and out of states.
 *
 * Traces, tables and columns are userdata that hold one reference each. A function that takes a
 * lua_State may raise a Lua error, except the `to` functions. Pushing works in any state, whether
 * or not the module has been opened in it. */
#ifndef TL_BIND_BIND_H
#define TL_BIND_BIND_H

#include "parser/trace/trace.h"

#include <lua.h>

__attribute__((visibility("default"))) int luaopen_tracelua_core(lua_State *L);

/* Sets who pays for the state's native memory, the flag that stops its operators, and the trace
 * that its made tables belong to. Any may be NULL. The state takes references to the budget and the
 * trace. A budget without a `collect` gets one that runs this state's collector, until the state is
 * closed; a Lua allocator must not call it. */
void tl_lua_configure(lua_State *L, tl_budget *budget, atomic_int *cancel, tl_trace *script_trace);

/* A fresh context with the state's budget and flag. */
tl_ctx tl_lua_ctx(lua_State *L);

/* Raises the context's failure as "FILE:LINE: message", at the nearest Lua caller. */
int tl_lua_raise(lua_State *L, const tl_ctx *ctx);

/* The first status other than TL_MISUSE that was raised in the state since it was configured, even
 * if a script caught the error; else TL_OK. Does not raise. */
tl_status tl_lua_status(lua_State *L);

/* Each takes its own reference. */
void tl_lua_push_trace(lua_State *L, tl_trace *trace);
void tl_lua_push_table(lua_State *L, tl_table *table);
void tl_lua_push_column(lua_State *L, tl_column *column);
void tl_lua_push_null(lua_State *L);

/* Borrowed from the value at `index`; NULL if that is something else. */
tl_trace *tl_lua_to_trace(lua_State *L, int index);
tl_table *tl_lua_to_table(lua_State *L, int index);
tl_column *tl_lua_to_column(lua_State *L, int index);
tl_table *tl_lua_to_row(lua_State *L, int index, size_t *row);
bool tl_lua_is_null(lua_State *L, int index);
bool tl_lua_is_groups(lua_State *L, int index);

/* Pushes a cell as scripts see it: nil, a boolean, an integer, a float or a string. */
void tl_lua_push_cell(lua_State *L, const tl_kind *kind, tl_cell cell);

#endif
