/* Undoing what a terminal does to a binary recording that is sent through it, as by `adb shell` or
 * `ssh -t`: the recorder's messages go before the data, and each LF becomes CRLF. */
#ifndef TL_IMPORT_REPAIR_H
#define TL_IMPORT_REPAIR_H

#include "parser/import/import.h"

/* A string that may hold NULs, in a static initialiser. */
#define TL_MAGIC(bytes)                                                                            \
    { bytes, sizeof(bytes) - 1 }

/* How many bytes at the start of a file's head could be a banner. */
size_t tl_banner_len(tl_str head);

/* Where one of `magics` is in a file's head, if nothing but lines of text precede it; else -1. The
 * list ends with an absent string. */
ptrdiff_t tl_magic_offset(tl_str head, const tl_str *magics);

enum { TL_SURELY_CRLF = 3 }; /* so many LFs do not all follow a CR by chance */

/* Whether binary data follows any banner, with `least` LFs or more, and a CR before each. */
bool tl_has_crlf(tl_str head, int least);

/* For the start of a scan. If the input has either fault, it is replaced by a repaired one, and the
 * damage is reported. `start_of` tells where the data is in a head, as tl_magic_offset does. */
bool tl_repair_input(tl_import *im, ptrdiff_t (*start_of)(tl_str head));

/* The steps of that, for data that only decoding can tell from sound data. The first gives a new
 * copy, or NULL if the input does not look as if it needs one. */
tl_input *tl_without_crlf(tl_ctx *ctx, const tl_input *input, int least);
void tl_report_crlf(tl_import *im);
bool tl_skip_banner(tl_import *im, tl_input *input, ptrdiff_t (*start_of)(tl_str head));

#endif
