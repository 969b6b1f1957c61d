/* Laying rows out by group and time. Most tables are in time order already, and then the layout by
 * group is all the work there is. */
#include "runtime/query/ops/timeline.h"

#include "runtime/query/core/convert.h"
#include "runtime/query/core/order.h"

#include <inttypes.h>

static void destroy(void *block) {
    tl_timeline *timeline = block;
    tl_unref(timeline->starts);
    tl_unref(timeline->rows);
    tl_unref(timeline->ts);
    tl_unref(timeline->end);
}

tl_column *tl_timeline_durations(tl_ctx *ctx, const tl_table *table) {
    if (tl_table_column(table, "dur")) return tl_query_integers(ctx, table, "dur");
    return tl_value_repeat(ctx, (tl_value){TL_NONE}, table->len);
}

bool tl_timeline_bad_end(tl_ctx *ctx, tl_cell dur, size_t row) {
    if (dur < 0)
        return tl_fail(ctx, TL_MISUSE, "row %zu has a negative dur (%" PRId64 ")", row + 1, dur);
    return tl_fail(ctx, TL_MISUSE, "integer overflow in ts + dur of row %zu", row + 1);
}

/* Reads the columns in row order, and leaves in `next` where each group's rows stop. */
static bool distribute(tl_ctx *ctx, tl_timeline *line, const tl_groups *groups, const tl_column *ts,
                       const tl_column *dur, int32_t *next) {
    tl_cell times[TL_BLOCK], durs[TL_BLOCK];
    memcpy(next, line->starts, line->count * sizeof *next);
    TL_BLOCKS (ctx, at, count, groups->len) {
        tl_column_read(ts, at, count, times);
        if (dur) tl_column_read(dur, at, count, durs);
        for (size_t i = 0; i < count; i++) {
            int32_t group = groups->of_row[at + i];
            if (group == TL_NO_GROUP || times[i] == TL_NIL) continue;
            int32_t place = next[group]++;
            line->rows[place] = (int32_t)(at + i);
            line->ts[place] = times[i];
            if (dur) line->end[place] = tl_timeline_end(ctx, times[i], durs[i], at + i);
        }
    }
    return tl_ctx_ok(ctx);
}

/* Closes the holes that rows without a ts left at the ends of groups. */
static void close_holes(tl_timeline *line, const int32_t *stops) {
    int32_t to = 0;
    for (size_t group = 0; group < line->count; group++) {
        int32_t from = line->starts[group], len = stops[group] - from;
        if (from != to) {
            memmove(line->rows + to, line->rows + from, len * sizeof *line->rows);
            memmove(line->ts + to, line->ts + from, len * sizeof *line->ts);
            if (line->end) memmove(line->end + to, line->end + from, len * sizeof *line->end);
        }
        line->starts[group] = to;
        to += len;
    }
    line->starts[line->count] = to;
}

static void sort_group(tl_ctx *ctx, tl_timeline *line, size_t group, const tl_column *dur) {
    size_t from = line->starts[group], to = line->starts[group + 1], at = from + 1;
    while (at < to && line->ts[at - 1] <= line->ts[at]) at++;
    if (at >= to || !tl_sort_keys(ctx, line->ts + from, line->rows + from, to - from)) return;
    for (at = from; dur && at < to; at++) {
        int32_t row = line->rows[at];
        line->end[at] = tl_timeline_end(ctx, line->ts[at], tl_column_get(dur, row), row);
    }
}

tl_timeline *tl_timeline_new(tl_ctx *ctx, const tl_table *table, const tl_groups *groups,
                             tl_extent extent) {
    TL_AUTO tl_column *ts = tl_query_integers(ctx, table, "ts");
    TL_AUTO tl_column *dur = extent == TL_INTERVALS ? tl_timeline_durations(ctx, table) : NULL;
    TL_AUTO tl_timeline *line = tl_new(ctx, sizeof *line, destroy);
    TL_AUTO int32_t *stops = tl_array(ctx, groups->count, sizeof *stops);
    if (!tl_ctx_ok(ctx) || !(line->starts = tl_groups_starts(ctx, groups))) return NULL;
    size_t len = line->starts[groups->count];
    line->count = groups->count;
    line->rows = tl_array(ctx, len, sizeof *line->rows);
    line->ts = tl_array(ctx, len, sizeof *line->ts);
    line->end = dur ? tl_array(ctx, len, sizeof *line->end) : NULL;
    if (!tl_ctx_ok(ctx) || !distribute(ctx, line, groups, ts, dur, stops)) return NULL;
    close_holes(line, stops);
    for (size_t group = 0; group < line->count && tl_ctx_ok(ctx); group++)
        sort_group(ctx, line, group, dur);
    return tl_ctx_ok(ctx) ? tl_ref(line) : NULL;
}

