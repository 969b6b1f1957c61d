/* The aggregate `path`: a group's strings, joined as the frames of a folded stack are. */
#include "runtime/query/core/aggregate.h"

typedef TL_VEC(char) buffer;

static bool append(tl_ctx *ctx, buffer *path, tl_str part) {
    if (!TL_RESERVE(ctx, path, path->len + part.len + 1)) return false;
    memcpy(path->at + path->len, part.at, part.len); /* NOLINT(*NonNull*): reserved above */
    path->len += part.len;
    path->at[path->len++] = ';';
    return true;
}

static tl_cell path_of(tl_ctx *ctx, const tl_aggregate *aggregate, const int32_t *rows,
                       size_t count, buffer *path) {
    const tl_column *column = aggregate->column;
    path->len = 0;
    for (size_t i = 0; i < count; i++) {
        tl_cell cell = tl_column_get(column, rows[i]);
        if (cell != TL_NIL && !append(ctx, path, tl_pool_get(column->kind.pool, cell)))
            return TL_NIL;
    }
    if (!path->len) return TL_NIL;
    return tl_pool_intern(ctx, aggregate->pool, (tl_str){path->at, path->len - 1});
}

bool tl_paths(tl_ctx *ctx, const tl_aggregate *aggregate, const tl_groups *groups,
              tl_cell *results) {
    TL_AUTO int32_t *starts = tl_groups_starts(ctx, groups);
    TL_AUTO int32_t *rows = starts ? tl_groups_rows(ctx, groups, starts) : NULL;
    buffer path = {0};
    for (size_t group = 0; rows && group < groups->count && tl_ctx_ok(ctx); group++)
        results[group] = path_of(ctx, aggregate, rows + starts[group],
                                 (size_t)(starts[group + 1] - starts[group]), &path);
    tl_unref(path.at);
    return tl_ctx_ok(ctx);
}
