/* Finding columns by name, and the errors that offer the nearest right name. */
#ifndef TL_QUERY_NAMES_H
#define TL_QUERY_NAMES_H

#include "parser/trace/trace.h"

/* Borrowed names. */
typedef struct {
    const char *const *at;
    size_t len;
} tl_names;

/* The names before a NULL. */
tl_names tl_names_of(const char *const *list);

/* The position of `name`, or -1. */
int tl_names_find(tl_names names, const char *name);

/* The candidate that `name` is most likely a misspelling of, or NULL if none is close. */
const char *tl_names_nearest(tl_names candidates, const char *name);

/* Fails with "no WHAT 'NAME'", and the nearest candidate or else a list of them. */
bool tl_fail_unknown(tl_ctx *ctx, const char *what, const char *name, tl_names candidates);

/* "integer", "string" and so on, and "integers" for what a column of the type holds. */
const char *tl_type_name(tl_type type);
const char *tl_type_plural(tl_type type);

static inline bool tl_type_is_real(tl_type type) { return type == TL_FLOAT || type == TL_NUMBER; }
static inline bool tl_type_is_number(tl_type type) {
    return type == TL_INT || tl_type_is_real(type);
}

/* A stored or looked-up column, as a new reference. */
tl_column *tl_query_column(tl_ctx *ctx, const tl_table *table, const char *name);

/* The same, for a column that must hold numbers. */
tl_column *tl_query_numbers(tl_ctx *ctx, const tl_table *table, const char *name);

/* Like tl_table_put, but a name that the table stores already is an error. */
bool tl_query_add(tl_ctx *ctx, tl_table *table, const char *name, tl_column *column);

#endif
