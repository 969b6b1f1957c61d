/* `head`: the first rows of a table, or of each of its groups. */
#include "runtime/query/core/bounds.h"
#include "runtime/query/ops/kept.h"

/* For the first row of each value of one key, a bit for each value is enough. With keys as many as
 * ids are, that is far less than numbering them takes. Nil has the bit after the last. */
static tl_table *firsts_by_bits(tl_ctx *ctx, tl_table *table, const tl_column *key, tl_cell least,
                                uint64_t values) {
    TL_AUTO uint64_t *met = tl_zeros(ctx, values / 64 + 1, sizeof *met);
    TL_AUTO tl_kept *kept = met ? tl_kept_new(ctx, table) : NULL;
    if (!kept) return NULL;
    tl_cell cells[TL_BLOCK];
    int32_t rows[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, table->len) {
        size_t len = 0;
        tl_column_read(key, at, count, cells);
        for (size_t i = 0; i < count; i++) {
            uint64_t place = cells[i] == TL_NIL ? values : (uint64_t)cells[i] - (uint64_t)least;
            uint64_t bit = UINT64_C(1) << place % 64;
            rows[len] = (int32_t)(at + i);
            len += !(met[place / 64] & bit);
            met[place / 64] |= bit;
        }
        tl_kept_add(ctx, kept, rows, len);
    }
    return tl_kept_table(ctx, kept);
}

static tl_table *head_of_each(tl_ctx *ctx, tl_table *table, size_t most, tl_names by) {
    TL_AUTO tl_grouper *grouper = tl_grouper_new(ctx, table, by);
    TL_AUTO tl_kept *kept = grouper ? tl_kept_new(ctx, table) : NULL;
    if (!kept) return NULL;
    TL_VEC(uint32_t) seen = {0};
    int32_t groups[TL_BLOCK], rows[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, table->len) {
        size_t len = 0;
        if (!tl_grouper_read(ctx, grouper, at, count, groups)) break;
        if (!TL_EXTEND(ctx, &seen, tl_grouper_count(grouper)) || !seen.at) break;
        for (size_t i = 0; i < count; i++) {
            rows[len] = (int32_t)(at + i);
            len += seen.at[groups[i]]++ < most;
        }
        tl_kept_add(ctx, kept, rows, len);
    }
    tl_unref(seen.at);
    return tl_kept_table(ctx, kept);
}

static tl_table *first_of_each(tl_ctx *ctx, tl_table *table, tl_names by) {
    TL_AUTO tl_column *key = tl_query_column(ctx, table, by.at[0]);
    if (!key) return NULL;
    if (tl_type_is_real(key->kind.type)) return head_of_each(ctx, table, 1, by);
    tl_bounds bounds = tl_column_bounds(ctx, key);
    uint64_t spread = (uint64_t)bounds.greatest - (uint64_t)bounds.least;
    if (bounds.least > bounds.greatest || spread / 64 > table->len)
        return head_of_each(ctx, table, 1, by);
    return firsts_by_bits(ctx, table, key, bounds.least, spread + 1);
}

tl_table *tl_query_head(tl_ctx *ctx, tl_table *table, size_t count, tl_names by) {
    if (by.len == 1 && count == 1) return first_of_each(ctx, table, by);
    if (by.len) return head_of_each(ctx, table, TL_MIN(count, table->len), by);
    if (count >= table->len) return tl_ref(table);
    TL_AUTO tl_column *rows = tl_column_row_numbers(ctx, count);
    return rows ? tl_table_take(ctx, table, rows) : NULL;
}
