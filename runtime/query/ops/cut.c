/* `clip` and `bucket`: cutting each row at fixed times. Both go over the rows twice, first to count
 * the pieces and then to make them. */
#include "runtime/query/ops/pieces.h"

#include "parser/base/platform.h"
#include "runtime/query/core/convert.h"

typedef struct cutter cutter;
struct cutter {
    /* Counts the pieces of one row, and adds them unless `pieces` is NULL. */
    uint64_t (*cut)(tl_ctx *ctx, const cutter *how, tl_pieces *pieces, int32_t row, int64_t ts,
                    int64_t end);
    /* The times around `ts`, from `*from` until `*to`, within which a row is left whole. */
    void (*uncut)(const cutter *how, int64_t ts, int64_t *from, int64_t *to);
    bool keep_unplaced;
    int64_t from, to;      /* clip */
    int64_t width, origin; /* bucket */
};

static uint64_t keep_unplaced(tl_ctx *ctx, tl_pieces *pieces, int32_t row, tl_cell dur) {
    if (pieces) tl_pieces_add_cells(ctx, pieces, row, TL_NIL32, TL_NIL, dur);
    return 1;
}

/* In a table in time order, most blocks have no row to cut, and are quicker taken all at once. */
TL_ALSO_FOR_AVX2 static bool all_lie_within(const tl_cell *times, const tl_cell *durs, size_t count,
                                            int64_t from, int64_t to) {
    int64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t dur = durs[i] == TL_NIL ? 0 : durs[i], room = (int64_t)((uint64_t)to - times[i]);
        outside |= (times[i] < from) | (times[i] >= to) | (times[i] == TL_NIL);
        outside |= (dur < 0) | (dur > room);
    }
    return !outside;
}

/* The count stops just past what a table can hold. */
static uint64_t cut_rows(tl_ctx *ctx, const cutter *how, const tl_column *ts, const tl_column *dur,
                         tl_pieces *pieces) {
    tl_cell times[TL_BLOCK], durs[TL_BLOCK];
    uint64_t total = 0;
    TL_BLOCKS (ctx, at, count, ts->len) {
        tl_column_read(ts, at, count, times);
        tl_column_read(dur, at, count, durs);
        int64_t from, to;
        how->uncut(how, times[0], &from, &to);
        if (all_lie_within(times, durs, count, from, to)) {
            if (pieces) tl_pieces_add_whole(ctx, pieces, at, count, times, durs);
            total += count;
            continue;
        }
        for (size_t i = 0; i < count && total <= TL_MAX_ROWS; i++) {
            int32_t row = (int32_t)(at + i);
            if (times[i] != TL_NIL)
                total += how->cut(ctx, how, pieces, row, times[i],
                                  tl_timeline_end(ctx, times[i], durs[i], row));
            else if (how->keep_unplaced)
                total += keep_unplaced(ctx, pieces, row, durs[i]);
        }
    }
    return total;
}

static tl_table *cut_table(tl_ctx *ctx, const cutter *how, tl_table *table) {
    TL_AUTO tl_column *ts = tl_query_integers(ctx, table, "ts");
    TL_AUTO tl_column *dur = tl_timeline_durations(ctx, table);
    if (!ts || !dur) return NULL;
    TL_AUTO tl_pieces *pieces = tl_pieces_new(ctx, table, cut_rows(ctx, how, ts, dur, NULL));
    if (!pieces) return NULL;
    cut_rows(ctx, how, ts, dur, pieces);
    return tl_pieces_table(ctx, pieces, table);
}

static uint64_t clip_row(tl_ctx *ctx, const cutter *how, tl_pieces *pieces, int32_t row, int64_t ts,
                         int64_t end) {
    int64_t from = TL_MAX(ts, how->from), to = TL_MIN(end, how->to);
    bool inside = ts == end ? ts >= how->from && ts < how->to : from < to;
    if (inside && pieces) tl_pieces_add(ctx, pieces, row, TL_NIL32, from, to);
    return inside;
}

static void clip_uncut(const cutter *how, int64_t ts, int64_t *from, int64_t *to) {
    (void)ts;
    *from = how->from;
    *to = how->to;
}

tl_table *tl_query_clip(tl_ctx *ctx, tl_table *table, int64_t from, int64_t to,
                        bool keep_unplaced) {
    return cut_table(ctx, &(cutter){clip_row, clip_uncut, keep_unplaced, from, to}, table);
}

/* How far `ts` is into its bucket. Remainders keep every step within 64 bits. */
static int64_t into_bucket(const cutter *how, int64_t ts) {
    int64_t rest = ts % how->width;
    if (rest < 0) rest += how->width;
    return rest >= how->origin ? rest - how->origin : rest - how->origin + how->width;
}

static uint64_t bucket_row(tl_ctx *ctx, const cutter *how, tl_pieces *pieces, int32_t row,
                           int64_t ts, int64_t end) {
    int64_t room = how->width - into_bucket(how, ts);
    if (!pieces) return end - ts <= room ? 1 : 2 + (uint64_t)((end - ts - room - 1) / how->width);
    for (; end - ts > room && tl_ctx_ok(ctx); ts += room, room = how->width)
        tl_pieces_add(ctx, pieces, row, TL_NIL32, ts, ts + room);
    tl_pieces_add(ctx, pieces, row, TL_NIL32, ts, end);
    return 0;
}

/* No time at all, for a bucket that reaches past what 64 bits can tell. */
static void bucket_uncut(const cutter *how, int64_t ts, int64_t *from, int64_t *to) {
    if (__builtin_sub_overflow(ts, into_bucket(how, ts), from) || *from == TL_NIL ||
        __builtin_add_overflow(*from, how->width, to))
        *from = *to = 0;
}

static tl_column *bucket_starts(tl_ctx *ctx, const cutter *how, const tl_column *ts) {
    static const tl_cell instants[TL_BLOCK];
    TL_AUTO tl_packer *starts = tl_packer_new(ctx);
    if (!starts) return NULL;
    tl_cell cells[TL_BLOCK];
    TL_BLOCKS (ctx, at, count, ts->len) {
        int64_t from, to;
        tl_column_read(ts, at, count, cells);
        bucket_uncut(how, cells[0], &from, &to);
        if (all_lie_within(cells, instants, count, from, to)) {
            for (size_t i = 0; i < TL_BLOCK; i++) cells[i] = from;
        } else {
            for (size_t i = 0; i < count; i++)
                cells[i] = tl_timeline_distance(ctx, into_bucket(how, cells[i]), cells[i]);
        }
        tl_packer_append(ctx, starts, cells, count);
    }
    return tl_packer_finish(ctx, starts, (tl_kind){TL_INT, "ts"});
}

tl_table *tl_query_bucket(tl_ctx *ctx, tl_table *table, int64_t width, int64_t origin) {
    cutter how = {bucket_row, bucket_uncut, .width = width};
    how.origin = into_bucket(&how, origin);
    TL_AUTO tl_table *result = cut_table(ctx, &how, table);
    if (!result) return NULL;
    tl_table_put(ctx, result, "bucket", bucket_starts(ctx, &how, tl_table_column(result, "ts")));
    return tl_ctx_ok(ctx) ? tl_ref(result) : NULL;
}
