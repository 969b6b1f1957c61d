/* Listing kept rows. */
#include "runtime/query/ops/kept.h"

static void destroy(void *block) { tl_unref(((tl_kept *)block)->rows); }

tl_kept *tl_kept_new(tl_ctx *ctx, tl_table *table) {
    tl_kept *kept = tl_new(ctx, sizeof *kept, destroy);
    if (kept) kept->table = table;
    return kept;
}

/* A short list at first, and after that one with room for `most`. */
static bool make_room(tl_ctx *ctx, tl_kept *kept, size_t needed, size_t most) {
    enum { SHORT = 16 * TL_BLOCK };
    size_t room = needed <= SHORT ? TL_MIN(SHORT, most) : most;
    int32_t *rows = tl_array(ctx, room, sizeof *rows);
    if (!rows) return false;
    if (kept->rows)
        memcpy(rows, kept->rows, kept->len * sizeof *rows);
    else
        for (size_t row = 0; row < kept->len; row++) rows[row] = (int32_t)row;
    tl_unref(kept->rows);
    kept->rows = rows;
    kept->room = room;
    return true;
}

void tl_kept_add(tl_ctx *ctx, tl_kept *kept, const int32_t *rows, size_t count) {
    if (!count) return;
    size_t len = kept->len + count, passed = (size_t)rows[count - 1] + 1;
    if (len < passed) {
        if (len > kept->room && !make_room(ctx, kept, len, len + kept->table->len - passed)) return;
        memcpy(kept->rows + kept->len, rows, count * sizeof *rows);
    }
    kept->len = len;
}

tl_table *tl_kept_table(tl_ctx *ctx, tl_kept *kept) {
    if (!tl_ctx_ok(ctx)) return NULL;
    if (kept->len == kept->table->len) return tl_ref(kept->table);
    if (!kept->rows && !make_room(ctx, kept, kept->len, kept->len)) return NULL;
    int32_t *fitted = tl_resize(ctx, kept->rows, kept->len, sizeof *fitted);
    if (!fitted) return NULL;
    kept->rows = fitted;
    kept->room = kept->len;
    return tl_query_take(ctx, kept->table, fitted, kept->len);
}
