/* libiberty's demanglers, in the form that allocates nothing. */
#include "parser/symbols/demangle.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <libiberty/demangle.h>

enum { LONGEST_MANGLED = 2048 };

static void append(const char *piece, size_t len, void *arg) {
    tl_demangled *out = arg;
    if (out->len + len <= sizeof out->text) memcpy(out->text + out->len, piece, len);
    out->len += len;
}

/* Rust's older names are valid C++ names too, so it goes first. */
static bool demangle(const char *name, tl_demangled *out) {
    out->len = 0;
    if (rust_demangle_callback(name, DMGL_NO_OPTS, append, out)) return true;
    out->len = 0;
    return cplus_demangle_v3_callback(name, DMGL_NO_OPTS, append, out);
}

tl_str tl_demangle(const char *name, tl_demangled *out) {
    size_t len = strcspn(name, "@"); /* a version, or `@plt`, may follow */
    char mangled[LONGEST_MANGLED + 1];
    if (len > LONGEST_MANGLED) return tl_str_of(name);
    *(char *)mempcpy(mangled, name, len) = '\0';
    if (!demangle(mangled, out)) return tl_str_of(name);
    append(name + len, strlen(name + len), out);
    return out->len <= sizeof out->text ? (tl_str){out->text, out->len} : tl_str_of(name);
}
