/* A table's rows by group, and by time within each group: the form in which every time operator
 * walks them. Rows with equal ts stay in input order, and rows without a ts are left out. */
#ifndef TL_QUERY_TIMELINE_H
#define TL_QUERY_TIMELINE_H

#include "runtime/query/ops/query.h"

/* Reference-counted. Group g has the positions from starts[g] until starts[g + 1]. */
typedef struct {
    size_t count; /* of groups */
    int32_t *starts;
    int32_t *rows;     /* by position */
    int64_t *ts, *end; /* likewise; `end` only for intervals, and equal to ts for an instant */
} tl_timeline;

typedef enum { TL_INSTANTS, TL_INTERVALS } tl_extent;

tl_timeline *tl_timeline_new(tl_ctx *ctx, const tl_table *table, const tl_groups *groups,
                             tl_extent extent);
tl_timeline *tl_timeline_by(tl_ctx *ctx, const tl_table *table, tl_names by, tl_extent extent);

/* A timeline for each side, with the groups of tl_groups_match. The caller owns what is set, even
 * after a failure. */
bool tl_timeline_match(tl_ctx *ctx, const tl_sides *sides, tl_extent extent, tl_timeline **left,
                       tl_timeline **right);

/* A block with the row before each in its group, or with `after` the one after it, or TL_NIL32.
 * That takes no laying out if every group is in time order already. If one is not, or a row has no
 * ts, this gives NULL without a failure. */
int32_t *tl_neighbours(tl_ctx *ctx, const tl_table *table, tl_names by, bool after);

/* Replaces each group's intervals by their union, in which touching ones are joined. A piece keeps
 * the row that began it. Instants cover no time, and go. */
void tl_timeline_merge(tl_timeline *timeline);

/* The `dur` column as integers, or nils if there is none. */
tl_column *tl_timeline_durations(tl_ctx *ctx, const tl_table *table);

/* Where a row ends. A negative dur is an error. `row` counts from 0. */
bool tl_timeline_bad_end(tl_ctx *ctx, tl_cell dur, size_t row);
static inline int64_t tl_timeline_end(tl_ctx *ctx, tl_cell ts, tl_cell dur, size_t row) {
    int64_t end = ts;
    if (dur != TL_NIL && (dur < 0 || __builtin_add_overflow(ts, dur, &end))) {
        tl_timeline_bad_end(ctx, dur, row);
        return ts;
    }
    return end;
}

/* `to - from`, as a cell; overflow is an error. */
static inline tl_cell tl_timeline_distance(tl_ctx *ctx, int64_t from, int64_t to) {
    tl_cell distance;
    if (__builtin_sub_overflow(to, from, &distance) || distance == TL_NIL)
        tl_fail(ctx, TL_MISUSE, "integer overflow in a duration");
    return distance;
}

/* A block of `len` nils, or of TL_NIL32. */
tl_cell *tl_nil_cells(tl_ctx *ctx, size_t len);
int32_t *tl_nil_rows(tl_ctx *ctx, size_t len);

#endif
