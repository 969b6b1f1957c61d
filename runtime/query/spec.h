/* Reading the little specs that `select` and `agg` take. */
#ifndef TL_QUERY_SPEC_H
#define TL_QUERY_SPEC_H

#include <string.h>

/* Ends `text` before its trailing blanks, and returns it without its leading ones. */
static inline char *tl_spec_trim(char *text) {
    size_t len = strlen(text);
    while (len && (text[len - 1] == ' ' || text[len - 1] == '\t')) text[--len] = '\0';
    return text + strspn(text, " \t");
}

/* Ends `text` at its first `separator`, and returns what followed, trimmed; NULL without one. */
static inline char *tl_spec_split(char *text, char separator) {
    char *found = strchr(text, separator);
    if (!found) return NULL;
    *found = '\0';
    return tl_spec_trim(found + 1);
}

#endif
