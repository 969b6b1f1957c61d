/* Opening a trace that may be compressed as a whole. */
#ifndef TL_LOAD_UNWRAP_H
#define TL_LOAD_UNWRAP_H

#include "parser/import/import.h"

/* The file, or what is inside its gzip or zstd. What a cut or corrupt stream yields is kept, and
 * the rest reported as damage. */
tl_input *tl_open_unwrapped(tl_import *im, const char *path);

#endif
