/* Percentiles by nearest rank: the answer is always one of the values. */
#include "runtime/query/core/aggregate.h"

#include "runtime/query/core/order.h"

/* A share is a whole number of these parts, since 99.9 / 100 * 1000 is above 999 in floats. */
#define WHOLE INT64_C(1000000000)

/* The sort keys of the usable rows, laid out by group. */
typedef struct {
    int32_t *starts, *ends;
    int64_t *keys;
    int32_t *rows; /* only with a weight */
} layout;

static bool lay_out(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_groups *groups,
                    const layout *out) {
    bool real = tl_type_is_real(aggregate->column->kind.type);
    tl_cell cells[TL_BLOCK], weights[TL_BLOCK];
    memcpy(out->ends, out->starts, groups->count * sizeof *out->ends);
    TL_BLOCKS (ctx, at, count, groups->len) {
        tl_column_read(aggregate->column, at, count, cells);
        if (out->rows) tl_column_read(aggregate->weight, at, count, weights);
        for (size_t i = 0; i < count; i++) {
            if (cells[i] == TL_NIL || (out->rows && weights[i] == TL_NIL)) continue;
            int32_t place = out->ends[groups->of_row[at + i]]++;
            out->keys[place] = real ? tl_key_of_real(tl_cell_to_real(cells[i])) : cells[i];
            if (out->rows) out->rows[place] = (int32_t)(at + i);
        }
    }
    return tl_ctx_ok(ctx);
}

static double weight_of(const tl_column *weight, int32_t row) {
    return tl_cell_number(weight->kind.type, tl_column_get(weight, row));
}

static int64_t weighted_key(tl_ctx *ctx, const tl_column *weight, int64_t *keys, int32_t *rows,
                            size_t len, int64_t share) {
    long double total = 0, running = 0;
    if (!tl_sort_keys(ctx, keys, rows, len)) return 0;
    for (size_t i = 0; i < len; i++) total += weight_of(weight, rows[i]);
    for (size_t i = 0; i + 1 < len; i++) {
        running += weight_of(weight, rows[i]);
        if (running * WHOLE >= total * share) return keys[i];
    }
    return keys[len - 1];
}

static int64_t plain_key(int64_t *keys, size_t len, int64_t share) {
    int64_t rank = ((int64_t)len * share + WHOLE - 1) / WHOLE;
    return tl_select_key(keys, len, rank ? rank - 1 : 0);
}

bool tl_percentiles(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_groups *groups,
                    tl_cell *results) {
    if (!(aggregate->percent >= 0 && aggregate->percent <= 100))
        return tl_fail(ctx, TL_MISUSE, "a percentile is from 0 to 100, not %g", aggregate->percent);
    TL_AUTO int32_t *starts = tl_groups_starts(ctx, groups);
    TL_AUTO int32_t *ends = tl_array(ctx, groups->count, sizeof *ends);
    TL_AUTO int64_t *keys = tl_array(ctx, groups->len, sizeof *keys);
    TL_AUTO int32_t *rows = aggregate->weight ? tl_array(ctx, groups->len, sizeof *rows) : NULL;
    if (!starts || !ends || !keys || (aggregate->weight && !rows) ||
        !lay_out(ctx, aggregate, groups, &(layout){starts, ends, keys, rows}))
        return false;

    int64_t share = llround(aggregate->percent / 100 * WHOLE);
    for (size_t group = 0; group < groups->count && tl_ctx_ok(ctx); group++) {
        size_t at = starts[group], len = ends[group] - at;
        results[group] = TL_NIL;
        if (!len) continue;
        int64_t key = rows ? weighted_key(ctx, aggregate->weight, keys + at, rows + at, len, share)
                           : plain_key(keys + at, len, share);
        results[group] =
            tl_type_is_real(aggregate->column->kind.type) ? tl_key_to_real_cell(key) : key;
    }
    return tl_ctx_ok(ctx);
}
