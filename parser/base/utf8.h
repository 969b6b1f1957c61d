/* Telling UTF-8 from other bytes. */
#ifndef TL_BASE_UTF8_H
#define TL_BASE_UTF8_H

#include "parser/base/str.h"

bool tl_is_ascii(tl_str text);

/* The length of the character that `text` starts with, or 0 if that is not valid UTF-8. */
size_t tl_utf8_length(tl_str text);

/* Copies the valid characters to `out`, which has room for all of `text`. Returns their length. */
size_t tl_utf8_keep_valid(tl_str text, char *out);

#endif
