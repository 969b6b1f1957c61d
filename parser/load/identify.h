/* Telling whether a file is a trace, for those who are about to replace it. */
#ifndef TL_LOAD_IDENTIFY_H
#define TL_LOAD_IDENTIFY_H

#include "parser/base/ctx.h"

typedef enum {
    TL_FILE_OTHER,
    TL_FILE_TEXT,    /* a reader would try it, as it would any web page; only a load can tell */
    TL_FILE_TRACE,   /* even if it is too damaged to load */
    TL_FILE_ARCHIVE, /* packed or compressed in a way that hides what it holds */
} tl_file_kind;

/* Asks the readers, about what is inside any compression. Fails if the file cannot be examined. */
bool tl_identify(tl_ctx *ctx, const char *path, tl_file_kind *kind);

#endif
