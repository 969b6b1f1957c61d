/* Checking and completing the rows of `trace:with`.
 *
 * A given column that the schema's table has keeps its meaning, unless it is one that is worked out
 * here. Every other column becomes an arg. */
#include "runtime/query/traces/added.h"

#include "runtime/query/core/convert.h"
#include "runtime/query/core/entries.h"
#include "runtime/query/ops/timeline.h"
#include "runtime/query/traces/fixture.h"

#include <inttypes.h>

typedef struct {
    const char *required[4];
    const char *order[3];
    const char *worked_out[7];
} rules;

/* A slice's cpu is worked out as nil: it would split a thread's track, and its nesting, by CPU. */
static const rules slice_rules = {
    {"ts", "dur", "name"},
    {"ts", "-dur"},
    {"id", "self_dur", "depth", "parent_id", "track_id", "cpu"},
};
static const rules counter_rules = {{"ts", "name", "value"}, {"ts"}, {"track_id"}};

/* What a row that leaves the column nil gets. */
static const struct {
    const char *name;
    tl_value value;
} defaults[] = {
    {"open", {TL_BOOL, false}},
    {"lossy", {TL_BOOL, false}},
    {"kind", {TL_STRING, 0, {"marker", sizeof "marker" - 1}}},
};

static const rules *rules_of(tl_table_id id) {
    return id == &tl_slice_table ? &slice_rules : &counter_rules;
}

static void destroy(void *block) {
    tl_added *added = block;
    tl_unref(added->rows);
    tl_unref(added->tracks);
    tl_unref(added->args);
}

/* Whether the given column of that name fills the table's, rather than becoming an arg. */
static bool is_taken(tl_table_id id, const tl_table *given, const char *name) {
    if (tl_names_find(tl_names_of(rules_of(id)->worked_out), name) >= 0) return false;
    /* Kernel events have both, which say where a reading was taken and not what it is of. */
    bool from_events =
        id == &tl_counter_table && tl_table_column(given, "utid") && tl_table_column(given, "cpu");
    if (from_events && (strcmp(name, "utid") == 0 || strcmp(name, "cpu") == 0)) return false;
    for (const tl_column_def *def = id->columns; def->name; def++)
        if (strcmp(def->name, name) == 0) return true;
    return false;
}

static bool put_default(tl_ctx *ctx, tl_table *rows, const char *name, tl_value value) {
    tl_column *column = tl_table_column(rows, name);
    if (!column) return true;
    TL_AUTO tl_column *fallback = tl_value_repeat(ctx, value, rows->len);
    return fallback && tl_table_put(ctx, rows, name, tl_column_coalesce(ctx, column, fallback));
}

/* The schema's columns, filled from the given ones and the defaults. */
static tl_table *schema_rows(tl_ctx *ctx, tl_table_id id, const tl_table *given) {
    TL_AUTO tl_table *taken = tl_table_new(ctx, NULL, given->len);
    if (!taken) return NULL;
    TL_EACH (field, &given->fields)
        if (is_taken(id, given, field->name) &&
            !tl_table_put(ctx, taken, field->name, tl_ref(field->column)))
            return NULL;
    TL_AUTO tl_table *rows = tl_conform_table(ctx, id, taken);
    if (!rows) return NULL;
    for (size_t i = 0; i < TL_COUNT(defaults); i++)
        if (!put_default(ctx, rows, defaults[i].name, defaults[i].value)) return NULL;

    const tl_column *value = id == &tl_counter_table ? tl_table_column(given, "value") : NULL;
    if (value && value->kind.unit[0] &&
        !put_default(ctx, rows, "unit", (tl_value){TL_STRING, 0, tl_str_of(value->kind.unit)}))
        return NULL;
    return tl_ref(rows);
}

static bool check_required(tl_ctx *ctx, tl_table_id id, const tl_table *rows) {
    const char *const *required = rules_of(id)->required;
    for (const char *const *name = required; *name; name++) {
        const tl_column *column = tl_table_column(rows, *name);
        for (size_t row = 0; row < rows->len; row++)
            if (tl_column_get(column, (tl_cell)row) == TL_NIL)
                return tl_fail(ctx, TL_MISUSE, "row %zu of %s has no '%s'", row + 1, id->name,
                               *name);
    }
    return true;
}

