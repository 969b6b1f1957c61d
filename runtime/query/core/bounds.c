/* Finding bounds. */
#include "runtime/query/core/bounds.h"

#include "parser/base/platform.h"

static const tl_bounds NONE = {INT64_MAX, INT64_MIN};

static tl_bounds bounds_of_chunks(const tl_column *column) {
    tl_bounds all = NONE;
    for (size_t row = 0; row < column->len; row += TL_CHUNK_ROWS) {
        const tl_chunk *chunk = &column->chunks[row / TL_CHUNK_ROWS];
        if (chunk->least == TL_NIL) continue;
        all.least = TL_MIN(all.least, chunk->least);
        all.greatest = TL_MAX(all.greatest, chunk->greatest);
    }
    return all;
}

TL_ALSO_FOR_AVX2 static tl_bounds widened(tl_bounds all, const tl_cell *cells, size_t count) {
    tl_cell least = all.least, greatest = all.greatest;
    for (size_t i = 0; i < count; i++) {
        tl_cell low = cells[i] == TL_NIL ? INT64_MAX : cells[i];
        tl_cell high = cells[i] == TL_NIL ? INT64_MIN : cells[i];
        least = TL_MIN(least, low);
        greatest = TL_MAX(greatest, high);
    }
    return (tl_bounds){least, greatest};
}

static tl_bounds bounds_of_cells(tl_ctx *ctx, const tl_column *column) {
    tl_bounds all = NONE;
    tl_cell cells[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, column->len) {
        tl_column_read(column, at, count, cells);
        all = widened(all, cells, count);
    }
    return all;
}

/* A view has only cells of what it views, but a short one must not pay for all of those. */
tl_bounds tl_column_bounds(tl_ctx *ctx, const tl_column *column) {
    const tl_column *stored = column;
    while (stored->base) stored = stored->base;
    if (stored->chunks && stored->len / TL_CHUNK_ROWS < column->len / 8)
        return bounds_of_chunks(stored);
    if (tl_column_is_row_numbers(stored) && stored->len / 8 <= column->len)
        return (tl_bounds){0, (tl_cell)stored->len - 1};
    return bounds_of_cells(ctx, stored->len < column->len ? stored : column);
}

/* `cells[0]` is the cell before those that are looked at. */
TL_ALSO_FOR_AVX2 static bool ascend(const tl_cell *cells, size_t count) {
    int64_t falls = 0;
    for (size_t i = 1; i <= count; i++) falls |= (cells[i] < cells[i - 1]) | (cells[i] == TL_NIL);
    return !falls;
}

bool tl_column_ascends(tl_ctx *ctx, const tl_column *column) {
    tl_cell cells[1 + TL_BLOCK];
    cells[0] = INT64_MIN;
    TL_BLOCKS (ctx, at, count, column->len) {
        tl_column_read(column, at, count, cells + 1);
        if (!ascend(cells, count)) return false;
        cells[0] = cells[count];
    }
    return true;
}
