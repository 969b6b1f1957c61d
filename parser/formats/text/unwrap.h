/* Getting at the plain text inside what people save: UTF-16, and atrace's zlib stream. */
#ifndef TL_FORMATS_TEXT_UNWRAP_H
#define TL_FORMATS_TEXT_UNWRAP_H

#include "parser/import/import.h"

bool tl_text_is_utf16(tl_str head);

/* The low byte of each character of a UTF-16 `head`, up to `size` of them, written to `out`. That
 * is enough to recognise a format by its ASCII. */
tl_str tl_text_low_bytes(tl_str head, char *out, size_t size);

/* Where the stream of `atrace -z` begins in `head`, or 0. */
size_t tl_text_zlib_start(tl_str head);

/* Replaces the recording's input by its plain text. What cannot be unwrapped becomes damage. */
bool tl_text_unwrap(tl_import *im, bool *was_utf16);

#endif
