/* `intersect` and `subtract`. The right is laid out by group and time, and the left's rows are cut
 * in their own order, each by the right rows that it meets. */
#include "runtime/query/core/convert.h"
#include "runtime/query/ops/combine.h"
#include "runtime/query/ops/meetings.h"
#include "runtime/query/ops/nearby.h"
#include "runtime/query/ops/pieces.h"

/* Reference-counted. */
typedef struct {
    bool overlaps, gaps; /* which pieces to make */
    tl_column *ts, *dur; /* the left's */
    tl_grouper *grouper; /* of the left */
    tl_timeline *right;
    tl_meetings *meetings; /* NULL if a search finds what a row meets */
    int32_t *guesses;      /* for that, by group: where its last search ended */
    tl_pieces *pieces;
} cutter;

static void destroy(void *block) {
    cutter *c = block;
    tl_unref(c->ts);
    tl_unref(c->dur);
    tl_unref(c->grouper);
    tl_unref(c->right);
    tl_unref(c->meetings);
    tl_unref(c->guesses);
    tl_unref(c->pieces);
}

/* A block of the left's rows. */
typedef struct {
    tl_cell ts[TL_BLOCK], dur[TL_BLOCK];
    int32_t groups[TL_BLOCK];
} left_rows;

static void read_left(tl_ctx *ctx, const cutter *c, size_t start, size_t count, left_rows *rows) {
    tl_column_read(c->ts, start, count, rows->ts);
    tl_column_read(c->dur, start, count, rows->dur);
    tl_grouper_read(ctx, c->grouper, start, count, rows->groups);
}

/* One left row, while it is cut. */
typedef struct {
    int32_t row;
    int64_t ts, end;
    int64_t covered; /* where its next gap would begin */
} interval;

/* `at` is a position on the right. */
TL_INLINE void meet(tl_ctx *ctx, cutter *c, interval *left, int32_t at) {
    int64_t from = TL_MAX(left->ts, c->right->ts[at]), to = TL_MIN(left->end, c->right->end[at]);
    if (c->gaps && to > from) {
        if (from > left->covered)
            tl_pieces_add(ctx, c->pieces, left->row, TL_NIL32, left->covered, from);
        left->covered = TL_MAX(left->covered, to);
    }
    if (c->overlaps) tl_pieces_add(ctx, c->pieces, left->row, c->right->rows[at], from, to);
}

static inline void cut_row(tl_ctx *ctx, cutter *c, interval left, int32_t group) {
    int32_t first, at;
    if (c->meetings) {
        first = c->meetings->starts[left.row];
        for (at = first; at < c->meetings->starts[left.row + 1]; at++)
            meet(ctx, c, &left, c->meetings->met[at]);
    } else {
        const int64_t last = tl_last_touched(left.ts, left.end);
        const int32_t stop = c->right->starts[group + 1];
        first = c->guesses[group];
        if (!tl_timeline_is_at(c->right, group, first, left.ts))
            first = c->guesses[group] = tl_timeline_seek(c->right, group, first, left.ts);
        for (at = first; at < stop && c->right->ts[at] <= last; at++) meet(ctx, c, &left, at);
    }
    if (c->gaps && (left.covered < left.end || at == first))
        tl_pieces_add(ctx, c->pieces, left.row, TL_NIL32, left.covered, left.end);
}

/* Fails if the rows from `start` on are sure to give more pieces than a table can hold: each gives
 * one, at least, for every right row that it outlasts. */
static bool check_size(tl_ctx *ctx, const cutter *c, size_t start) {
    uint64_t total = c->pieces->rows.len;
    left_rows rows;
    TL_BLOCKS (ctx, at, count, c->ts->len - start) {
        read_left(ctx, c, start + at, count, &rows);
        for (size_t i = 0; i < count; i++) {
            if (rows.ts[i] == TL_NIL) continue;
            int32_t group = rows.groups[i];
            int64_t end = tl_timeline_end(ctx, rows.ts[i], rows.dur[i], start + at + i);
            int32_t first = tl_timeline_seek(c->right, group, c->guesses[group], rows.ts[i]);
            total += (uint64_t)(tl_timeline_seek(c->right, group, first, end) - first);
        }
    }
    return tl_check_rows(ctx, total);
}

