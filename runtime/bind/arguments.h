/* Reading and checking what scripts pass. Tables are read raw, so no script code runs meanwhile.
 *
 * Names are borrowed from the arguments. The arrays that list them are userdata, which these
 * functions leave on the stack. */
#ifndef TL_BIND_ARGUMENTS_H
#define TL_BIND_ARGUMENTS_H

#include "runtime/bind/object.h"

/* "a string", "nil", "a tracelua.column" and so on. May push it. */
const char *tl_lua_describe(lua_State *L, int index);

/* Raises tl_fail_unknown's error. */
int tl_lua_fail_unknown(lua_State *L, const char *what, const char *name, tl_names candidates);

/* Appends to the list on top of the stack. */
void tl_lua_append(lua_State *L, const char *text);

/* An array that lives as long as it stays on the stack. */
void *tl_lua_scratch(lua_State *L, size_t count, size_t size);

/* `what` names the argument in an error. A number is no name, and a string no integer. */
const char *tl_lua_check_name(lua_State *L, int index, const char *what);
int64_t tl_lua_check_integer(lua_State *L, int index, const char *what);

/* Nanoseconds, or a string such as "16ms". */
int64_t tl_lua_check_duration(lua_State *L, int index, const char *what);

/* The position of the value among `choices`, which end with NULL; nil gives 0. */
int tl_lua_check_choice(lua_State *L, int index, const char *what, const char *const *choices);

/* A short string; NULL for nil. */
const char *tl_lua_check_unit(lua_State *L, int index);

/* Nil and tracelua.null give TL_NONE. `column` is for the error if no cell can hold the value. */
tl_value tl_lua_check_value(lua_State *L, int index, const char *column);
void tl_lua_push_value(lua_State *L, tl_value value);

/* The length of a Lua table that must have no other keys than 1 to n. */
size_t tl_lua_check_sequence(lua_State *L, int index, const char *what);

/* A list of names. */
tl_names tl_lua_check_list(lua_State *L, int index);

/* The arguments from `first` on, or a single list. `hint`, unless NULL, is the error for none. */
tl_names tl_lua_check_names(lua_State *L, int first, const char *hint);

/* A table's string keys, sorted. */
tl_names tl_lua_keys(lua_State *L, int index);

/* Checks that the argument is absent, or a table with only the `known` keys, which end with NULL.
 * It must be the last. Their values, or nils, are left just above it, in that order. */
void tl_lua_options(lua_State *L, int index, const char *const *known);
#define TL_OPTIONS(L, index, ...) tl_lua_options(L, index, (const char *const[]){__VA_ARGS__, NULL})

/* Nil, a name, a list of them, or {mine = "theirs"}. */
tl_by tl_lua_check_by(lua_State *L, int index);

/* The same for an operator with one table, where there is no "theirs". */
tl_names tl_lua_check_keys(lua_State *L, int index);

#endif
