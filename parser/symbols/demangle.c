/* libiberty's demanglers, in the form that allocates nothing. */
#include "parser/symbols/demangle.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <libiberty/demangle.h>

static void append(const char *piece, size_t len, void *arg) {
    tl_demangled *out = arg;
    if (out->len + len <= sizeof out->text) memcpy(out->text + out->len, piece, len);
    out->len += len;
}

tl_str tl_demangle(const char *name, tl_demangled *out) {
    /* Rust's older names are valid C++ names too, so it goes first. */
    out->len = 0;
    bool done = rust_demangle_callback(name, DMGL_NO_OPTS, append, out);
    if (!done) {
        out->len = 0;
        done = cplus_demangle_v3_callback(name, DMGL_NO_OPTS, append, out);
    }
    return done && out->len <= sizeof out->text ? (tl_str){out->text, out->len} : tl_str_of(name);
}
