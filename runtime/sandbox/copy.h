/* Copying values from one Lua state to another. */
#ifndef TL_SANDBOX_COPY_H
#define TL_SANDBOX_COPY_H

#include <lua.h>

/* Pushes onto `to` copies of the `count` values at the top of `from`. Tables are read raw, so no
 * code of `from` runs; traces, native tables and columns go by reference, and a row becomes a plain
 * table. A value that is cyclic, too deep, too large or no data raises in `to`, and may leave more
 * on the stack of `from`, which never raises. */
void tl_copy_values(lua_State *from, lua_State *to, int count);

#endif
