/* Histograms in powers of two. Bins are numbered outwards from zero: bin 0 is [0, step), bin k is
 * [step * 2^(k-1), step * 2^k), and bin -1-k mirrors bin k. The step is 1, or the power of two that
 * tells the smallest of a column's fractions from zero. */
#include "runtime/query/ops/query.h"

#include <float.h>

enum { FINEST = -30, SIDE = DBL_MAX_EXP - FINEST + 1 };

static int bin_of_integer(int64_t x) {
    uint64_t distance = x < 0 ? ~x : x;
    int bin = distance ? 64 - __builtin_clzll(distance) : 0;
    return x < 0 ? -1 - bin : bin;
}

/* The step is 2^`scale`. */
static int bin_of_real(double x, int scale) {
    double distance = x < 0 ? nextafter(-x, 0) : x;
    int bin = distance < ldexp(1, scale) ? 0 : ilogb(distance) - scale + 1;
    return x < 0 ? -1 - bin : bin;
}

static int scale_of(tl_ctx *ctx, const tl_column *column) {
    int scale = 0;
    tl_cell cells[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, column->len) {
        tl_column_read(column, at, count, cells);
        for (size_t i = 0; i < count; i++) {
            double size = fabs(tl_cell_to_real(cells[i])); /* nil is a NaN */
            if (size > 0 && size < 1) scale = TL_MIN(scale, TL_MAX(ilogb(size), FINEST));
        }
    }
    return scale;
}

/* Where a bin begins. The last bin of integers ends at the greatest one, as 2^63 is none. */
static tl_cell edge(int bin, bool real, int scale) {
    double at = 0;
    if (bin > 0) at = ldexp(1, scale + bin - 1);
    if (bin < 0) at = -ldexp(1, scale - bin - 1);
    if (real) return tl_cell_of_real(at);
    return at >= 0x1p63 ? INT64_MAX : (int64_t)at;
}

static tl_table *table_of_bins(tl_ctx *ctx, const tl_kind *input, const tl_cell *counts,
                               int scale) {
    bool real = tl_type_is_real(input->type);
    int first = -SIDE, end = SIDE;
    while (first < end && !counts[first]) first++;
    while (end > first && !counts[end - 1]) end--;
    size_t len = end - first;
    TL_AUTO tl_table *table = tl_table_new(ctx, NULL, len);
    TL_AUTO tl_cell *cells = tl_array(ctx, 2 * len + 1, sizeof *cells); /* counts, then edges */
    if (!table || !cells) return NULL;
    memcpy(cells, counts + first, len * sizeof *cells);
    for (size_t i = 0; i <= len; i++) cells[len + i] = edge(first + (int)i, real, scale);

    const size_t size = sizeof *cells;
    tl_kind edges = tl_kind_of(real ? TL_NUMBER : TL_INT, input->unit);
    tl_table_put(ctx, table, "lo", tl_column_wrap(ctx, edges, len, cells, len * size, size, size));
    tl_table_put(ctx, table, "hi",
                 tl_column_wrap(ctx, edges, len, cells, (len + 1) * size, size, size));
    tl_table_put(ctx, table, "count", tl_column_of_cells(ctx, (tl_kind){TL_INT}, cells, len));
    return tl_ctx_ok(ctx) ? tl_ref(table) : NULL;
}

tl_table *tl_column_histogram(tl_ctx *ctx, const tl_column *column) {
    tl_type type = column->kind.type;
    if (type != TL_NONE && !tl_type_is_number(type))
        tl_fail(ctx, TL_MISUSE, "histogram needs numbers, but the column holds %s",
                tl_type_plural(type));
    int scale = tl_type_is_real(type) ? scale_of(ctx, column) : 0;
    tl_cell bins[2 * SIDE] = {0}, *counts = bins + SIDE, cells[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, column->len) {
        tl_column_read(column, at, count, cells);
        for (size_t i = 0; i < count; i++) {
            if (type == TL_INT && cells[i] != TL_NIL)
                counts[bin_of_integer(cells[i])]++;
            else if (type != TL_INT && isfinite(tl_cell_to_real(cells[i])))
                counts[bin_of_real(tl_cell_to_real(cells[i]), scale)]++;
        }
    }
    return tl_ctx_ok(ctx) ? table_of_bins(ctx, &column->kind, counts, scale) : NULL;
}