static bool check_slices(tl_ctx *ctx, const tl_table *slices) {
    const tl_column *ts = tl_table_column(slices, "ts");
    const tl_column *dur = tl_table_column(slices, "dur");
    const tl_column *utid = tl_table_column(slices, "utid");
    const tl_column *track_name = tl_table_column(slices, "track_name");
    for (tl_cell row = 0; (size_t)row < slices->len && tl_ctx_ok(ctx); row++) {
        tl_timeline_end(ctx, tl_column_get(ts, row), tl_column_get(dur, row), row);
        if (tl_column_get(utid, row) == TL_NIL && tl_column_get(track_name, row) == TL_NIL)
            tl_fail(ctx, TL_MISUSE, "row %" PRId64 " of slice has neither 'utid' nor 'track_name'",
                    row + 1);
    }
    return tl_ctx_ok(ctx);
}

/* A tid in the place of a utid is the likely slip. `owners` is the table whose ids `key` holds. */
static bool check_ids(tl_ctx *ctx, tl_trace *trace, tl_table_id id, const tl_table *rows,
                      tl_table_id owners, const char *key) {
    TL_AUTO tl_table *known = tl_trace_table(ctx, trace, owners);
    TL_AUTO tl_groups *mine = NULL;
    TL_AUTO tl_groups *theirs = NULL;
    if (!known || !tl_groups_match(ctx, rows, known, &(tl_by){{&key, 1}, &key}, &mine, &theirs))
        return false;
    const tl_column *ids = tl_table_column(rows, key);
    for (size_t row = 0; row < rows->len; row++) {
        tl_cell cell = tl_column_get(ids, (tl_cell)row);
        if (cell != TL_NIL && (size_t)mine->of_row[row] == mine->count - 1)
            return tl_fail(ctx, TL_MISUSE,
                           "row %zu of %s has the '%s' %" PRId64 ", which is not in trace.%s",
                           row + 1, id->name, key, cell, owners->name);
    }
    return true;
}

static bool check_rows(tl_ctx *ctx, tl_trace *trace, tl_table_id id, const tl_table *given,
                       const tl_table *rows) {
    static const char *const keys[] = {"utid", "upid"};
    for (size_t i = 0; i < TL_COUNT(keys); i++)
        if (tl_table_column(given, keys[i]) && is_taken(id, given, keys[i]) &&
            tl_is_foreign_id(given, &(tl_table){.trace = trace}, keys[i]))
            return tl_fail(ctx, TL_MISUSE, "the '%s' of %s is that of another trace", keys[i],
                           id->name);
    if (!check_required(ctx, id, rows)) return false;
    if (id == &tl_slice_table && !check_slices(ctx, rows)) return false;
    return check_ids(ctx, trace, id, rows, &tl_thread_table, "utid") &&
           check_ids(ctx, trace, id, rows, &tl_process_table, "upid");
}

/* A row on a thread belongs to that thread's process. */
static bool put_processes(tl_ctx *ctx, tl_trace *trace, tl_table *rows) {
    TL_AUTO tl_table *threads = tl_table_new(ctx, trace, rows->len);
    if (!threads || !tl_table_put(ctx, threads, "utid", tl_ref(tl_table_column(rows, "utid"))))
        return false;
    TL_AUTO tl_column *upids = tl_trace_column(ctx, threads, "upid");
    if (!upids) return false;
    return tl_table_put(ctx, rows, "upid",
                        tl_column_coalesce(ctx, upids, tl_table_column(rows, "upid")));
}

/* Rows share a track if they agree in every column that shows their track's. Puts track_id into the
 * rows, sets added->tracks, and returns each row's track as its group. */
static tl_groups *assign_tracks(tl_ctx *ctx, tl_table_id id, tl_added *added, int64_t first_id) {
    TL_AUTO tl_table *shown = tl_table_new(ctx, NULL, added->rows->len);
    TL_AUTO const char **names = tl_array(ctx, added->rows->fields.len, sizeof *names);
    if (!shown || !names) return NULL;
    for (const tl_column_def *def = id->columns; def->name; def++) {
        if (!def->of_track) continue;
        names[shown->fields.len] = def->of_track;
        tl_column *column = tl_table_column(added->rows, def->name);
        if (!tl_table_put(ctx, shown, def->of_track, tl_ref(column))) return NULL;
    }
    TL_AUTO tl_grouper *grouper = tl_grouper_new(ctx, shown, (tl_names){names, shown->fields.len});
    TL_AUTO tl_groups *groups = grouper ? tl_grouper_finish(ctx, grouper) : NULL;
    TL_AUTO tl_table *tracks = groups ? tl_grouper_keys(ctx, grouper) : NULL;
    if (!tracks) return NULL;

    const tl_value type = {TL_STRING, 0, TL_STR("script")};
    TL_AUTO tl_column *ids = tl_column_count_from(ctx, first_id, tracks->len);
    TL_AUTO tl_column *of_row = tl_column_of_rows(ctx, groups->of_row, groups->len);
    if (!ids || !of_row || !tl_table_put(ctx, tracks, "id", tl_ref(ids)) ||
        !tl_table_put(ctx, tracks, "type", tl_value_repeat(ctx, type, tracks->len)) ||
        !tl_table_put(ctx, added->rows, "track_id", tl_column_view(ctx, ids, of_row)))
        return NULL;
    added->tracks = tl_conform_table(ctx, &tl_track_table, tracks);
    return added->tracks ? tl_ref(groups) : NULL;
}

