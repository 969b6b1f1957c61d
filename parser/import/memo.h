/* Numbers that a handler remembers from one event to another, for the length of a pass. They spare
 * a subject a state of its own. A pass that skips the handler has none of them. */
#ifndef TL_IMPORT_MEMO_H
#define TL_IMPORT_MEMO_H

#include "parser/import/import.h"

/* The address of a static one of these says what is remembered. */
typedef char tl_memo_kind;

typedef struct {
    const tl_memo_kind *kind;
    int64_t first, second, third; /* of what: any ids, addresses or strings' ids */
} tl_memo_key;

/* TL_NIL if nothing was stored. */
int64_t tl_memo_get(tl_import *im, tl_memo_key key);

/* Stores a number, and returns the one that it replaces. */
int64_t tl_memo_swap(tl_import *im, tl_memo_key key, int64_t value);

/* Adds to a sum that starts at 0 and wraps around, and returns it. */
int64_t tl_memo_add(tl_import *im, tl_memo_key key, int64_t amount);

#endif
