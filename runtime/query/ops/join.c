/* `join`: the right's rows are laid out by key, and each left row takes those of its own. */
#include "runtime/query/ops/combine.h"

#include "runtime/query/core/convert.h"

typedef struct {
    const tl_groups *left, *right;
    const int32_t *starts, *rows; /* of the right, by group */
} matching;

static size_t matches_of(const matching *m, size_t left_row) {
    int32_t group = m->left->of_row[left_row];
    return m->starts[group + 1] - m->starts[group];
}

static tl_table *keep_left(tl_ctx *ctx, tl_table *left, const matching *m, bool matched) {
    TL_AUTO int32_t *rows = tl_array(ctx, left->len, sizeof *rows);
    size_t len = 0;
    if (!rows) return NULL;
    for (size_t row = 0; row < left->len; row++)
        if ((matches_of(m, row) > 0) == matched) rows[len++] = (int32_t)row;
    return tl_query_take(ctx, left, rows, len);
}

/* A block of the right rows that no left row matches. */
static int32_t *unmatched_right(tl_ctx *ctx, const matching *m, size_t *len) {
    TL_AUTO bool *met = tl_zeros(ctx, m->left->count, sizeof *met);
    int32_t *rows = met ? tl_array(ctx, m->right->len, sizeof *rows) : NULL;
    if (!rows) return NULL;
    for (size_t row = 0; row < m->left->len; row++) met[m->left->of_row[row]] = true;
    for (size_t row = 0; row < m->right->len; row++)
        if (m->right->of_row[row] == TL_NO_GROUP || !met[m->right->of_row[row]])
            rows[(*len)++] = (int32_t)row;
    return rows;
}

static void list_pairs(tl_ctx *ctx, const matching *m, bool outer, int32_t *left, int32_t *right) {
    for (size_t row = 0; row < m->left->len && tl_ctx_ok(ctx); row++) {
        const int32_t *match = m->rows + m->starts[m->left->of_row[row]];
        size_t count = matches_of(m, row);
        if (!count && outer) {
            *left++ = (int32_t)row;
            *right++ = TL_NIL32;
        }
        while (count--) {
            *left++ = (int32_t)row;
            *right++ = *match++;
        }
    }
}

/* The last `count` rows of a full join have only a right side, which gives them their keys. */
static bool fill_key(tl_ctx *ctx, tl_table *result, const tl_sides *sides, size_t key,
                     int32_t *right_only, size_t count) {
    const char *name = sides->by.mine.at[key];
    TL_AUTO tl_column *mine = tl_query_column(ctx, result, name);
    TL_AUTO tl_column *theirs = tl_query_column(ctx, sides->right, sides->by.theirs[key]);
    TL_AUTO tl_column *front = tl_column_row_numbers(ctx, result->len - count);
    TL_AUTO tl_column *back = tl_column_of_rows(ctx, right_only, count);
    if (!mine || !theirs || !front || !back) return false;
    TL_AUTO tl_column *first = tl_column_view(ctx, mine, front);
    TL_AUTO tl_column *second = tl_column_view(ctx, theirs, back);
    return first && second &&
           tl_table_put(ctx, result, name, tl_column_concat(ctx, name, first, second));
}

static tl_table *pair_up(tl_ctx *ctx, const tl_sides *sides, const matching *m, tl_how how) {
    size_t extra = 0;
    uint64_t len = 0;
    TL_AUTO int32_t *right_only = how == TL_FULL ? unmatched_right(ctx, m, &extra) : NULL;
    for (size_t row = 0; row < m->left->len; row++)
        len += TL_MAX(matches_of(m, row), (size_t)(how != TL_INNER));
    if (!tl_ctx_ok(ctx) || !tl_check_rows(ctx, len + extra)) return NULL;
    TL_AUTO int32_t *left = tl_array(ctx, len + extra, sizeof *left);
    TL_AUTO int32_t *right = tl_array(ctx, len + extra, sizeof *right);
    if (!left || !right) return NULL;
    list_pairs(ctx, m, how != TL_INNER, left, right);
    for (size_t i = 0; i < extra; i++) {
        left[len + i] = TL_NIL32;
        right[len + i] = right_only[i];
    }

    TL_AUTO tl_table *result =
        tl_ctx_ok(ctx) ? tl_combine_left(ctx, sides->left, left, len + extra) : NULL;
    if (!result) return NULL;
    for (size_t key = 0; how == TL_FULL && key < sides->by.mine.len; key++)
        if (!fill_key(ctx, result, sides, key, right_only, extra)) return NULL;
    return tl_combine_right(ctx, result, sides, right, (tl_names){0}) ? tl_ref(result) : NULL;
}

tl_table *tl_query_join(tl_ctx *ctx, const tl_sides *sides, tl_how how) {
    TL_AUTO tl_groups *left = NULL;
    TL_AUTO tl_groups *right = NULL;
    if (!tl_groups_match(ctx, sides->left, sides->right, &sides->by, &left, &right)) return NULL;
    TL_AUTO int32_t *starts = tl_groups_starts(ctx, right);
    TL_AUTO int32_t *rows = starts ? tl_groups_rows(ctx, right, starts) : NULL;
    if (!rows) return NULL;
    matching m = {left, right, starts, rows};
    if (how == TL_ANTI || how == TL_SEMI) return keep_left(ctx, sides->left, &m, how == TL_SEMI);
    return pair_up(ctx, sides, &m, how);
}
