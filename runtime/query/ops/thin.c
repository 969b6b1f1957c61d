/* `thin`: rows are kept as they come. Whenever there are too many, the cells' width doubles, and
 * what was kept is merged again. Each cell lies within one of twice the width, so the outcome is
 * that of having known the last width from the start. */
#include "runtime/query/ops/thin.h"

#include "runtime/query/core/convert.h"
#include "runtime/query/ops/pieces.h"

enum { EXACT = -1 };

static const int64_t WIDEST = INT64_C(1) << 62;

/* One or more rows of a lane. */
typedef struct {
    int64_t ts, end, busy, longest;
    double low, high;
    int32_t lane, row, count;
    int32_t zone; /* EXACT, or how many of the exact stretches lie before it */
} group;

typedef struct {
    const tl_thinning *how;
    int64_t width;
    TL_VEC(group) groups;
    TL_VEC(size_t) latest; /* by lane: its last group, counting from 1 */
    size_t exact;          /* how many of the groups are */
    size_t zone;           /* of the last row, from which the next one's is sought */
    int64_t zone_from;     /* where that begins */
    tl_stretch next_exact; /* which ends it */
} thinner;

static void destroy(void *block) {
    thinner *self = block;
    tl_unref(self->groups.at);
    tl_unref(self->latest.at);
}

static inline void find_zone(thinner *self, int64_t ts) {
    const tl_stretch *exact = self->how->exact;
    size_t count = self->how->exact_count;
    while (self->zone < count && ts >= exact[self->zone].to) self->zone++;
    while (self->zone > 0 && ts < exact[self->zone - 1].to) self->zone--;
    self->zone_from = self->zone > 0 ? exact[self->zone - 1].to : INT64_MIN;
    self->next_exact = self->zone < count ? exact[self->zone] : (tl_stretch){INT64_MAX, INT64_MAX};
}

static inline int32_t zone_of(thinner *self, int64_t ts, int64_t end) {
    if (TL_UNLIKELY(ts < self->zone_from || ts >= self->next_exact.to)) find_zone(self, ts);
    bool is_exact = ts >= self->next_exact.from || end > self->next_exact.from;
    return is_exact && self->zone < self->how->exact_count ? EXACT : (int32_t)self->zone;
}

static inline bool may_merge(const group *earlier, const group *later, int64_t width) {
    if (earlier->longest >= width || later->longest >= width) return false;
    if (earlier->zone != later->zone || later->zone == EXACT) return false;
    return ((uint64_t)earlier->ts ^ (uint64_t)later->ts) < (uint64_t)width;
}

/* Readings all have a length of 0, so the last of them stands for the group. */
static inline void merge(group *into, const group *later, bool readings) {
    into->ts = TL_MIN(into->ts, later->ts);
    into->end = TL_MAX(into->end, later->end);
    into->count += later->count;
    if (readings) {
        into->row = later->row;
        into->low = TL_MIN(into->low, later->low);
        into->high = TL_MAX(into->high, later->high);
        return;
    }
    int32_t is_longest = -(int32_t)(later->longest >= into->longest); /* a branch would miss */
    into->row = (later->row & is_longest) | (into->row & ~is_longest);
    into->longest = TL_MAX(into->longest, later->longest);
    if (__builtin_add_overflow(into->busy, later->busy, &into->busy)) into->busy = INT64_MAX;
}

/* There must be room for one more group. */
TL_INLINE void add(thinner *self, group next, bool readings) {
    size_t *latest = &self->latest.at[next.lane];
    if (*latest && may_merge(&self->groups.at[*latest - 1], &next, self->width)) {
        merge(&self->groups.at[*latest - 1], &next, readings);
        return;
    }
    self->groups.at[self->groups.len++] = next;
    *latest = self->groups.len;
}

__attribute__((noinline)) static void widen(thinner *self) {
    const size_t count = self->groups.len;
    const bool readings = self->how->value != NULL;
    self->width = self->width ? 2 * self->width : 1024;
    self->groups.len = 0;
    memset(self->latest.at, 0, self->latest.len * sizeof *self->latest.at);
    for (size_t i = 0; i < count; i++) add(self, self->groups.at[i], readings);
}

static bool has_too_many(const thinner *self) {
    return self->groups.len - self->exact > self->how->most + 2 * self->latest.len;
}

typedef struct {
    tl_cell times[TL_BLOCK], cells[TL_BLOCK]; /* the cells are durations or readings */
    tl_type type;                             /* of those */
    int32_t lanes[TL_BLOCK];
} block;

