/* Undoing what a terminal does to a binary recording that is sent through it, as by `adb shell` or
 * `ssh -t`: the recorder's messages go before the data, and each LF becomes CRLF. */
#ifndef TL_TRACE_MEND_H
#define TL_TRACE_MEND_H

#include "parser/import/import.h"

/* Where `magic` is in a file's head, if nothing but lines of text precede it; else -1. */
ptrdiff_t tl_magic_offset(tl_str head, tl_str magic);

/* For the start of a scan. If the input has either fault, it is replaced by a mended copy, and the
 * damage is reported. `magics` ends with an absent string. */
bool tl_mend_input(tl_import *im, const tl_str *magics);

#endif
