/* The provider behind `trace:with`. The tables that gain rows are made at once, so that whoever
 * adds the rows pays for them and hears of their faults. Every other table is the base trace's. */
#include "runtime/query/traces/with.h"

#include "runtime/query/ops/timeline.h"
#include "runtime/query/traces/added.h"
#include "runtime/query/traces/fixture.h"
#include "runtime/query/traces/window.h"

typedef struct {
    tl_trace *base; /* neither a window nor an extension */
    tl_sources sources;
    tl_table *tables[]; /* by their index */
} extension;

static void destroy(void *block) {
    extension *more = block;
    tl_unref(more->base);
    tl_unref(more->sources.read);
    tl_unref(more->sources.asked);
    for (int i = 0; i < tl_schema_len(); i++) tl_unref(more->tables[i]);
}

/* Takes a fresh table, or NULL, out of its trace. */
static tl_table *detached(tl_table *table) {
    if (!table) return NULL;
    tl_unref(table->trace);
    table->trace = NULL;
    return table;
}

static tl_table *table_so_far(tl_ctx *ctx, const extension *more, tl_table_id id) {
    if (more->tables[id->index]) return tl_ref(more->tables[id->index]);
    return detached(tl_trace_table(ctx, more->base, id));
}

static tl_table *with_table(tl_ctx *ctx, tl_trace *trace, tl_table_id id) {
    return table_so_far(ctx, trace->state, id);
}

static tl_table *with_events(tl_ctx *ctx, tl_trace *trace, const char *name) {
    const extension *more = trace->state;
    return detached(tl_trace_events(ctx, more->base, name));
}

static bool with_has(const tl_trace *trace, const char *name) {
    const extension *more = trace->state;
    tl_table_id id = tl_schema_find(name);
    return (id && more->tables[id->index]) || tl_trace_has(more->base, name);
}

static const char *with_event_name(const tl_trace *trace, size_t index) {
    const extension *more = trace->state;
    return more->base->provider->event_name(more->base, index);
}

static tl_table *with_loss(tl_ctx *ctx, tl_trace *trace, tl_table_set tables) {
    const extension *more = trace->state;
    return detached(tl_trace_losses(ctx, more->base, tables));
}

static const tl_provider provider = {with_table, with_events, with_has, with_event_name, with_loss};

/* NULL for any other kind of trace. */
static const extension *extension_of(tl_trace *trace) {
    const tl_trace *root = tl_trace_root(trace);
    return root && root->provider == &provider ? root->state : NULL;
}

const tl_sources *tl_trace_sources(tl_trace *trace) {
    const extension *more = extension_of(trace);
    return more ? &more->sources : NULL;
}

static bool append(tl_ctx *ctx, extension *more, tl_table_id id, const tl_table *rows) {
    static const char *const ts = "ts";
    TL_AUTO tl_table *before = table_so_far(ctx, more, id);
    TL_AUTO tl_table *all = before ? tl_query_concat(ctx, before, rows) : NULL;
    if (!all) return false;
    tl_unref(more->tables[id->index]);
    bool timed = tl_table_column(all, ts) != NULL;
    more->tables[id->index] =
        timed ? tl_query_sort_by_names(ctx, all, (tl_names){&ts, 1}) : tl_ref(all);
    return more->tables[id->index] != NULL;
}

/* One more than the greatest id in the column; 0 if it has none. */
static int64_t first_free(tl_ctx *ctx, const tl_table *table, const char *name) {
    tl_column *ids = tl_table_column(table, name);
    TL_AUTO tl_column *greatest = ids ? tl_column_aggregate(ctx, ids, "max") : NULL;
    tl_cell id = greatest ? tl_column_get(greatest, 0) : TL_NIL;
    if (id == TL_NIL) return 0;
    if (id < INT64_MAX - TL_MAX_ROWS) return id + 1;
    tl_fail_overflow(ctx, name);
    return 0;
}

/* Sets `lossy` on the slices, which are in time order, that meet a gap in the recording. */
static bool flag_lossy(tl_ctx *ctx, tl_trace *base, tl_table *slices) {
    TL_AUTO tl_table *loss = tl_trace_losses(ctx, base, "ftrace_event");
    TL_AUTO tl_timeline *gaps =
        loss ? tl_timeline_by(ctx, loss, (tl_names){0}, TL_INTERVALS) : NULL;
    TL_AUTO tl_cell *lossy = tl_column_cells(ctx, tl_table_column(slices, "lossy"));
    if (!gaps || !lossy) return false;
    tl_timeline_merge(gaps);
    const tl_column *ts = tl_table_column(slices, "ts");
    const tl_column *dur = tl_table_column(slices, "dur");
    const int32_t count = gaps->starts[gaps->count];
    int32_t gap = 0;
    for (tl_cell row = 0; (size_t)row < slices->len; row++) {
        const int64_t start = tl_column_get(ts, row);
        while (gap < count && gaps->end[gap] <= start) gap++;
        if (gap < count && gaps->ts[gap] < start + tl_column_get(dur, row)) lossy[row] = true;
    }
    return tl_table_put(ctx, slices, "lossy",
                        tl_column_of_cells(ctx, tl_kind_of(TL_BOOL, ""), lossy, slices->len));
}

