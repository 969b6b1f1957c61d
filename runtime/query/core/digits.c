/* Turning cells into digits. */
#include "runtime/query/core/digits.h"

#include "parser/base/platform.h"
#include "runtime/query/core/bounds.h"

tl_digit tl_digit_for(tl_ctx *ctx, const tl_column *column, uint32_t combinations[TL_HALVES]) {
    if (tl_type_is_real(column->kind.type)) return (tl_digit){0};
    tl_bounds bounds = tl_column_bounds(ctx, column);
    if (bounds.least > bounds.greatest) bounds = (tl_bounds){0, 0};
    uint64_t spread = (uint64_t)bounds.greatest - (uint64_t)bounds.least;
    for (int half = 0; half < TL_HALVES && spread < TL_NO_DIGIT; half++) {
        if ((spread + 2) * combinations[half] > TL_NO_DIGIT) continue;
        tl_digit digit = {bounds.least, (uint32_t)spread + 2, combinations[half], half};
        combinations[half] *= digit.radix;
        return digit;
    }
    return (tl_digit){0};
}

static inline uint32_t digit_of(tl_digit digit, tl_cell cell) {
    uint64_t value = (uint64_t)cell - ((uint64_t)digit.least - 1);
    return (uint32_t)(value & -(uint64_t)(cell != TL_NIL));
}

/* Runs for each row `i`, and notes the least digit. */
#define ADD_EACH(value)                                                                            \
    for (size_t i = 0; i < count; i++) {                                                           \
        uint32_t own = (value);                                                                    \
        least = TL_MIN(least, own);                                                                \
        halves[i] += own * digit.place;                                                            \
    }

TL_ALSO_FOR_AVX2 static bool add_cells(tl_digit digit, const tl_cell *cells, size_t count,
                                       uint32_t *restrict halves) {
    uint32_t least = UINT32_MAX;
    ADD_EACH(digit_of(digit, cells[i]))
    return least == 0;
}

/* Straight from a chunk of at most two bytes to a cell. */
TL_ALSO_FOR_AVX2 static bool add_narrow(tl_digit digit, const tl_chunk *chunk, size_t count,
                                        uint32_t *restrict halves) {
    const uint32_t first = digit_of(digit, chunk->least);
    const uint8_t *bytes = chunk->data;
    const uint16_t *pairs = chunk->data;
    uint32_t least = UINT32_MAX;
    if (chunk->width == 0) {
        ADD_EACH(first)
    } else if (chunk->width == 1) {
        ADD_EACH((first + bytes[i]) & -(uint32_t)(bytes[i] != UINT8_MAX))
    } else {
        ADD_EACH((first + pairs[i]) & -(uint32_t)(pairs[i] != UINT16_MAX))
    }
    return least == 0;
}

bool tl_digit_add(tl_digit digit, const tl_column *column, size_t start, size_t count,
                  uint32_t *halves) {
    if (column->chunks && start % TL_CHUNK_ROWS == 0) {
        const tl_chunk *chunk = &column->chunks[start / TL_CHUNK_ROWS];
        if (chunk->width <= 2) {
            tl_column_read_ahead(column, start);
            return add_narrow(digit, chunk, count, halves);
        }
    }
    tl_cell cells[TL_BLOCK];
    tl_column_read(column, start, count, cells);
    return add_cells(digit, cells, count, halves);
}

TL_ALSO_FOR_AVX2 static void add_foreign(tl_digit digit, const tl_cell *cells, size_t count,
                                         uint32_t *restrict halves) {
    const tl_cell greatest = (tl_cell)((uint64_t)digit.least + digit.radix - 2);
    for (size_t i = 0; i < count; i++) {
        uint32_t own = digit_of(digit, cells[i] < digit.least ? TL_NIL : cells[i]);
        own = cells[i] > greatest ? 0 : own;
        halves[i] = (halves[i] + own * digit.place) | (own ? 0 : TL_NO_DIGIT);
    }
}

void tl_digit_add_foreign(tl_digit digit, const tl_column *column, size_t start, size_t count,
                          uint32_t *halves) {
    tl_cell cells[TL_BLOCK];
    tl_column_read(column, start, count, cells);
    add_foreign(digit, cells, count, halves);
}

TL_ALSO_FOR_AVX2 void tl_digits_join(const uint32_t *low, const uint32_t *high, size_t count,
                                     tl_cell *restrict numbers) {
    if (!high) {
        for (size_t i = 0; i < count; i++) numbers[i] = low[i];
        return;
    }
    for (size_t i = 0; i < count; i++) numbers[i] = (tl_cell)((uint64_t)high[i] << 32 | low[i]);
}
