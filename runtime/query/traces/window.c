/* A window: a trace whose tables are those of another, restricted to a stretch of time. */
#include "runtime/query/traces/window.h"
#include "runtime/query/ops/combine.h"
#include "runtime/query/ops/timeline.h"
#include "runtime/query/traces/readings.h"
#include "runtime/query/traces/spans.h"

typedef struct {
    int64_t from, to;
} bounds;

static bool put_cells(tl_ctx *ctx, tl_table *table, const char *name, const char *unit,
                      tl_cell *cells) {
    return tl_table_put(ctx, table, name,
                        tl_column_of_cells(ctx, tl_kind_of(TL_INT, unit), cells, table->len));
}

static bool recompute_self_dur(tl_ctx *ctx, tl_table *slices, const char *column) {
    static const char *const parent_id = "parent_id", *const id = "id";
    TL_AUTO tl_groups *parents = NULL;
    TL_AUTO tl_groups *own = NULL;

    if (!tl_groups_match(ctx, slices, slices, &(tl_by){{&parent_id, 1}, &id}, &parents, &own))
        return false;
    TL_AUTO tl_cell *dur = tl_column_cells(ctx, tl_table_column(slices, "dur"));
    TL_AUTO uint64_t *children = tl_zeros(ctx, own->count, sizeof *children);
    if (!dur || !children) return false;
    for (size_t row = 0; row < slices->len; row++) children[parents->of_row[row]] += dur[row];
    for (size_t row = 0; row < slices->len; row++)
        if (own->of_row[row] != TL_NO_GROUP)
            dur[row] -= (tl_cell)TL_MIN(children[own->of_row[row]], (uint64_t)dur[row]);
    return put_cells(ctx, slices, column, "ns", dur);
}

static int64_t clamp(int64_t ts, const bounds *window) {
    return TL_MAX(window->from, TL_MIN(ts, window->to));
}

static bool clip_second_interval(tl_ctx *ctx, tl_table *table, const tl_window_rule *rule,
                                 const bounds *window) {
    TL_AUTO tl_cell *ts = tl_column_cells(ctx, tl_table_column(table, rule->second_ts));
    TL_AUTO tl_cell *dur = tl_column_cells(ctx, tl_table_column(table, rule->second_dur));
    if (!ts || !dur) return false;
    for (size_t row = 0; row < table->len; row++) {
        if (ts[row] == TL_NIL) continue;
        int64_t end = tl_timeline_end(ctx, ts[row], dur[row], row);
        ts[row] = clamp(ts[row], window);
        if (dur[row] != TL_NIL) dur[row] = clamp(end, window) - ts[row];
    }
    return tl_ctx_ok(ctx) && put_cells(ctx, table, rule->second_ts, "ts", ts) &&
           put_cells(ctx, table, rule->second_dur, "ns", dur);
}

/* Forgets the readings in `last` whose thread or process, named by `key`, had ended by `ts`. */
static bool drop_dead(tl_ctx *ctx, tl_table *readings, tl_table_id owners, const char *key,
                      int64_t ts, int32_t *last, size_t len) {
    if (!tl_trace_has_column(readings, key)) return true;
    TL_AUTO tl_table *lives = tl_trace_table(ctx, readings->trace, owners);
    tl_condition over = {"end_ts", NULL, TL_LE, &(tl_value){TL_INT, ts}, 1};
    TL_AUTO tl_table *ended = lives ? tl_query_where(ctx, lives, &over, 1) : NULL;
    TL_AUTO tl_table *candidates = ended ? tl_query_take(ctx, readings, last, len) : NULL;
    TL_AUTO tl_groups *mine = NULL;
    TL_AUTO tl_groups *theirs = NULL;
    if (!candidates ||
        !tl_groups_match(ctx, candidates, ended, &(tl_by){{&key, 1}, &key}, &mine, &theirs))
        return false;
    for (size_t i = 0; i < len; i++)
        if ((size_t)mine->of_row[i] != mine->count - 1) last[i] = TL_NIL32;
    return true;
}

/* A block with each group's last reading before `from`; TL_NIL32 if none is needed. */
static int32_t *last_readings(tl_ctx *ctx, tl_table *readings, const tl_groups *groups,
                              const tl_cell *ts, int64_t from) {
    TL_AUTO int32_t *last = tl_nil_rows(ctx, groups->count);
    if (!last) return NULL;
    for (size_t row = 0; row < readings->len; row++) {
        int32_t *best = &last[groups->of_row[row]];
        if (ts[row] <= from && (*best == TL_NIL32 || ts[row] >= ts[*best])) *best = (int32_t)row;
    }
    for (size_t group = 0; group < groups->count; group++)
        if (last[group] != TL_NIL32 && ts[last[group]] == from) last[group] = TL_NIL32;
    if (!drop_dead(ctx, readings, &tl_process_table, "upid", from, last, groups->count) ||
        !drop_dead(ctx, readings, &tl_thread_table, "utid", from, last, groups->count))
        return NULL;
    return tl_ref(last);
}

/* Restamps the readings that carry in, so that clipping keeps them. They precede the window in a
 * table that is in time order, so it stays so. */
