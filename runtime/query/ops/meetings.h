/* Which rows of one table each row of another overlaps, however either side overlaps itself. */
#ifndef TL_QUERY_MEETINGS_H
#define TL_QUERY_MEETINGS_H

#include "runtime/query/ops/timeline.h"

/* The last nanosecond that a row touches; an instant touches its own. */
static inline int64_t tl_last_touched(int64_t ts, int64_t end) { return end - (end > ts); }

/* Reference-counted. Left row r meets the right's positions in `met`, from starts[r] until
 * starts[r + 1], which are in time order. */
typedef struct {
    int32_t *starts, *met;
} tl_meetings;

/* `len` is that of the left's table. */
tl_meetings *tl_meetings_of(tl_ctx *ctx, const tl_timeline *left, size_t len,
                            const tl_timeline *right);

/* Whether no row ends before an earlier one of its group does, as holds for runs, states and most
 * else but nested slices. The rows that any other meets are then consecutive. */
bool tl_timeline_ends_in_order(const tl_timeline *line);

/* For such a timeline: the first position of the group that touches `ts` or a later time, or the
 * group's end. The nearer it is to the position `guess`, the sooner it is found. */
int32_t tl_timeline_seek(const tl_timeline *line, int32_t group, int32_t guess, int64_t ts);

/* A quick test that that is `at`, as it most often is for a row's neighbour in time. */
static inline bool tl_timeline_is_at(const tl_timeline *line, int32_t group, int32_t at,
                                     int64_t ts) {
    if (at < line->starts[group + 1] && line->end[at] <= ts) return false;
    return at == line->starts[group] || tl_last_touched(line->ts[at - 1], line->end[at - 1]) < ts;
}

#endif
