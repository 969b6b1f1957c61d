/* Matching globs. */
#ifndef TL_QUERY_GLOB_H
#define TL_QUERY_GLOB_H

#include "parser/base/str.h"

/* `*` is any run of characters and `?` one; the pattern covers the whole text. */
bool tl_glob_match(tl_str pattern, tl_str text);

#endif
