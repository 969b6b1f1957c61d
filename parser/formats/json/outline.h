/* Finding the end of a JSON value without parsing it, several times as fast as a parser could. The
 * checks are just enough to notice soon that a quote or bracket is missing. */
#ifndef TL_FORMATS_JSON_OUTLINE_H
#define TL_FORMATS_JSON_OUTLINE_H

#include "parser/base/str.h"

#include <stdint.h>

enum { TL_MAX_JSON_DEPTH = 64 };

typedef enum {
    TL_JSON_WHOLE,
    TL_JSON_UNFINISHED,
    TL_JSON_BROKEN,
    TL_JSON_TOO_DEEP
} tl_json_verdict;

typedef struct {
    tl_json_verdict verdict;
    size_t len;       /* of the value, or up to the fault */
    tl_str ts, phase; /* of a whole object: those members, without any quotes; or absent */
} tl_json_outline;

static inline bool tl_json_is_blank(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/* Of the value that `text` starts with. TL_SLACK readable bytes follow the text. */
tl_json_outline tl_json_outline_of(tl_str text);

/* A numeral of microseconds as nanoseconds, rounded to the nearest, without a float in between.
 * False unless it is at most a week below zero, and not above TL_MAX_TS. */
bool tl_json_time(tl_str numeral, int64_t *ns);

#endif
