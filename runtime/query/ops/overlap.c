/* `intersect` and `subtract`: one sweep in time, which is right however either side overlaps
 * itself.
 *
 * The sweep runs twice. The first run counts each left row's pieces, so that the second can write
 * them straight to their places in the left's order. */
#include "runtime/query/ops/combine.h"
#include "runtime/query/ops/nearby.h"
#include "runtime/query/ops/pieces.h"

typedef struct {
    const tl_timeline *left, *right;
    bool overlaps, gaps; /* which pieces to make */
    int32_t *active;     /* positions on the right that have begun, and may not have ended */
    int32_t *next;       /* by left row: its count of pieces, then the place of its next one */
    uint64_t total;
    tl_pieces *pieces; /* NULL while counting */
    int32_t *matches;  /* by piece: the right's row, or TL_NIL32 */
} sweep;

/* The last nanosecond that a row touches; an instant touches its own. */
static int64_t last_of(const tl_timeline *line, int32_t at) {
    return line->end[at] - (line->end[at] > line->ts[at]);
}

static inline void emit(tl_ctx *ctx, sweep *s, int32_t row, int32_t match, int64_t from,
                        int64_t to) {
    int32_t place = s->next[row]++;
    s->total++;
    if (!s->pieces) return;
    tl_pieces_set(ctx, s->pieces, place, row, from, to);
    if (s->matches) s->matches[place] = match;
}

/* `met` are the right rows that one left row overlaps, in time order. */
static void cut_row(tl_ctx *ctx, sweep *s, int32_t at, const int32_t *met, size_t count) {
    const int32_t row = s->left->rows[at];
    const int64_t ts = s->left->ts[at], end = s->left->end[at];
    int64_t covered = ts;
    for (size_t i = 0; i < count; i++) {
        int64_t from = TL_MAX(ts, s->right->ts[met[i]]), to = TL_MIN(end, s->right->end[met[i]]);
        if (s->gaps && to > from) {
            if (from > covered) emit(ctx, s, row, TL_NIL32, covered, from);
            covered = TL_MAX(covered, to);
        }
        if (s->overlaps) emit(ctx, s, row, s->right->rows[met[i]], from, to);
    }
    if (s->gaps && (covered < end || !count)) emit(ctx, s, row, TL_NIL32, covered, end);
}

/* Each right row that a left row looks at is either met, or dropped for good. */
static void sweep_group(tl_ctx *ctx, sweep *s, size_t group) {
    const tl_timeline *left = s->left, *right = s->right;
    int32_t unbegun = right->starts[group], stop = right->starts[group + 1];
    size_t active = 0;
    for (int32_t at = left->starts[group]; at < left->starts[group + 1]; at++) {
        if (s->total > TL_MAX_ROWS || !tl_ctx_ok(ctx)) return;
        while (unbegun < stop && right->ts[unbegun] <= left->ts[at])
            s->active[active++] = unbegun++;
        size_t met = 0;
        for (size_t i = 0; i < active; i++)
            if (last_of(right, s->active[i]) >= left->ts[at]) s->active[met++] = s->active[i];
        active = met;
        for (int32_t later = unbegun; later < stop && right->ts[later] <= last_of(left, at);
             later++)
            s->active[met++] = later;
        cut_row(ctx, s, at, s->active, met);
    }
}

/* Sets `pieces` and, with overlaps, `matches`; the caller owns them even after a failure. */
static bool run(tl_ctx *ctx, sweep *s, const tl_sides *sides) {
    TL_AUTO tl_timeline *left = NULL;
    TL_AUTO tl_timeline *right = NULL;
    if (!tl_timeline_match(ctx, sides, TL_INTERVALS, &left, &right)) return false;
    if (!s->overlaps) tl_timeline_merge(right);
    TL_AUTO int32_t *active = tl_array(ctx, right->starts[right->count], sizeof *active);
    TL_AUTO int32_t *next = tl_zeros(ctx, sides->left->len, sizeof *next);
    if (!active || !next) return false;
    *s = (sweep){left, right, s->overlaps, s->gaps, active, next};

    for (size_t group = 0; group < left->count; group++) sweep_group(ctx, s, group);
    if (!(s->pieces = tl_pieces_new(ctx, s->total))) return false;
    if (s->overlaps && !(s->matches = tl_array(ctx, s->total, sizeof *s->matches))) return false;
    for (size_t row = 0; row < sides->left->len; row++) {
        int32_t count = next[row];
        next[row] = (int32_t)s->pieces->len;
        s->pieces->len += count;
    }
    s->total = 0;
    for (size_t group = 0; group < left->count; group++) sweep_group(ctx, s, group);
    return tl_ctx_ok(ctx);
}

tl_table *tl_query_subtract(tl_ctx *ctx, const tl_sides *sides) {
    sweep s = {.gaps = true};
    bool ok = run(ctx, &s, sides);
    TL_AUTO tl_pieces *pieces = s.pieces;
    return ok ? tl_pieces_table(ctx, pieces, sides->left) : NULL;
}

static tl_table *intersect(tl_ctx *ctx, const tl_sides *sides, tl_how how) {
    static const char *const times[] = {"ts", "dur", NULL};
    sweep s = {.overlaps = true, .gaps = how == TL_LEFT};
    bool ok = run(ctx, &s, sides);
    TL_AUTO tl_pieces *pieces = s.pieces;
    TL_AUTO int32_t *matches = s.matches;
    TL_AUTO tl_table *left = ok ? tl_query_take(ctx, sides->left, pieces->rows, pieces->len) : NULL;
    TL_AUTO tl_table *result = left ? tl_query_select(ctx, left, (tl_names){0}) : NULL;
    if (!result || !tl_pieces_put(ctx, pieces, result)) return NULL;
    TL_EACH (field, &left->fields)
        if (!tl_table_column(result, field->name) &&
            !tl_table_put(ctx, result, field->name, tl_ref(field->column)))
            return NULL;
    return tl_combine_right(ctx, result, sides, matches, tl_names_of(times)) ? tl_ref(result)
                                                                             : NULL;
}

tl_table *tl_query_intersect(tl_ctx *ctx, const tl_sides *sides, tl_how how) {
    TL_AUTO tl_table *left =
        how == TL_LEFT ? tl_ref(sides->left) : tl_rows_nearby(ctx, sides->left, sides->right);
    TL_AUTO tl_table *right = left ? tl_rows_nearby(ctx, sides->right, sides->left) : NULL;
    return right ? intersect(ctx, &(tl_sides){left, right, sides->by, sides->prefix}, how) : NULL;
}
