/* Reading the arguments of the operators that take expressions.
 *
 * A spec borrows from the arguments, and from userdata that these functions leave on the stack. It
 * is good for one operator, run from the same C function. */
#ifndef TL_BIND_EXPR_H
#define TL_BIND_EXPR_H

#include "runtime/bind/arguments.h"

/* What tracelua.expr returns. */
extern const tl_lua_class tl_expr_class;

/* Adds `expr` and `expr_names` to the module on top of the stack. */
void tl_lua_open_expr(lua_State *L);

/* Keeps Lua's string functions for hosts, before any script can replace them. */
void tl_lua_keep_string_functions(lua_State *L);

/* Pushes a host for one operator. */
tl_host *tl_lua_push_host(lua_State *L);

/* A string or a tracelua.expr. */
tl_spec tl_lua_check_spec(lua_State *L, int index);

/* The string at `index`, with the arguments after it as its values. */
tl_spec tl_lua_check_bound_spec(lua_State *L, int index);

/* The arguments from `first` on, or a single list. `hint` is the error for none. */
tl_specs tl_lua_check_specs(lua_State *L, int first, const char *hint);

#endif
