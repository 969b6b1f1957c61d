/* The names of C++ and Rust functions as their authors wrote them. */
#ifndef TL_SYMBOLS_DEMANGLE_H
#define TL_SYMBOLS_DEMANGLE_H

#include "parser/base/str.h"

typedef struct {
    size_t len;
    char text[4096];
} tl_demangled;

/* The name without its parameters, as perf shows it, in `out`. A name that is not mangled, or would
 * not fit, is returned as it is. */
tl_str tl_demangle(const char *name, tl_demangled *out);

#endif
