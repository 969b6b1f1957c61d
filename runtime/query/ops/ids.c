/* Most ids are the numbers of their rows, which saves matching them. */
#include "runtime/query/ops/ids.h"

#include "runtime/query/ops/timeline.h"

static int32_t *rows_by_matching(tl_ctx *ctx, tl_column *ids, const tl_table *table) {
    static const char *const id = "id";
    TL_AUTO tl_table *wanted = tl_table_new(ctx, NULL, ids->len);
    TL_AUTO tl_groups *mine = NULL;
    TL_AUTO tl_groups *theirs = NULL;
    if (!wanted || !tl_table_put(ctx, wanted, id, tl_ref(ids))) return NULL;
    if (!tl_groups_match(ctx, wanted, table, &(tl_by){{&id, 1}, &id}, &mine, &theirs)) return NULL;
    TL_AUTO int32_t *row_of_group = tl_nil_rows(ctx, mine->count);
    TL_AUTO int32_t *rows = tl_array(ctx, ids->len, sizeof *rows);
    if (!row_of_group || !rows) return NULL;
    for (size_t row = 0; row < table->len; row++)
        if (theirs->of_row[row] != TL_NO_GROUP) row_of_group[theirs->of_row[row]] = (int32_t)row;
    for (size_t i = 0; i < ids->len; i++) rows[i] = row_of_group[mine->of_row[i]];
    return tl_ref(rows);
}

int32_t *tl_rows_with_ids(tl_ctx *ctx, tl_column *ids, const tl_table *table) {
    const tl_column *own = tl_table_column(table, "id");
    bool are_row_numbers = tl_column_is_row_numbers(own);
    if (!are_row_numbers) return rows_by_matching(ctx, ids, table);

    TL_AUTO int32_t *rows = tl_array(ctx, ids->len, sizeof *rows);
    if (!rows) return NULL;
    tl_cell cells[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, ids->len) {
        tl_column_read(ids, at, count, cells);
        for (size_t i = 0; i < count; i++)
            rows[at + i] = (uint64_t)cells[i] < table->len ? (int32_t)cells[i] : TL_NIL32;
    }
    return tl_ctx_ok(ctx) ? tl_ref(rows) : NULL;
}