static tl_table *carry_in(tl_ctx *ctx, tl_table *readings, tl_names by, int64_t from) {
    TL_AUTO tl_groups *groups = tl_groups_of(ctx, readings, by);
    TL_AUTO tl_cell *ts = tl_column_cells(ctx, tl_table_column(readings, "ts"));
    TL_AUTO int32_t *last = groups && ts ? last_readings(ctx, readings, groups, ts, from) : NULL;
    TL_AUTO tl_table *result = last ? tl_table_copy(ctx, readings) : NULL;
    if (!result) return NULL;
    for (size_t group = 0; group < groups->count; group++)
        if (last[group] != TL_NIL32) ts[last[group]] = from;
    return put_cells(ctx, result, "ts", "ts", ts) ? tl_ref(result) : NULL;
}

/* A provider's tables belong to no trace. `table` is a fresh one, or NULL. */
static tl_table *detached(tl_table *table) {
    if (!table) return NULL;
    tl_unref(table->trace);
    table->trace = NULL;
    return tl_ref(table);
}

static tl_table *with_readings_carried_in(tl_ctx *ctx, tl_table *table, tl_table_id id,
                                          const bounds *window) {
    TL_AUTO const char **names = tl_array(ctx, table->fields.len, sizeof *names);
    if (!names) return NULL;
    tl_names by = {names, 0};
    for (tl_str rest = tl_str_of(id->window.carried_by); rest.len;) {
        tl_str key = tl_str_cut(&rest, ' ');
        TL_EACH (field, &table->fields)
            if (tl_str_equal(key, tl_str_of(field->name))) names[by.len++] = field->name;
    }
    if (!by.len) return tl_ref(table);
    TL_AUTO tl_table *near = tl_readings_near(ctx, table, id, by, window->from, window->to);
    return near ? carry_in(ctx, near, by, window->from) : NULL;
}

static tl_table *window_table(tl_ctx *ctx, tl_trace *trace, tl_table_id id) {
    const bounds *window = trace->state;
    const tl_window_rule *rule = &id->window;
    TL_AUTO tl_table *whole = tl_trace_table_until(ctx, trace->whole, id, window->to);
    if (!whole || rule->stays_whole || !tl_column_def_named(id, "ts")) return detached(whole);

    TL_AUTO tl_table *near = rule->carried_by
                                 ? with_readings_carried_in(ctx, whole, id, window)
                                 : tl_rows_near(ctx, whole, id, window->from, window->to);
    if (!near) return NULL;
    TL_AUTO tl_table *clipped =
        tl_query_clip(ctx, near, window->from, window->to, rule->keeps_unplaced);
    if (!clipped) return NULL;
    if (rule->second_ts && !clip_second_interval(ctx, clipped, rule, window)) return NULL;
    if (rule->self_dur && !recompute_self_dur(ctx, clipped, rule->self_dur)) return NULL;
    return detached(clipped);
}

/* Events are instants: a field named `dur` is their own business, so they are filtered. */
static tl_table *window_events(tl_ctx *ctx, tl_trace *trace, const char *name) {
    const bounds *window = trace->state;
    const tl_condition inside[] = {{"ts", NULL, TL_GE, &(tl_value){TL_INT, window->from}, 1},
                                   {"ts", NULL, TL_LT, &(tl_value){TL_INT, window->to}, 1}};
    TL_AUTO tl_table *whole = tl_trace_events(ctx, trace->whole, name);
    TL_AUTO tl_table *events = whole ? tl_query_where(ctx, whole, inside, TL_COUNT(inside)) : NULL;
    return detached(events);
}

static tl_table *window_loss(tl_ctx *ctx, tl_trace *trace, tl_table_set tables) {
    const bounds *window = trace->state;
    TL_AUTO tl_table *whole = tl_trace_losses(ctx, trace->whole, tables);
    TL_AUTO tl_table *clipped =
        whole ? tl_query_clip(ctx, whole, window->from, window->to, true) : NULL;
    return detached(clipped);
}

static bool window_has(const tl_trace *trace, const char *name) {
    return tl_trace_has(trace->whole, name);
}

static const char *window_event_name(const tl_trace *trace, size_t index) {
    return trace->whole->provider->event_name(trace->whole, index);
}

static const tl_provider provider = {window_table, window_events, window_has, window_event_name,
                                     window_loss};

tl_trace *tl_trace_window(tl_ctx *ctx, tl_trace *trace, int64_t from, int64_t to) {
    TL_AUTO bounds *window = tl_array(ctx, 1, sizeof *window);
    if (!window) return NULL;
    const bounds outer = trace->whole ? *(bounds *)trace->state : (bounds){INT64_MIN, INT64_MAX};
    *window = (bounds){clamp(from, &outer), clamp(to, &outer)};
    /* Past the end nothing was recorded, so no reading carries in there. */
    if (window->from > trace->end_ts) window->to = window->from;

    tl_trace *part = tl_trace_new(ctx, &provider, window);
    if (!part) return NULL;
    const bounds recorded = {trace->start_ts, trace->end_ts};
    part->format = trace->format;
    part->cpu_count = trace->cpu_count;
    part->start_ts = clamp(window->from, &recorded);
    part->end_ts = clamp(window->to, &recorded);
    part->whole = tl_ref(tl_trace_root(trace));
    return part;
}

tl_trace *tl_trace_window_like(tl_ctx *ctx, tl_trace *trace, const tl_trace *window) {
    const bounds *same = window->state;
    return tl_trace_window(ctx, trace, same->from, same->to);
}
