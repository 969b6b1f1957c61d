/* `asof`: both sides are walked together in time. */
#include "runtime/query/core/bounds.h"
#include "runtime/query/core/convert.h"
#include "runtime/query/ops/combine.h"
#include "runtime/query/ops/timeline.h"

typedef struct {
    const tl_sides *sides;
    tl_column *left_times, *right_times;
    bool forward;
    uint64_t tolerance;
    int32_t *matches; /* by left row: the right one, or TL_NIL32 */
} search;

/* Whether a right row is behind one that is at `ts`. Going forward, one at the same time is not. */
static inline bool is_behind(bool forward, int64_t theirs, int64_t ts) {
    return forward ? theirs < ts : theirs <= ts;
}

static inline bool is_near(const search *s, uint64_t theirs, uint64_t ts) {
    return (s->forward ? theirs - ts : ts - theirs) <= s->tolerance;
}

static void match_group(const search *s, const tl_timeline *left, const tl_timeline *right,
                        size_t group) {
    const int32_t first = right->starts[group], stop = right->starts[group + 1];
    int32_t next = first; /* the first right row that is not behind */
    for (int32_t at = left->starts[group]; at < left->starts[group + 1]; at++) {
        while (next < stop && is_behind(s->forward, right->ts[next], left->ts[at])) next++;
        int32_t match = s->forward ? next : next - 1;
        if (match >= first && match < stop && is_near(s, right->ts[match], left->ts[at]))
            s->matches[left->rows[at]] = right->rows[match];
    }
}

static tl_timeline *timeline_of(tl_ctx *ctx, tl_column *times, const tl_groups *groups) {
    TL_AUTO tl_table *table = tl_table_new(ctx, NULL, times->len);
    if (!table || !tl_table_put(ctx, table, "ts", tl_ref(times))) return NULL;
    return tl_timeline_new(ctx, table, groups, TL_INSTANTS);
}

static bool match_by_group(tl_ctx *ctx, const search *s) {
    TL_AUTO tl_groups *mine = NULL;
    TL_AUTO tl_groups *theirs = NULL;
    if (!tl_groups_match(ctx, s->sides->left, s->sides->right, &s->sides->by, &mine, &theirs))
        return false;
    TL_AUTO tl_timeline *left = timeline_of(ctx, s->left_times, mine);
    TL_AUTO tl_timeline *right = timeline_of(ctx, s->right_times, theirs);
    if (!left || !right) return false;
    for (size_t row = 0; row < mine->len; row++) s->matches[row] = TL_NIL32;
    for (size_t group = 0; group < left->count; group++) match_group(s, left, right, group);
    return true;
}

/* Where a group stands: between two of its right rows, either of which may be TL_NIL32. */
typedef struct {
    int32_t behind, ahead;
    tl_cell behind_ts, ahead_ts;
    tl_cell ts; /* of its latest left row */
} cursor;

/* Replaces the group of each right row by the group's next row, and gives the cursors. */
static cursor *link_rows(tl_ctx *ctx, tl_groups *groups, const tl_column *times) {
    cursor *cursors = tl_array(ctx, groups->count, sizeof *cursors);
    if (!cursors) return NULL;
    for (size_t group = 0; group < groups->count; group++)
        cursors[group] = (cursor){TL_NIL32, TL_NIL32, .ts = INT64_MIN};
    for (size_t row = groups->len; row-- > 0;) {
        int32_t group = groups->of_row[row];
        if (group == TL_NO_GROUP) continue;
        groups->of_row[row] = cursors[group].ahead;
        cursors[group].ahead = (int32_t)row;
    }
    for (size_t group = 0; group < groups->count; group++)
        cursors[group].ahead_ts = tl_column_get(times, cursors[group].ahead);
    return cursors;
}

static inline int32_t advance(const search *s, const int32_t *next, cursor *c, tl_cell ts) {
    while (c->ahead != TL_NIL32 && is_behind(s->forward, c->ahead_ts, ts)) {
        c->behind = c->ahead;
        c->behind_ts = c->ahead_ts;
        c->ahead = next[c->ahead];
        c->ahead_ts = tl_column_get(s->right_times, c->ahead);
    }
    c->ts = ts;
    if (!is_near(s, s->forward ? c->ahead_ts : c->behind_ts, ts)) return TL_NIL32;
    return s->forward ? c->ahead : c->behind;
}

/* The trace's own tables are in time order already. They need no sorting into groups, which would
 * take most of the time and the memory. False if a left row goes back in its group's time. */
static bool match_in_order(tl_ctx *ctx, const search *s) {
    const tl_sides *sides = s->sides;
    TL_AUTO tl_groups *theirs = NULL;
    TL_AUTO tl_grouper *grouper =
        tl_grouper_match(ctx, sides->left, sides->right, &sides->by, &theirs);
    TL_AUTO cursor *cursors = grouper ? link_rows(ctx, theirs, s->right_times) : NULL;
    if (!cursors) return false;
    const size_t unmatched = theirs->count - 1;
    const search own = *s; /* which no store can change */
    tl_cell times[TL_BLOCK];
    int32_t groups[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, sides->left->len) {
        tl_grouper_read(ctx, grouper, at, count, groups);
        tl_column_read(own.left_times, at, count, times);
        for (size_t i = 0; i < count; i++) {
            own.matches[at + i] = TL_NIL32;
            if (times[i] == TL_NIL || (size_t)groups[i] == unmatched) continue;
            if (times[i] < cursors[groups[i]].ts) return false;
            own.matches[at + i] = advance(&own, theirs->of_row, &cursors[groups[i]], times[i]);
        }
    }
    return tl_ctx_ok(ctx);
}

/* A block with the right row for each left one, or TL_NIL32. */
static int32_t *find_matches(tl_ctx *ctx, const tl_sides *sides, const char *on, bool forward,
                             uint64_t tolerance) {
    TL_AUTO tl_column *left_times = tl_query_integers(ctx, sides->left, on);
    TL_AUTO tl_column *right_times = left_times ? tl_query_integers(ctx, sides->right, on) : NULL;
    TL_AUTO int32_t *matches = tl_array(ctx, sides->left->len, sizeof *matches);
    if (!right_times || !matches) return NULL;
    const search s = {sides, left_times, right_times, forward, tolerance, matches};
    if (tl_column_ascends(ctx, right_times) && match_in_order(ctx, &s)) return tl_ref(matches);
    return tl_ctx_ok(ctx) && match_by_group(ctx, &s) ? tl_ref(matches) : NULL;
}

tl_table *tl_query_asof(tl_ctx *ctx, const tl_sides *sides, const char *on, bool forward,
                        uint64_t tolerance) {
    TL_AUTO int32_t *matches = find_matches(ctx, sides, on, forward, tolerance);
    TL_AUTO tl_table *result = matches ? tl_table_copy(ctx, sides->left) : NULL;
    if (!result) return NULL;
    return tl_combine_right(ctx, result, sides, matches, (tl_names){0}) ? tl_ref(result) : NULL;
}
