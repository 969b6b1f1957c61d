/* Coroutines that a limit or Ctrl-C can stop. */
#ifndef TL_SANDBOX_COROUTINES_H
#define TL_SANDBOX_COROUTINES_H

#include <lua.h>

/* Replaces the functions of the open coroutine library that run another thread. */
void tl_watch_coroutines(lua_State *L);

#endif