/* Inlined once for intervals and once for readings, each of which has only half of the work. */
TL_INLINE void add_block(tl_ctx *ctx, thinner *self, const block *rows, size_t at, size_t count,
                         bool readings) {
    thinner own = *self; /* which stays in registers */
    for (size_t i = 0; i < count; i++) {
        const tl_cell ts = rows->times[i], cell = rows->cells[i];
        if (ts == TL_NIL || (readings && cell == TL_NIL)) continue;
        group next = {ts, ts, .lane = rows->lanes[i], .row = (int32_t)(at + i), 1};
        if (readings) {
            next.low = next.high = tl_cell_number(rows->type, cell);
        } else {
            next.end = tl_timeline_end(ctx, ts, cell, at + i);
            next.busy = next.longest = next.end - next.ts;
        }
        next.zone = zone_of(&own, next.ts, next.end);
        own.exact += next.zone == EXACT;
        add(&own, next, readings);
    }
    *self = own;
}

static bool read_rows(tl_ctx *ctx, thinner *self, const tl_table *table) {
    const char *name = self->how->value;
    TL_AUTO tl_column *ts = tl_query_integers(ctx, table, "ts");
    TL_AUTO tl_column *other =
        name ? tl_query_column(ctx, table, name) : tl_timeline_durations(ctx, table);
    TL_AUTO tl_grouper *grouper = tl_grouper_new(ctx, table, self->how->by);
    if (!ts || !other || !grouper) return false;
    if (other->kind.type == TL_STRING) return tl_fail(ctx, TL_MISUSE, "readings must be numbers");

    block rows = {.type = other->kind.type};
    TL_BLOCKS (ctx, at, count, table->len) {
        if (!tl_grouper_read(ctx, grouper, at, count, rows.lanes)) return false;
        if (!TL_EXTEND(ctx, &self->latest, tl_grouper_count(grouper))) return false;
        if (!TL_RESERVE(ctx, &self->groups, self->groups.len + count)) return false;
        tl_column_read(ts, at, count, rows.times);
        tl_column_read(other, at, count, rows.cells);
        if (name)
            add_block(ctx, self, &rows, at, count, true);
        else
            add_block(ctx, self, &rows, at, count, false);
        while (has_too_many(self) && self->width < WIDEST) widen(self);
    }
    return tl_ctx_ok(ctx);
}

static tl_cell count_of(const group *rows) { return rows->count; }
static tl_cell busy_of(const group *rows) { return rows->busy; }
static tl_cell low_of(const group *rows) { return tl_cell_of_real(rows->low); }
static tl_cell high_of(const group *rows) { return tl_cell_of_real(rows->high); }

static bool put(tl_ctx *ctx, const thinner *self, tl_table *result, const char *name, tl_kind kind,
                tl_cell (*cell_of)(const group *)) {
    TL_AUTO tl_cell *cells = tl_array(ctx, result->len, sizeof *cells);
    if (!cells) return false;
    for (size_t i = 0; i < result->len; i++) cells[i] = cell_of(&self->groups.at[i]);
    return tl_table_put(ctx, result, name, tl_column_of_cells(ctx, kind, cells, result->len));
}

static tl_table *table_of(tl_ctx *ctx, const thinner *self, tl_table *table) {
    TL_AUTO tl_pieces *pieces = tl_pieces_new(ctx, NULL, self->groups.len);
    if (!pieces) return NULL;
    TL_EACH (rows, &self->groups)
        tl_pieces_add(ctx, pieces, rows->row, TL_NIL32, rows->ts, rows->end);
    TL_AUTO tl_table *result = tl_pieces_rows(ctx, pieces, table);
    if (!result) return NULL;
    tl_pieces_put(ctx, pieces, result);
    put(ctx, self, result, "count", tl_kind_of(TL_INT, "count"), count_of);
    put(ctx, self, result, "busy", tl_kind_of(TL_INT, "ns"), busy_of);
    if (self->how->value) {
        put(ctx, self, result, "low", tl_kind_of(TL_NUMBER, ""), low_of);
        put(ctx, self, result, "high", tl_kind_of(TL_NUMBER, ""), high_of);
    }
    return tl_ctx_ok(ctx) ? tl_ref(result) : NULL;
}

tl_table *tl_query_thin(tl_ctx *ctx, tl_table *table, const tl_thinning *how, int64_t *width) {
    TL_AUTO thinner *self = tl_new(ctx, sizeof *self, destroy);
    if (!self) return NULL;
    self->how = how;
    find_zone(self, INT64_MIN);
    if (!read_rows(ctx, self, table)) return NULL;
    *width = self->width;
    return table_of(ctx, self, table);
}
