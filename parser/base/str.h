/* Borrowed runs of bytes. Text from a trace may hold NULs and need not be UTF-8. */
#ifndef TL_BASE_STR_H
#define TL_BASE_STR_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* `at` is NULL for an absent string, which is not the same as an empty one. */
typedef struct {
    const char *at;
    size_t len;
} tl_str;

#define TL_STR(literal) ((tl_str){"" literal, sizeof(literal) - 1})

/* The arguments for printf's "%.*s". */
#define TL_STR_ARGS(str) (int)(str).len, (str).at ? (str).at : ""

static inline tl_str tl_str_of(const char *text) { return (tl_str){text, text ? strlen(text) : 0}; }

static inline bool tl_str_starts(tl_str str, tl_str prefix) {
    return str.len >= prefix.len && (!prefix.len || memcmp(str.at, prefix.at, prefix.len) == 0);
}

static inline bool tl_str_equal(tl_str a, tl_str b) {
    return a.len == b.len && tl_str_starts(a, b);
}

/* Takes the text before the first `separator` off the front of `*rest`. Without a separator that is
 * all of it, and `*rest` becomes absent. */
static inline tl_str tl_str_cut(tl_str *rest, char separator) {
    tl_str head = *rest;
    const char *found = head.len ? memchr(head.at, separator, head.len) : NULL;
    if (found) head.len = (size_t)(found - head.at);
    *rest = found ? (tl_str){found + 1, rest->len - head.len - 1} : (tl_str){0};
    return head;
}

#endif