/* The entries for one column, of the rows in which it is not nil. A boolean becomes 0 or 1. */
static tl_table *entries_of(tl_ctx *ctx, const tl_field *field, tl_column *owners) {
    const tl_column *column = field->column;
    const char *holder = "integer";
    if (tl_type_is_real(column->kind.type)) holder = "real";
    if (column->kind.type == TL_STRING) holder = "text";
    TL_AUTO tl_cell *cells = tl_column_cells(ctx, column);
    TL_AUTO tl_table *entries = tl_table_new(ctx, NULL, column->len);
    if (!cells || !entries) return NULL;
    tl_kind kind = column->kind;
    if (kind.type == TL_BOOL) kind.type = TL_INT;

    const tl_value key = {TL_STRING, 0, tl_str_of(field->name)};
    if (!tl_table_put(ctx, entries, "owner", tl_ref(owners)) ||
        !tl_table_put(ctx, entries, "key", tl_value_repeat(ctx, key, column->len)) ||
        !tl_table_put(ctx, entries, holder, tl_column_of_cells(ctx, kind, cells, column->len)))
        return NULL;
    const tl_condition has_value = {holder, NULL, TL_NE, &(tl_value){TL_NONE}, 1};
    TL_AUTO tl_table *present = tl_query_where(ctx, entries, &has_value, 1);
    return present ? tl_conform_table(ctx, &tl_slice_args_table, present) : NULL;
}

static tl_table *args_of(tl_ctx *ctx, tl_table_id id, const tl_table *given, tl_column *owners) {
    TL_AUTO tl_table *args = tl_conform_table(ctx, &tl_slice_args_table, &(tl_table){0});
    TL_EACH (field, &given->fields) {
        if (!args || is_taken(id, given, field->name)) continue;
        TL_AUTO tl_table *so_far = args;
        TL_AUTO tl_table *entries = entries_of(ctx, field, owners);
        args = entries ? tl_query_concat(ctx, so_far, entries) : NULL;
    }
    return tl_ref(args);
}

/* Sets added->rows to the rows in their order, each of which still knows the owner of its args. */
static bool put_in_order(tl_ctx *ctx, tl_table_id id, tl_table *rows, tl_added *added) {
    TL_AUTO tl_table *sorted = tl_query_sort_by_names(ctx, rows, tl_names_of(rules_of(id)->order));
    added->rows = sorted ? tl_table_copy(ctx, sorted) : NULL;
    return added->rows != NULL;
}

tl_added *tl_added_new(tl_ctx *ctx, tl_trace *trace, tl_table_id id, tl_table *given,
                       tl_free_ids first) {
    TL_AUTO tl_added *added = tl_new(ctx, sizeof *added, destroy);
    TL_AUTO tl_table *rows = schema_rows(ctx, id, given);
    if (!added || !rows || !check_rows(ctx, trace, id, given, rows)) return NULL;
    if (!put_processes(ctx, trace, rows)) return NULL;

    rows->source = id;
    rows->source_rows = tl_column_count_from(ctx, first.owner, rows->len);
    if (!rows->source_rows) return NULL;
    added->args = args_of(ctx, id, given, rows->source_rows);
    if (!added->args || !put_in_order(ctx, id, rows, added)) return NULL;

    TL_AUTO tl_groups *tracks = assign_tracks(ctx, id, added, first.track_id);
    if (!tracks) return NULL;
    if (id == &tl_slice_table && !tl_nest_slices(ctx, added->rows, tracks, first.slice_id))
        return NULL;
    return tl_ref(added);
}
