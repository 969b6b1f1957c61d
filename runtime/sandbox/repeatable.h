/* The parts of Lua's library that differ between runs, replaced by ones that do not. */
#ifndef TL_SANDBOX_REPEATABLE_H
#define TL_SANDBOX_REPEATABLE_H

#include <lua.h>

/* Each is for a state of tl_limits_open whose base, string, table and math libraries are open. */
void tl_repeatable_order(lua_State *L);  /* pairs and next */
void tl_repeatable_values(lua_State *L); /* tostring, string.format, table.sort, math.random */

/* Pushes a table that does not keep its keys alive. */
void tl_push_weak_table(lua_State *L);

#endif
