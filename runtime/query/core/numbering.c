/* Numbering cells. */
#include "runtime/query/core/numbering.h"

static inline int32_t find(const tl_numbering *numbering, tl_cell cell) {
    if ((uint64_t)cell < numbering->direct.len) return numbering->direct.at[cell] - 1;
    return tl_map_get(&numbering->others, cell, -1);
}

static bool insert(tl_ctx *ctx, tl_numbering *numbering, tl_cell cell) {
    if ((uint64_t)cell >= numbering->direct_limit)
        return tl_map_put(ctx, &numbering->others, cell, numbering->count++);
    if (!TL_EXTEND(ctx, &numbering->direct, (size_t)cell + 1)) return false;
    numbering->direct.at[cell] = ++numbering->count;
    return true;
}

bool tl_numbering_add(tl_ctx *ctx, tl_numbering *numbering, const tl_cell *cells, size_t count,
                      int32_t *numbers) {
    for (size_t i = 0; i < count; i++) {
        int32_t number = find(numbering, cells[i]);
        if (TL_UNLIKELY(number < 0)) {
            number = numbering->count;
            if (!insert(ctx, numbering, cells[i])) return false;
        }
        numbers[i] = number;
    }
    return true;
}

void tl_numbering_find(const tl_numbering *numbering, const tl_cell *cells, size_t count,
                       int32_t *numbers) {
    for (size_t i = 0; i < count; i++) numbers[i] = find(numbering, cells[i]);
}

void tl_numbering_free(tl_numbering *numbering) {
    tl_unref(numbering->direct.at);
    tl_map_free(&numbering->others);
}
