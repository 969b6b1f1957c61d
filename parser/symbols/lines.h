/* Source lines and inlined calls, from a file's DWARF. */
#ifndef TL_SYMBOLS_LINES_H
#define TL_SYMBOLS_LINES_H

#include "parser/symbols/elf.h"

/* An address is in the source of one function, and of each that this was inlined into. */
typedef struct {
    const char *function; /* if it was inlined, perhaps mangled; else NULL */
    const char *folder;   /* that `file` is relative to, or NULL */
    const char *file;     /* NULL if not known */
    int line;             /* 0 if not known */
} tl_source_place;

/* Gets the places of `addresses[index]`, innermost first. The last is in the function that has the
 * symbol. They last only for the call. */
typedef void tl_places_fn(void *arg, size_t index, const tl_source_place *places, size_t count);

/* Calls `found` at most once for each of the addresses, which ascend. A file that is corrupt or is
 * no longer of that version gives fewer answers, and no failure. */
void tl_lines_look_up(tl_ctx *ctx, const char *path, uint32_t version, const uint64_t *addresses,
                      size_t count, tl_places_fn *found, void *arg);

#endif
