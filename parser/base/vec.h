/* Growable arrays. A zeroed one is empty, and tl_unref(vec.at) frees it. The macros evaluate their
 * vector more than once, and growing moves its elements. */
#ifndef TL_BASE_VEC_H
#define TL_BASE_VEC_H

#include "parser/base/memory.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a declarator */
#define TL_VEC(type)                                                                               \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t len, cap;                                                                           \
    }

/* `TL_EACH (p, &vec)` points `p` at each element in turn. */
#define TL_EACH(p, vec)                                                                            \
    for (__typeof__(*(vec)->at) *p = (vec)->at; (size_t)(p - (vec)->at) < (vec)->len; p++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes room for `count` elements in all. */
#define TL_RESERVE(ctx, vec, count)                                                                \
    ((count) <= (vec)->cap || tl_vec_grow(ctx, &(vec)->at, &(vec)->cap, count, sizeof *(vec)->at))

/* Appends a value, which may be a compound literal. False on failure. */
#define TL_PUSH(ctx, vec, ...)                                                                     \
    (TL_RESERVE(ctx, vec, (vec)->len + 1)                                                          \
         ? ((vec)->at[(vec)->len] = (__VA_ARGS__), (vec)->len++, tl_vec_pushed())                  \
         : false)

/* Lengthens the vector to at least `count` elements; the new ones are zeros. */
#define TL_EXTEND(ctx, vec, count)                                                                 \
    ((count) <= (vec)->len ||                                                                      \
     tl_vec_extend(ctx, &(vec)->at, &(vec)->len, &(vec)->cap, count, sizeof *(vec)->at))

bool tl_vec_grow(tl_ctx *ctx, void *at, size_t *cap, size_t count, size_t size);
bool tl_vec_extend(tl_ctx *ctx, void *at, size_t *len, size_t *cap, size_t count, size_t size);

/* A call, so that TL_PUSH may stand as a statement without an "unused value" warning. */
static inline bool tl_vec_pushed(void) { return true; }

#endif
