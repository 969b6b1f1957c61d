/* `flatten` and `merge_overlaps`: overlapping rows of one table become disjoint ones. */
#include "runtime/query/core/order.h"
#include "runtime/query/ops/pieces.h"

/* Orders rows that begin together from the outermost in: the longer first, then by `depth`, which
 * may be NULL. */
static void nest_ties(tl_ctx *ctx, tl_timeline *line, size_t from, size_t len, const tl_column *dur,
                      const tl_column *depth) {
    int64_t *keys = line->end + from;
    int32_t *rows = line->rows + from;
    for (size_t i = 0; i < len; i++) keys[i] = depth ? tl_column_get(depth, rows[i]) : 0;
    tl_sort_keys(ctx, keys, rows, len);
    for (size_t i = 0; i < len; i++)
        keys[i] = ~tl_timeline_end(ctx, line->ts[from], tl_column_get(dur, rows[i]), rows[i]);
    tl_sort_keys(ctx, keys, rows, len);
    for (size_t i = 0; i < len; i++) keys[i] = ~keys[i];
}

static bool nest(tl_ctx *ctx, tl_timeline *line, const tl_table *table) {
    TL_AUTO tl_column *dur = tl_timeline_durations(ctx, table);
    const tl_column *depth = tl_table_column(table, "depth");
    if (depth && depth->kind.type != TL_INT) depth = NULL;
    for (size_t group = 0; group < line->count && tl_ctx_ok(ctx); group++) {
        for (int32_t at = line->starts[group], to; at < line->starts[group + 1]; at = to) {
            for (to = at + 1; to < line->starts[group + 1] && line->ts[to] == line->ts[at];) to++;
            if (to - at > 1) nest_ties(ctx, line, at, to - at, dur, depth);
        }
    }
    return tl_ctx_ok(ctx);
}

typedef struct {
    const tl_timeline *line;
    int32_t *begun; /* a stack of positions, some of which may have ended */
    size_t height;
    int64_t now;
    tl_pieces *pieces;
} nesting;

/* Gives the time until `until` to the latest row that has begun and not ended. */
static void advance(tl_ctx *ctx, nesting *n, int64_t until) {
    while (n->height && n->now < until) {
        int32_t top = n->begun[n->height - 1];
        int64_t to = TL_MIN(n->line->end[top], until);
        if (to > n->now) tl_pieces_add(ctx, n->pieces, n->line->rows[top], TL_NIL32, n->now, to);
        if (n->line->end[top] <= until) n->height--;
        n->now = TL_MAX(n->now, to);
    }
    n->now = until;
}

tl_table *tl_query_flatten(tl_ctx *ctx, tl_table *table, tl_names by) {
    TL_AUTO tl_timeline *line = tl_timeline_by(ctx, table, by, TL_INTERVALS);
    if (!line || !nest(ctx, line, table)) return NULL;
    TL_AUTO tl_pieces *pieces = tl_pieces_new(ctx, table, table->len);
    TL_AUTO int32_t *begun = tl_array(ctx, table->len, sizeof *begun);
    if (!pieces || !begun) return NULL;
    for (size_t group = 0; group < line->count && tl_ctx_ok(ctx); group++) {
        nesting n = {line, begun, .pieces = pieces};
        for (int32_t at = line->starts[group]; at < line->starts[group + 1]; at++) {
            if (line->end[at] == line->ts[at]) continue;
            advance(ctx, &n, line->ts[at]);
            begun[n.height++] = at;
        }
        advance(ctx, &n, INT64_MAX);
    }
    return tl_pieces_table(ctx, pieces, table);
}

tl_table *tl_query_merge_overlaps(tl_ctx *ctx, const tl_table *table, tl_names by) {
    TL_AUTO tl_timeline *line = tl_timeline_by(ctx, table, by, TL_INTERVALS);
    TL_AUTO tl_table *keys = line ? tl_query_select(ctx, table, by) : NULL;
    if (!keys) return NULL;
    tl_unref(keys->source_rows); /* a merged row is no longer one slice */
    keys->source_rows = NULL;
    tl_timeline_merge(line);
    TL_AUTO tl_pieces *pieces = tl_pieces_new(ctx, NULL, line->starts[line->count]);
    if (!pieces) return NULL;
    for (int32_t at = 0; at < line->starts[line->count]; at++)
        tl_pieces_add(ctx, pieces, line->rows[at], TL_NIL32, line->ts[at], line->end[at]);
    TL_AUTO tl_table *result = tl_pieces_rows(ctx, pieces, keys);
    return result && tl_pieces_put(ctx, pieces, result) && tl_ctx_ok(ctx) ? tl_ref(result) : NULL;
}