/* No rows add nothing: above all, they do not make the table count as recorded. */
static bool add_rows(tl_ctx *ctx, extension *more, tl_table_id id, tl_table *given) {
    if (!given || given->len == 0) return true;
    TL_AUTO tl_table *before = table_so_far(ctx, more, id);
    TL_AUTO tl_table *tracks = table_so_far(ctx, more, &tl_track_table);
    if (!before || !tracks) return false;
    const tl_free_ids first = {
        .slice_id = first_free(ctx, before, "id"),
        .track_id = TL_MAX(first_free(ctx, tracks, "id"), first_free(ctx, before, "track_id")),
        .owner = (int64_t)before->len,
    };
    TL_AUTO tl_added *added = tl_added_new(ctx, more->base, id, given, first);
    if (!added) return false;
    if (id == &tl_slice_table && !flag_lossy(ctx, more->base, added->rows)) return false;

    if (added->args->len && !append(ctx, more, id->args, added->args)) return false;
    return append(ctx, more, id, added->rows) && append(ctx, more, &tl_track_table, added->tracks);
}

static bool add_warning(tl_ctx *ctx, extension *more, const char *warning) {
    const tl_value text = {TL_STRING, 0, tl_str_of(warning)};
    TL_AUTO tl_table *given = tl_table_new(ctx, NULL, 1);
    if (!given || !tl_table_put(ctx, given, "text", tl_value_repeat(ctx, text, 1))) return false;
    TL_AUTO tl_table *note = tl_conform_table(ctx, &tl_notes_table, given);
    return note && append(ctx, more, &tl_notes_table, note);
}

/* A new pool with the names of `earlier`, which may be NULL, and `names`. */
static tl_pool *pool_of(tl_ctx *ctx, const tl_pool *earlier, tl_names names) {
    TL_AUTO tl_pool *pool = tl_pool_new(ctx);
    if (!pool) return NULL;
    for (size_t id = 1; earlier && id < earlier->strings.len; id++)
        tl_pool_intern(ctx, pool, tl_pool_get(earlier, id));
    for (size_t i = 0; i < names.len; i++) tl_pool_intern(ctx, pool, tl_str_of(names.at[i]));
    return tl_ctx_ok(ctx) ? tl_ref(pool) : NULL;
}

/* Extending an extension starts from its tables, so that no chain of them grows. */
static extension *extension_new(tl_ctx *ctx, tl_trace *trace, const tl_addition *addition) {
    static const extension nothing = {0};
    const extension *earlier = extension_of(trace) ? extension_of(trace) : &nothing;
    TL_AUTO extension *more =
        tl_new(ctx, sizeof *more + tl_schema_len() * sizeof(tl_table *), destroy);
    if (!more) return NULL;
    more->base = tl_ref(tl_trace_origin(trace));
    for (int i = 0; earlier != &nothing && i < tl_schema_len(); i++)
        more->tables[i] = tl_ref(earlier->tables[i]);
    more->sources.read = pool_of(ctx, earlier->sources.read, addition->read);
    more->sources.asked = pool_of(ctx, earlier->sources.asked, addition->asked);
    return tl_ctx_ok(ctx) ? tl_ref(more) : NULL;
}

tl_trace *tl_trace_with(tl_ctx *ctx, tl_trace *trace, const tl_addition *addition) {
    TL_AUTO extension *more = extension_new(ctx, trace, addition);
    if (!more) return NULL;
    if (!add_rows(ctx, more, &tl_slice_table, addition->slices)) return NULL;
    if (!add_rows(ctx, more, &tl_counter_table, addition->counters)) return NULL;
    for (size_t i = 0; i < addition->warnings.len; i++)
        if (!add_warning(ctx, more, addition->warnings.at[i])) return NULL;

    TL_AUTO tl_trace *whole = tl_trace_new(ctx, &provider, more);
    if (!whole) return NULL;
    whole->base = more->base;
    whole->format = more->base->format;
    whole->cpu_count = more->base->cpu_count;
    whole->start_ts = more->base->start_ts;
    whole->end_ts = more->base->end_ts;
    return trace->whole ? tl_trace_window_like(ctx, whole, trace) : tl_ref(whole);
}
