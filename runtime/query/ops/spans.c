/* `spans` and `pair`: instants become intervals. */
#include "parser/model/packer.h"
#include "runtime/query/core/convert.h"
#include "runtime/query/ops/combine.h"
#include "runtime/query/ops/timeline.h"

/* By row; both are nil for a row without a ts. Reference-counted. */
typedef struct {
    tl_cell *dur;
    int8_t *open;
    int64_t horizon; /* where open rows end */
} lengths;

static void destroy(void *block) {
    lengths *l = block;
    tl_unref(l->dur);
    tl_unref(l->open);
}

static int64_t latest(const tl_timeline *line) {
    int64_t ts = INT64_MIN;
    for (size_t group = 0; group < line->count; group++)
        if (line->starts[group + 1] > line->starts[group])
            ts = TL_MAX(ts, line->ts[line->starts[group + 1] - 1]);
    return ts;
}

/* Without a trace, time ends with the last row. */
static lengths *new_lengths(tl_ctx *ctx, size_t len, const tl_trace *trace, int64_t last_ts) {
    TL_AUTO lengths *l = tl_new(ctx, sizeof *l, destroy);
    if (!l || !(l->dur = tl_nil_cells(ctx, len)) || !(l->open = tl_array(ctx, len, 1))) return NULL;
    memset(l->open, TL_NIL8, len);
    l->horizon = trace ? trace->end_ts : last_ts;
    return tl_ref(l);
}

static void close_at(tl_ctx *ctx, lengths *l, const tl_timeline *line, int32_t at, int64_t end) {
    l->dur[line->rows[at]] = tl_timeline_distance(ctx, line->ts[at], end);
    l->open[line->rows[at]] = false;
}

static void leave_open(tl_ctx *ctx, lengths *l, const tl_timeline *line, int32_t at) {
    close_at(ctx, l, line, at, TL_MAX(l->horizon, line->ts[at]));
    l->open[line->rows[at]] = true;
}

static tl_table *with_lengths(tl_ctx *ctx, const tl_table *table, const lengths *l) {
    TL_AUTO tl_table *result = tl_table_copy(ctx, table);
    if (!result) return NULL;
    tl_table_put(ctx, result, "dur",
                 tl_column_of_cells(ctx, (tl_kind){TL_INT, "ns"}, l->dur, table->len));
    tl_table_put(ctx, result, "open",
                 tl_column_wrap(ctx, (tl_kind){TL_BOOL}, table->len, l->open, 0, 1, 1));
    return tl_ctx_ok(ctx) ? tl_ref(result) : NULL;
}

/* Each row lasts until the one that `next` names. */
static tl_table *until_next(tl_ctx *ctx, const tl_table *table, const int32_t *next) {
    TL_AUTO tl_column *ts = tl_query_integers(ctx, table, "ts");
    TL_AUTO tl_packer *durs = tl_packer_new(ctx);
    TL_AUTO tl_packer *opens = tl_packer_new(ctx);
    TL_AUTO tl_table *result = tl_table_copy(ctx, table);
    if (!ts || !durs || !opens || !result) return NULL;
    tl_cell times[TL_BLOCK], cells[TL_BLOCK], open[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, table->len) {
        tl_column_read(ts, at, count, times);
        tl_column_pick(ts, next + at, count, cells);
        for (size_t i = 0; i < count; i++) {
            open[i] = cells[i] == TL_NIL;
            int64_t end = open[i] ? TL_MAX(table->trace->end_ts, times[i]) : cells[i];
            cells[i] = tl_timeline_distance(ctx, times[i], end);
        }
        tl_packer_append(ctx, durs, cells, count);
        tl_packer_append(ctx, opens, open, count);
    }
    tl_table_put(ctx, result, "dur", tl_packer_finish(ctx, durs, (tl_kind){TL_INT, "ns"}));
    tl_table_put(ctx, result, "open", tl_packer_finish(ctx, opens, (tl_kind){TL_BOOL}));
    return tl_ctx_ok(ctx) ? tl_ref(result) : NULL;
}

tl_table *tl_query_spans(tl_ctx *ctx, const tl_table *table, tl_names by) {
    TL_AUTO int32_t *next = table->trace ? tl_neighbours(ctx, table, by, true) : NULL;
    if (next) return until_next(ctx, table, next);
    TL_AUTO tl_timeline *line = tl_ctx_ok(ctx) ? tl_timeline_by(ctx, table, by, TL_INSTANTS) : NULL;
    TL_AUTO lengths *l = line ? new_lengths(ctx, table->len, table->trace, latest(line)) : NULL;
    if (!l) return NULL;
    for (size_t group = 0; group < line->count; group++) {
        int32_t at = line->starts[group], last = line->starts[group + 1] - 1;
        for (; at < last; at++) close_at(ctx, l, line, at, line->ts[at + 1]);
        if (at == last) leave_open(ctx, l, line, at);
    }
    return with_lengths(ctx, table, l);
}

typedef struct {
    const tl_timeline *begins, *ends;
    bool fifo;
    int32_t *waiting; /* positions of begins */
    int32_t *matches; /* by the begin's row, the end's */
    lengths *lengths;
} pairing;

static void pair_group(tl_ctx *ctx, const pairing *p, size_t group) {
    const tl_timeline *begins = p->begins, *ends = p->ends;
    int32_t next = begins->starts[group], stop = begins->starts[group + 1];
    size_t oldest = 0, newest = 0;
    for (int32_t at = ends->starts[group]; at < ends->starts[group + 1]; at++) {
        while (next < stop && begins->ts[next] <= ends->ts[at]) p->waiting[newest++] = next++;
        if (oldest == newest) continue;
        int32_t begin = p->fifo ? p->waiting[oldest++] : p->waiting[--newest];
        close_at(ctx, p->lengths, begins, begin, ends->ts[at]);
        p->matches[begins->rows[begin]] = ends->rows[at];
    }
    while (oldest < newest) leave_open(ctx, p->lengths, begins, p->waiting[oldest++]);
    while (next < stop) leave_open(ctx, p->lengths, begins, next++);
}

tl_table *tl_query_pair(tl_ctx *ctx, const tl_sides *sides, bool fifo) {
    TL_AUTO tl_timeline *begins = NULL;
    TL_AUTO tl_timeline *ends = NULL;
    if (!tl_timeline_match(ctx, sides, TL_INSTANTS, &begins, &ends)) return NULL;
    size_t len = sides->left->len;
    int64_t last_begin = latest(begins), last_end = latest(ends);
    TL_AUTO lengths *l = new_lengths(ctx, len, sides->left->trace, TL_MAX(last_begin, last_end));
    TL_AUTO int32_t *waiting = tl_array(ctx, len, sizeof *waiting);
    TL_AUTO int32_t *matches = tl_nil_rows(ctx, len);
    if (!l || !waiting || !matches) return NULL;
    for (size_t group = 0; group < begins->count; group++)
        pair_group(ctx, &(pairing){begins, ends, fifo, waiting, matches, l}, group);
    TL_AUTO tl_table *result = with_lengths(ctx, sides->left, l);
    if (!result || !tl_combine_right(ctx, result, sides, matches, (tl_names){0})) return NULL;
    return tl_ref(result);
}
