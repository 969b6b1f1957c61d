/* Globs over bytes that may hold NULs. fnmatch would also give meaning to brackets and backslashes,
 * which are common in the names of slices. */
#include "runtime/query/core/glob.h"

/* Past the UTF-8 character at `at`. */
static size_t next_character(tl_str text, size_t at) {
    for (at++; at < text.len && (text.at[at] & 0xC0) == 0x80;) at++;
    return at;
}

/* Only the latest `*` is ever retried, so the time is at worst the product of the lengths. */
bool tl_glob_match(tl_str pattern, tl_str text) {
    size_t p = 0, t = 0, after_star = 0, star_end = 0;
    while (t < text.len) {
        bool more = p < pattern.len;
        if (more && pattern.at[p] == '*') {
            after_star = ++p;
            star_end = t;
        } else if (more && pattern.at[p] == '?') {
            p++;
            t = next_character(text, t);
        } else if (more && pattern.at[p] == text.at[t]) {
            p++;
            t++;
        } else if (after_star) {
            p = after_star;
            t = star_end = next_character(text, star_end);
        } else {
            return false;
        }
    }
    while (p < pattern.len && pattern.at[p] == '*') p++;
    return p == pattern.len;
}
