/* Thinning a table to what a picture of it can show, in one pass and in bounded memory. */
#ifndef TL_QUERY_THIN_H
#define TL_QUERY_THIN_H

#include "runtime/query/ops/query.h"

typedef struct {
    int64_t from, to;
} tl_stretch;

typedef struct {
    tl_names by;             /* the keys of a lane; rows of two lanes are never merged */
    const char *value;       /* the column of a table of readings; NULL for intervals */
    const tl_stretch *exact; /* in time order and apart; a row that meets one is never merged */
    size_t exact_count;
    size_t most; /* the rows to keep elsewhere, beyond two for each lane */
} tl_thinning;

/* Merges each lane's consecutive rows that are shorter than `*width` and begin in the same cell of
 * that width. It is 0 if nothing had to be merged, and else a power of two that meets `most`.
 *
 * A result has the columns of the longest of its rows, or of the last reading, with `ts` and `dur`
 * for all of them, their `count`, and `busy`, the sum of their lengths. Readings get `low` and
 * `high` too. Rows without a ts or a value are left out. Lanes thin well only in time order. */
tl_table *tl_query_thin(tl_ctx *ctx, tl_table *table, const tl_thinning *how, int64_t *width);

#endif
