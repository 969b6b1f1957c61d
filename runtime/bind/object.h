/* Our userdata, and the frame of a call that makes one.
 *
 * A Lua error unwinds with longjmp, so a binding never holds a reference in a C variable while it
 * calls Lua: it checks its arguments, makes an empty userdata, and only then acquires into it. */
#ifndef TL_BIND_OBJECT_H
#define TL_BIND_OBJECT_H

#include "runtime/bind/bind.h"
#include "runtime/query/ops/query.h"

#include <lauxlib.h>

typedef struct {
    const char *name;
    const luaL_Reg *meta;       /* each has the table of methods as its upvalue */
    const luaL_Reg *methods[6]; /* lists, up to a NULL */
    bool borrows;               /* holds no reference, so it needs no finalizer */
} tl_lua_class;

extern const tl_lua_class tl_trace_class, tl_table_class, tl_column_class, tl_row_class,
    tl_groups_class, tl_null_class;

/* For scratch memory that must outlive a call into Lua. */
extern const tl_lua_class tl_block_class;

/* The bytes of every userdata of ours. Each has one user value. */
typedef struct {
    const tl_lua_class *class;
    void *object; /* a block; NULL before it is made and once it is finalized */
    size_t row;
} tl_handle;

/* Pushes an empty one. */
tl_handle *tl_lua_new(lua_State *L, const tl_lua_class *class);

/* NULL if the value is not of that class. */
tl_handle *tl_lua_handle(lua_State *L, int index, const tl_lua_class *class);
void *tl_lua_to(lua_State *L, int index, const tl_lua_class *class);
void *tl_lua_check(lua_State *L, int index, const tl_lua_class *class);

/* In a metamethod: pushes the method that argument 2 names, if there is one. */
bool tl_lua_push_method(lua_State *L);

/* An __index for a class that has only methods. */
int tl_lua_index_method(lua_State *L);

/* An __newindex. */
int tl_lua_refuse_change(lua_State *L);

/* Appends the names of a class's methods to the list on top of the stack. */
void tl_lua_list_methods(lua_State *L, const tl_lua_class *class);

typedef struct {
    tl_ctx ctx;
    tl_handle *result;
} tl_call;

/* `tl_call call = tl_lua_begin(L, class); return tl_lua_end(L, &call, make(&call.ctx, ...));`
 * leaves the result on the stack, or raises. */
tl_call tl_lua_begin(lua_State *L, const tl_lua_class *class);
int tl_lua_end(lua_State *L, tl_call *call, void *object);

/* Like luaL_error, but it finds the script's line through pcall too. */
int tl_lua_fail(lua_State *L, const char *format, ...) TL_PRINTF(2);

/* Hands a warning to the function that core.on_warning was given, if it was given one. That runs
 * Lua, and may raise. */
void tl_lua_warn(lua_State *L, const char *format, ...) TL_PRINTF(2);
int tl_lua_on_warning(lua_State *L);

/* core.try: a protected call in which the failures of the native core are typed values. */
int tl_lua_try(lua_State *L);

/* Lets a new state grow by two megabytes before it first collects, which a short run never needs.
 */
void tl_lua_defer_collection(lua_State *L);

/* Runs the collector once native memory has grown enough to be worth it. `uncounted` is for bytes
 * that no budget has seen. */
void tl_lua_note_growth(lua_State *L, size_t uncounted);

/* Borrowed; may be NULL. */
tl_trace *tl_lua_script_trace(lua_State *L);

#endif