/* A forgotten `by` can pair every row with every other, which must fail before memory is full. */
static bool cut_rows(tl_ctx *ctx, cutter *c) {
    size_t plausible = 4 * (c->ts->len + (size_t)c->right->starts[c->right->count]);
    left_rows rows;
    TL_BLOCKS (ctx, at, count, c->ts->len) {
        read_left(ctx, c, at, count, &rows);
        for (size_t i = 0; i < count; i++) {
            int64_t ts = rows.ts[i];
            if (ts == TL_NIL) continue;
            if (TL_UNLIKELY(c->pieces->rows.len > plausible)) {
                if (!c->meetings && !check_size(ctx, c, at + i)) return false;
                plausible = SIZE_MAX;
            }
            if (plausible == SIZE_MAX && !tl_ctx_ok(ctx)) return false; /* one row may take long */
            int64_t end = tl_timeline_end(ctx, ts, rows.dur[i], at + i);
            cut_row(ctx, c, (interval){(int32_t)(at + i), ts, end, ts}, rows.groups[i]);
        }
    }
    return tl_ctx_ok(ctx);
}

static bool sweep(tl_ctx *ctx, cutter *c, const tl_table *left) {
    TL_AUTO tl_groups *groups = tl_grouper_finish(ctx, c->grouper);
    if (!groups) return false;
    groups->count = c->right->count;
    TL_AUTO tl_timeline *line = tl_timeline_new(ctx, left, groups, TL_INTERVALS);
    return line && (c->meetings = tl_meetings_of(ctx, line, left->len, c->right));
}

static bool lay_out(tl_ctx *ctx, cutter *c, const tl_sides *sides) {
    TL_AUTO tl_groups *theirs = NULL;
    if (!(c->grouper = tl_grouper_match(ctx, sides->left, sides->right, &sides->by, &theirs)) ||
        !(c->ts = tl_query_integers(ctx, sides->left, "ts")) ||
        !(c->dur = tl_timeline_durations(ctx, sides->left)) ||
        !(c->right = tl_timeline_new(ctx, sides->right, theirs, TL_INTERVALS)))
        return false;
    if (!c->overlaps) tl_timeline_merge(c->right);
    if (!tl_timeline_ends_in_order(c->right)) return sweep(ctx, c, sides->left);
    c->guesses = tl_array(ctx, c->right->count, sizeof *c->guesses);
    if (c->guesses) memcpy(c->guesses, c->right->starts, c->right->count * sizeof *c->guesses);
    return c->guesses != NULL;
}

static cutter *run(tl_ctx *ctx, const tl_sides *sides, bool overlaps, bool gaps) {
    TL_AUTO cutter *c = tl_new(ctx, sizeof *c, destroy);
    if (!c) return NULL;
    *c = (cutter){overlaps, gaps};
    size_t expected = gaps ? sides->left->len : TL_MIN(sides->left->len, sides->right->len);
    c->pieces = tl_pieces_new(ctx, overlaps ? NULL : sides->left, expected);
    if (!c->pieces) return NULL;
    c->pieces->has_matches = overlaps;
    return lay_out(ctx, c, sides) && cut_rows(ctx, c) ? tl_ref(c) : NULL;
}

tl_table *tl_query_subtract(tl_ctx *ctx, const tl_sides *sides) {
    TL_AUTO tl_table *right = tl_rows_nearby(ctx, sides->right, sides->left);
    const tl_sides near = {sides->left, right, sides->by};
    TL_AUTO cutter *c = right ? run(ctx, &near, false, true) : NULL;
    return c ? tl_pieces_table(ctx, c->pieces, sides->left) : NULL;
}

static tl_table *intersect(tl_ctx *ctx, const tl_sides *sides, tl_how how) {
    static const char *const times[] = {"ts", "dur", NULL};
    TL_AUTO cutter *c = run(ctx, sides, true, how == TL_LEFT);
    if (!c) return NULL;
    TL_AUTO tl_table *left = tl_pieces_rows(ctx, c->pieces, sides->left);
    TL_AUTO tl_table *result = left ? tl_query_select(ctx, left, (tl_names){0}) : NULL;
    if (!result || !tl_pieces_put(ctx, c->pieces, result)) return NULL;
    TL_EACH (field, &left->fields)
        if (!tl_table_column(result, field->name) &&
            !tl_table_put(ctx, result, field->name, tl_ref(field->column)))
            return NULL;
    if (!tl_combine_right(ctx, result, sides, c->pieces->matches.at, tl_names_of(times)))
        return NULL;
    return tl_ref(result);
}

tl_table *tl_query_intersect(tl_ctx *ctx, const tl_sides *sides, tl_how how) {
    TL_AUTO tl_table *left =
        how == TL_LEFT ? tl_ref(sides->left) : tl_rows_nearby(ctx, sides->left, sides->right);
    TL_AUTO tl_table *right = left ? tl_rows_nearby(ctx, sides->right, sides->left) : NULL;
    return right ? intersect(ctx, &(tl_sides){left, right, sides->by, sides->prefix}, how) : NULL;
}
