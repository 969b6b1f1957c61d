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

/* One side's times, and the group of each row. */
typedef struct {
    tl_column *times;
    tl_groups *groups;
} side;

static tl_timeline *timeline_of(tl_ctx *ctx, side own) {
    TL_AUTO tl_table *times = tl_table_new(ctx, NULL, own.times->len);
    if (!times || !tl_table_put(ctx, times, "ts", tl_ref(own.times))) return NULL;
    return tl_timeline_new(ctx, times, own.groups, TL_INSTANTS);
}

static bool match_by_group(tl_ctx *ctx, side mine, side theirs, bool forward, uint64_t tolerance,
                           int32_t *matches) {
    TL_AUTO tl_timeline *left = timeline_of(ctx, mine);
    TL_AUTO tl_timeline *right = timeline_of(ctx, theirs);
    if (!left || !right) return false;
    for (size_t group = 0; group < left->count; group++)
        match_group(left, right, group, forward, tolerance, matches);
    return true;
}

static bool is_in_order(tl_ctx *ctx, const tl_column *times) {
    tl_cell cells[TL_BLOCK], before = INT64_MIN;
    bool in_order = true;
    TL_BLOCKS (ctx, at, count, times->len) {
        tl_column_read(times, at, count, cells);
        for (size_t i = 0; i < count; before = cells[i++])
            in_order &= cells[i] >= before && cells[i] != TL_NIL;
        if (!in_order) return false;
    }
    return true;
}

/* Reads a column of times from its first row, or from its last. In that case each time is
 * complemented, so that they ascend too. */
typedef struct {
    const tl_column *times;
    bool from_end;
    size_t taken;
    tl_cell block[TL_BLOCK];
} walk;

static void load_block(walk *w) {
    size_t count = TL_MIN(TL_BLOCK, w->times->len - w->taken);
    if (!w->from_end) {
        tl_column_read(w->times, w->taken, count, w->block);
        return;
    }
    tl_cell cells[TL_BLOCK];
    tl_column_read(w->times, w->times->len - w->taken - count, count, cells);
    for (size_t i = 0; i < count; i++) w->block[i] = ~cells[count - 1 - i];
}

static inline bool has_row(const walk *w) { return w->taken < w->times->len; }

static inline tl_cell time_of(const walk *w) { return w->block[w->taken % TL_BLOCK]; }

static inline int32_t row_of(const walk *w) {
    return (int32_t)(w->from_end ? w->times->len - 1 - w->taken : w->taken);
}

static inline void step(walk *w) {
    if (++w->taken % TL_BLOCK == 0) load_block(w);
}

/* The trace's own tables are in time order already. They need no sorting into groups, which would
 * take most of the time and the memory: it is enough to remember each group's latest right row. */
static bool match_in_order(tl_ctx *ctx, side mine, side theirs, bool forward, uint64_t tolerance,
                           int32_t *matches) {
    TL_AUTO int32_t *latest = tl_nil_rows(ctx, mine.groups->count);
    TL_AUTO tl_cell *latest_time = tl_array(ctx, mine.groups->count, sizeof *latest_time);
    if (!latest || !latest_time) return false;
    walk left = {mine.times, forward}, right = {theirs.times, forward};
    load_block(&left);
    load_block(&right);
    for (; has_row(&left); step(&left)) {
        for (; has_row(&right) && time_of(&right) <= time_of(&left); step(&right)) {
            int32_t group = theirs.groups->of_row[row_of(&right)];
            if (group == TL_NO_GROUP) continue;
            latest[group] = row_of(&right);
            latest_time[group] = time_of(&right);
        }
        int32_t group = mine.groups->of_row[row_of(&left)];
        if (group == TL_NO_GROUP || latest[group] == TL_NIL32) continue;
        if ((uint64_t)time_of(&left) - (uint64_t)latest_time[group] <= tolerance)
            matches[row_of(&left)] = latest[group];
    }
    return tl_ctx_ok(ctx);
}

/* A block with the right row for each left one, or TL_NIL32. */
static int32_t *find_matches(tl_ctx *ctx, const tl_sides *sides, const char *on, bool forward,
                             uint64_t tolerance) {
    TL_AUTO tl_column *left_times = tl_query_integers(ctx, sides->left, on);
    TL_AUTO tl_column *right_times = left_times ? tl_query_integers(ctx, sides->right, on) : NULL;
    TL_AUTO tl_groups *left_groups = NULL;
    TL_AUTO tl_groups *right_groups = NULL;
    if (!right_times ||
        !tl_groups_match(ctx, sides->left, sides->right, &sides->by, &left_groups, &right_groups))
        return NULL;
    TL_AUTO int32_t *matches = tl_nil_rows(ctx, sides->left->len);
    if (!matches) return NULL;
    side mine = {left_times, left_groups}, theirs = {right_times, right_groups};
    bool ok = is_in_order(ctx, left_times) && is_in_order(ctx, right_times)
                  ? match_in_order(ctx, mine, theirs, forward, tolerance, matches)
                  : match_by_group(ctx, mine, theirs, forward, tolerance, matches);
    return ok ? tl_ref(matches) : NULL;
}

tl_table *tl_query_asof(tl_ctx *ctx, const tl_sides *sides, const char *on, bool forward,
                        uint64_t tolerance) {
    TL_AUTO int32_t *matches = find_matches(ctx, sides, on, forward, tolerance);
    TL_AUTO tl_table *result = matches ? tl_table_copy(ctx, sides->left) : NULL;
    if (!result) return NULL;
    return tl_combine_right(ctx, result, sides, matches, (tl_names){0}) ? tl_ref(result) : NULL;
}
