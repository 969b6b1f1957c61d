/* What a script hands to an operator that takes expressions: a text, and the values bound to it. */
#ifndef TL_QUERY_SPEC_H
#define TL_QUERY_SPEC_H

#include "runtime/query/core/value.h"

/* The value of a `$N`. Everything is borrowed. */
typedef struct {
    enum { TL_UNBOUND, TL_BOUND_VALUE, TL_BOUND_LIST, TL_BOUND_COLUMN } form;
    tl_value value;
    const tl_value *list;
    size_t len; /* of the list */
    const tl_column *column;
} tl_bound;

/* The functions that expressions borrow from Lua. */
typedef enum {
    TL_LUA_MATCH,
    TL_LUA_GSUB,
    TL_LUA_SUB,
    TL_LUA_LOWER,
    TL_LUA_UPPER,
    TL_LUA_TONUMBER,
    TL_LUA_TOSTRING,
} tl_lua_function;

/* What the binding lends to the expressions of one call of an operator. */
typedef struct tl_host {
    /* Gives the function's first result, whose text lasts until the next call. */
    bool (*call)(tl_ctx *ctx, struct tl_host *host, tl_lua_function function,
                 const tl_value *arguments, size_t count, tl_value *result);

    void (*warn)(tl_ctx *ctx, struct tl_host *host, const char *warning);

    /* Whether `tonumber` gives integers; see tl_expr_should_retry. It starts as 0. */
    enum { TL_ONLY_INTEGERS, TL_MET_FRACTION, TL_ANY_NUMBERS } numerals;
} tl_host;

typedef struct {
    const char *text;
    const tl_bound *bound; /* $1 is the first */
    size_t bound_count;
    tl_host *host; /* may be NULL for a text with no numeral, glob or string function */
} tl_spec;

typedef struct {
    const tl_spec *at;
    size_t len;
} tl_specs;

/* A list of one text that needs no host. */
#define TL_ONE_SPEC(text) ((tl_specs){&(tl_spec){text}, 1})

/* Splits "name = text" at its first `=`. Returns the name, in a new block, and leaves the rest in
 * `body`. `example` shows the form, for the error. */
char *tl_spec_split(tl_ctx *ctx, const tl_spec *spec, const char *example, tl_spec *body);

/* A copy, in a new block, without the blanks at either end. */
char *tl_spec_trim(tl_ctx *ctx, tl_str text);

#endif
