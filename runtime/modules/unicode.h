/* Making text from a trace safe to show. */
#ifndef TL_MODULES_UNICODE_H
#define TL_MODULES_UNICODE_H

#include <lauxlib.h>
#include <stdint.h>

#include "parser/base/utf8.h"

/* Whether a terminal would act on the character instead of showing it. */
bool tl_unicode_is_control(int32_t code);

/* Adds `text` with those characters and invalid bytes spelt out, as in "\x1b". With `keep_lines`,
 * newlines and tabs stay. */
void tl_unicode_add_clean(luaL_Buffer *out, tl_str text, bool keep_lines);

#endif
