/* Numbers distinct cells from 0, in the order of first sight. A zeroed numbering is empty.
 *
 * Most keys are small (CPUs, utids, string ids), and index an array; the rest go to a hash map. */
#ifndef TL_QUERY_NUMBERING_H
#define TL_QUERY_NUMBERING_H

#include "parser/base/map.h"
#include "parser/model/column.h"

typedef struct {
    size_t direct_limit;    /* keys below this are small */
    size_t expected;        /* how many cells will be numbered, if that is known */
    TL_VEC(int32_t) direct; /* a small key's number plus 1, or 0 */
    tl_map others;
    int32_t count;
} tl_numbering;

/* Gives each cell its number, which is new if the cell is. */
bool tl_numbering_add(tl_ctx *ctx, tl_numbering *numbering, const tl_cell *cells, size_t count,
                      int32_t *numbers);

/* Gives -1 for a cell that has no number. */
void tl_numbering_find(const tl_numbering *numbering, const tl_cell *cells, size_t count,
                       int32_t *numbers);

void tl_numbering_free(tl_numbering *numbering);

#endif
