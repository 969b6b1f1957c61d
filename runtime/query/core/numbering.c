/* Numbering cells. */
#include "runtime/query/core/numbering.h"

#include "parser/base/platform.h"

static inline int32_t find(const tl_numbering *numbering, tl_cell cell) {
    if ((uint64_t)cell < numbering->direct.len) return numbering->direct.at[cell] - 1;
    return tl_map_get(&numbering->others, cell, -1);
}

/* Each key that is not in its first slot costs a mispredicted branch every time that it is sought,
 * so many cells start with a map that their keys leave mostly empty. */
static bool make_roomy(tl_ctx *ctx, tl_numbering *numbering) {
    enum { CELLS_PER_SLOT = 16, MOST_SLOTS = 1 << 16 };
    size_t slots = 16;
    while (slots < MOST_SLOTS && slots < numbering->expected / CELLS_PER_SLOT) slots *= 2;
    numbering->others = (tl_map){tl_zeros(ctx, slots, sizeof(tl_map_slot)), 0, slots - 1};
    return numbering->others.slots != NULL;
}

static bool insert(tl_ctx *ctx, tl_numbering *numbering, tl_cell cell) {
    if ((uint64_t)cell >= numbering->direct_limit)
        return (numbering->others.slots || make_roomy(ctx, numbering)) &&
               tl_map_put(ctx, &numbering->others, cell, numbering->count++);
    if (!TL_EXTEND(ctx, &numbering->direct, (size_t)cell + 1)) return false;
    numbering->direct.at[cell] = ++numbering->count;
    return true;
}

/* As they are where a key rises with time, such as a bucket. */
TL_ALSO_FOR_AVX2 static bool are_alike(const tl_cell *cells, size_t count) {
    if (count < 2 || cells[0] != cells[count - 1] || cells[0] != cells[count / 2]) return false;
    tl_cell differences = 0;
    for (size_t i = 0; i < count; i++) differences |= cells[i] ^ cells[0];
    return !differences;
}

TL_ALSO_FOR_AVX2 static void repeat_first(int32_t *numbers, size_t count) {
    const int32_t first = numbers[0];
    for (size_t i = 0; i < count; i++) numbers[i] = first;
}

bool tl_numbering_add(tl_ctx *ctx, tl_numbering *numbering, const tl_cell *cells, size_t count,
                      int32_t *numbers) {
    tl_numbering own = *numbering; /* which stays in registers */
    const size_t different = are_alike(cells, count) ? 1 : count;
    for (size_t i = 0; i < different; i++) {
        int32_t number = find(&own, cells[i]);
        if (TL_UNLIKELY(number < 0)) {
            number = numbering->count;
            if (!insert(ctx, numbering, cells[i])) return false;
            own = *numbering;
        }
        numbers[i] = number;
    }
    if (different < count) repeat_first(numbers, count);
    return true;
}

void tl_numbering_find(const tl_numbering *numbering, const tl_cell *cells, size_t count,
                       int32_t *numbers) {
    const tl_numbering own = *numbering;
    for (size_t i = 0; i < count; i++) numbers[i] = find(&own, cells[i]);
}

void tl_numbering_free(tl_numbering *numbering) {
    tl_unref(numbering->direct.at);
    tl_map_free(&numbering->others);
}
