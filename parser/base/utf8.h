/* Decoding and measuring UTF-8, whatever the locale. */
#ifndef TL_BASE_UTF8_H
#define TL_BASE_UTF8_H

#include "parser/base/str.h"

#include <stdint.h>

enum { TL_NOT_UTF8 = -1 };

bool tl_is_ascii(tl_str text);

/* Takes one character off the front of `*text`, which is not empty, and returns its code point. A
 * byte that starts no valid character is taken alone, and gives TL_NOT_UTF8. */
int32_t tl_utf8_next(tl_str *text);

/* The cells that a result of tl_utf8_next takes in a terminal. */
int tl_utf8_width(int32_t code);

/* Copies the valid characters to `out`, which has room for all of `text`. Returns their length. */
size_t tl_utf8_keep_valid(tl_str text, char *out);

/* The text without a byte order mark at its start. */
static inline tl_str tl_utf8_without_bom(tl_str text) {
    const tl_str mark = TL_STR("\xEF\xBB\xBF");
    if (!tl_str_starts(text, mark)) return text;
    return (tl_str){text.at + mark.len, text.len - mark.len};
}

#endif
