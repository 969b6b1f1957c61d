/* libiberty's demanglers, in the form that allocates nothing. */
#include "parser/symbols/demangle.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <libiberty/demangle.h>
#include <setjmp.h>

enum { LONGEST_MANGLED = 2048 };

typedef struct {
    tl_demangled *out;
    jmp_buf full; /* a short name can stand for an astronomically long one */
} sink;

static void append(const char *piece, size_t len, void *arg) {
    sink *to = arg;
    if (len > sizeof to->out->text - to->out->len) longjmp(to->full, 1);
    memcpy(to->out->text + to->out->len, piece, len);
    to->out->len += len;
}

/* Rust's older names are valid C++ names too, so it goes first. */
static bool demangle(const char *name, const char *suffix, tl_demangled *out) {
    sink to = {out};
    if (setjmp(to.full)) return false;
    out->len = 0;
    if (!rust_demangle_callback(name, DMGL_NO_OPTS, append, &to)) {
        out->len = 0;
        if (!cplus_demangle_v3_callback(name, DMGL_NO_OPTS, append, &to)) return false;
    }
    append(suffix, strlen(suffix), &to);
    return true;
}

tl_str tl_demangle(const char *name, tl_demangled *out) {
    size_t len = strcspn(name, "@"); /* a version, or `@plt`, may follow */
    char mangled[LONGEST_MANGLED + 1];
    if (len > LONGEST_MANGLED) return tl_str_of(name);
    memcpy(mangled, name, len);
    mangled[len] = '\0';
    return demangle(mangled, name + len, out) ? (tl_str){out->text, out->len} : tl_str_of(name);
}
