/* What the files that bind traces share. */
#ifndef TL_BIND_TRACE_H
#define TL_BIND_TRACE_H

#include "runtime/bind/arguments.h"

/* Appends the names of a trace's fields, tables aside, to the list on top of the stack. */
void tl_lua_list_trace_fields(lua_State *L);

int tl_lua_load(lua_State *L);

#endif