tl_timeline *tl_timeline_by(tl_ctx *ctx, const tl_table *table, tl_names by, tl_extent extent) {
    TL_AUTO tl_groups *groups = tl_groups_of(ctx, table, by);
    return groups ? tl_timeline_new(ctx, table, groups, extent) : NULL;
}

bool tl_timeline_match(tl_ctx *ctx, const tl_sides *sides, tl_extent extent, tl_timeline **left,
                       tl_timeline **right) {
    TL_AUTO tl_groups *mine = NULL;
    TL_AUTO tl_groups *theirs = NULL;
    return tl_groups_match(ctx, sides->left, sides->right, &sides->by, &mine, &theirs) &&
           (*left = tl_timeline_new(ctx, sides->left, mine, extent)) &&
           (*right = tl_timeline_new(ctx, sides->right, theirs, extent));
}

typedef struct {
    tl_cell ts;
    int32_t row; /* counting from 1 */
} latest_row;

static bool link_block(latest_row *latest, const int32_t *groups, const tl_cell *times,
                       size_t start, size_t count, bool after, int32_t *links) {
    for (size_t i = 0; i < count; i++) {
        const latest_row before = latest[groups[i]];
        const int32_t row = (int32_t)(start + i);
        if (times[i] == TL_NIL || (before.row && times[i] < before.ts)) return false;
        links[row] = before.row && !after ? before.row - 1 : TL_NIL32;
        if (before.row && after) links[before.row - 1] = row;
        latest[groups[i]] = (latest_row){times[i], row + 1};
    }
    return true;
}

int32_t *tl_neighbours(tl_ctx *ctx, const tl_table *table, tl_names by, bool after) {
    TL_AUTO tl_grouper *grouper = tl_grouper_new(ctx, table, by);
    TL_AUTO tl_column *ts = grouper ? tl_query_integers(ctx, table, "ts") : NULL;
    TL_AUTO int32_t *links = ts ? tl_array(ctx, table->len, sizeof *links) : NULL;
    if (!links) return NULL;
    TL_VEC(latest_row) latest = {0};
    tl_cell times[TL_BLOCK];
    int32_t groups[TL_BLOCK];
    bool in_order = true;
    TL_BLOCKS (ctx, at, count, table->len) {
        tl_column_read(ts, at, count, times);
        in_order = tl_grouper_read(ctx, grouper, at, count, groups) &&
                   TL_EXTEND(ctx, &latest, tl_grouper_count(grouper)) && latest.at &&
                   link_block(latest.at, groups, times, at, count, after, links);
        if (!in_order) break;
    }
    tl_unref(latest.at);
    return in_order && tl_ctx_ok(ctx) ? tl_ref(links) : NULL;
}

void tl_timeline_merge(tl_timeline *timeline) {
    int64_t *ts = timeline->ts, *end = timeline->end;
    int32_t at = 0, kept = 0;
    for (size_t group = 0; group < timeline->count; group++) {
        int32_t first = timeline->starts[group] = kept;
        for (; at < timeline->starts[group + 1]; at++) {
            if (end[at] == ts[at]) continue;
            if (kept > first && ts[at] <= end[kept - 1]) {
                end[kept - 1] = TL_MAX(end[kept - 1], end[at]);
                continue;
            }
            timeline->rows[kept] = timeline->rows[at];
            ts[kept] = ts[at];
            end[kept++] = end[at];
        }
    }
    timeline->starts[timeline->count] = kept;
}

tl_cell *tl_nil_cells(tl_ctx *ctx, size_t len) {
    tl_cell *cells = tl_array(ctx, len, sizeof *cells);
    for (size_t i = 0; cells && i < len; i++) cells[i] = TL_NIL;
    return cells;
}

int32_t *tl_nil_rows(tl_ctx *ctx, size_t len) {
    int32_t *rows = tl_array(ctx, len, sizeof *rows);
    for (size_t i = 0; rows && i < len; i++) rows[i] = TL_NIL32;
    return rows;
}
