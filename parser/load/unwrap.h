/* Opening a trace that may be compressed as a whole. */
#ifndef TL_LOAD_UNWRAP_H
#define TL_LOAD_UNWRAP_H

#include "parser/import/import.h"
#include "parser/input/archive.h"

/* A compressed trace, compressed again by a bug tracker. Each layer multiplies the growth. */
enum { TL_MOST_LAYERS = 2 };

/* The input, or what is inside its gzip, zstd, xz or bzip2. `layers` counts those that were taken
 * off. What a cut or corrupt stream yields is kept, and the rest reported as damage. */
tl_input *tl_unwrap(tl_import *im, tl_input *input, int *layers);

/* The same for a file. */
tl_input *tl_open_unwrapped(tl_import *im, const char *path, int *layers);

#endif
