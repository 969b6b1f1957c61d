/* Percentiles by nearest rank: the answer is always one of the values. */
#include "runtime/query/core/aggregate.h"

#include "runtime/query/core/order.h"

/* A share is a whole number of these parts, since 99.9 / 100 * 1000 is above 999 in floats. */
#define WHOLE INT64_C(1000000000)

/* The sort keys of the usable rows, laid out by group. */
struct tl_ranking {
    tl_column *column;
    int32_t *starts, *ends;
    int64_t *keys;
    int32_t *rows;          /* only with a weight */
    TL_VEC(int64_t) shares; /* whose keys are in place, with none on the wrong side of them */
};

static void destroy(void *block) {
    tl_ranking *ranking = block;
    tl_unref(ranking->column);
    tl_unref(ranking->starts);
    tl_unref(ranking->ends);
    tl_unref(ranking->keys);
    tl_unref(ranking->rows);
    tl_unref(ranking->shares.at);
}

static bool lay_out(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_groups *groups,
                    const tl_ranking *out) {
    bool real = tl_type_is_real(aggregate->column->kind.type);
    tl_cell cells[TL_BLOCK], weights[TL_BLOCK];
    const bool is_one_group = groups->count == 1;
    int32_t end_of_one = 0; /* in a register, since each row would wait for the last to store it */
    memcpy(out->ends, out->starts, groups->count * sizeof *out->ends);
    TL_BLOCKS (ctx, at, count, groups->len) {
        tl_column_read(aggregate->column, at, count, cells);
        if (out->rows) tl_column_read(aggregate->weight, at, count, weights);
        for (size_t i = 0; i < count; i++) {
            if (cells[i] == TL_NIL || (out->rows && weights[i] == TL_NIL)) continue;
            int32_t place = is_one_group ? end_of_one++ : out->ends[groups->of_row[at + i]]++;
            out->keys[place] = real ? tl_key_of_real(tl_cell_to_real(cells[i])) : cells[i];
            if (out->rows) out->rows[place] = (int32_t)(at + i);
        }
    }
    if (is_one_group) out->ends[0] = end_of_one;
    return tl_ctx_ok(ctx);
}

static tl_ranking *ranking_of(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_groups *groups) {
    TL_AUTO tl_ranking *made = tl_new(ctx, sizeof *made, destroy);
    if (!made || !(made->starts = tl_groups_starts(ctx, groups)) ||
        !(made->ends = tl_array(ctx, groups->count, sizeof *made->ends)) ||
        !(made->keys = tl_array(ctx, groups->len, sizeof *made->keys)) ||
        (aggregate->weight && !(made->rows = tl_array(ctx, groups->len, sizeof *made->rows))))
        return NULL;
    made->column = tl_ref(aggregate->column);
    return lay_out(ctx, aggregate, groups, made) ? tl_ref(made) : NULL;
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

static size_t rank_of(size_t len, int64_t share) {
    int64_t rank = ((int64_t)len * share + WHOLE - 1) / WHOLE;
    return rank ? (size_t)rank - 1 : 0;
}

/* It is sought only between the nearest keys that are in place. */
static int64_t plain_key(const tl_ranking *ranking, int64_t *keys, size_t len, int64_t share) {
    size_t rank = rank_of(len, share), from = 0, to = len;
    TL_EACH (done, &ranking->shares) {
        size_t placed = rank_of(len, *done);
        if (placed == rank) return keys[rank];
        if (placed < rank) from = TL_MAX(from, placed + 1);
        if (placed > rank) to = TL_MIN(to, placed);
    }
    return tl_select_key(keys + from, to - from, rank - from);
}

bool tl_percentiles(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_groups *groups,
                    tl_cell *results) {
    if (!(aggregate->percent >= 0 && aggregate->percent <= 100))
        return tl_fail(ctx, TL_MISUSE, "a percentile is from 0 to 100, not %g", aggregate->percent);
    tl_ranking *ranking = *aggregate->ranking;
    if (!ranking || ranking->column != aggregate->column || ranking->rows || aggregate->weight) {
        tl_unref(ranking);
        ranking = *aggregate->ranking = ranking_of(ctx, aggregate, groups);
        if (!ranking) return false;
    }

    int64_t share = llround(aggregate->percent / 100 * WHOLE);
    for (size_t group = 0; group < groups->count && tl_ctx_ok(ctx); group++) {
        size_t at = ranking->starts[group], len = ranking->ends[group] - at;
        int64_t *keys = ranking->keys + at;
        results[group] = TL_NIL;
        if (!len) continue;
        int64_t key = ranking->rows ? weighted_key(ctx, aggregate->weight, keys, ranking->rows + at,
                                                   len, share)
                                    : plain_key(ranking, keys, len, share);
        results[group] =
            tl_type_is_real(aggregate->column->kind.type) ? tl_key_to_real_cell(key) : key;
    }
    return TL_PUSH(ctx, &ranking->shares, share) && tl_ctx_ok(ctx);
}
