/* `asof`: both sides are walked together in time. */
#include "runtime/query/core/convert.h"
#include "runtime/query/ops/combine.h"
#include "runtime/query/ops/timeline.h"

static void match_group(const tl_timeline *left, const tl_timeline *right, size_t group,
                        bool forward, uint64_t tolerance, int32_t *matches) {
    const int32_t first = right->starts[group], stop = right->starts[group + 1];
    int32_t next = first; /* the first right row after this ts, or going forward, at or after it */
    for (int32_t at = left->starts[group]; at < left->starts[group + 1]; at++) {
        int64_t ts = left->ts[at];
        while (next < stop && (forward ? right->ts[next] < ts : right->ts[next] <= ts)) next++;
        int32_t match = forward ? next : next - 1;
        if (match < first || match >= stop) continue;
        uint64_t theirs = right->ts[match];
        if ((forward ? theirs - ts : ts - theirs) <= tolerance)
            matches[left->rows[at]] = right->rows[match];
    }
}

/* A table whose only column, ts, is the column `on`. */
static tl_table *times_of(tl_ctx *ctx, const tl_table *table, const char *on) {
    TL_AUTO tl_table *times = tl_table_new(ctx, NULL, table->len);
    if (!times || !tl_table_put(ctx, times, "ts", tl_query_integers(ctx, table, on))) return NULL;
    return tl_ref(times);
}

static bool timelines_on(tl_ctx *ctx, const tl_sides *sides, const char *on, tl_timeline **left,
                         tl_timeline **right) {
    TL_AUTO tl_groups *mine = NULL;
    TL_AUTO tl_groups *theirs = NULL;
    TL_AUTO tl_table *left_times = times_of(ctx, sides->left, on);
    TL_AUTO tl_table *right_times = times_of(ctx, sides->right, on);
    if (!left_times || !right_times) return false;
    if (!tl_groups_match(ctx, sides->left, sides->right, &sides->by, &mine, &theirs)) return false;
    *left = tl_timeline_new(ctx, left_times, mine, TL_INSTANTS);
    *right = tl_timeline_new(ctx, right_times, theirs, TL_INSTANTS);
    return *left && *right;
}

tl_table *tl_query_asof(tl_ctx *ctx, const tl_sides *sides, const char *on, bool forward,
                        uint64_t tolerance) {
    TL_AUTO tl_timeline *left = NULL;
    TL_AUTO tl_timeline *right = NULL;
    if (!timelines_on(ctx, sides, on, &left, &right)) return NULL;
    TL_AUTO int32_t *matches = tl_nil_rows(ctx, sides->left->len);
    TL_AUTO tl_table *result = tl_table_copy(ctx, sides->left);
    if (!matches || !result) return NULL;
    for (size_t group = 0; group < left->count; group++)
        match_group(left, right, group, forward, tolerance, matches);
    return tl_combine_right(ctx, result, sides, matches, (tl_names){0}) ? tl_ref(result) : NULL;
}
