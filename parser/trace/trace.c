/* A trace's cache of tables, and the names that are looked up by utid and upid. */
#include "parser/trace/trace.h"

static void destroy(void *block) {
    tl_trace *trace = block;
    for (int id = 0; id < tl_schema_len(); id++) tl_unref(trace->tables[id]);
    for (int id = 0; trace->window_indexes && id < tl_schema_len(); id++)
        tl_unref(trace->window_indexes[id]);
    tl_unref(trace->window_indexes);
    TL_EACH (other, &trace->others) tl_unref(*other);
    tl_unref(trace->others.at);
    tl_unref(trace->names);
    tl_unref(trace->read);
    tl_unref(trace->asked);
    tl_unref(trace->state);
    tl_unref(trace->whole);
}

tl_trace *tl_trace_new(tl_ctx *ctx, const tl_provider *provider, void *state) {
    size_t tables = (size_t)tl_schema_len();
    TL_AUTO tl_trace *trace = tl_new(ctx, sizeof *trace + tables * sizeof(tl_table *), destroy);
    if (!trace) return NULL;
    *trace = (tl_trace){.provider = provider, .state = tl_ref(state)};
    trace->window_indexes = tl_zeros(ctx, tables, sizeof(void *));
    return trace->window_indexes ? tl_ref(trace) : NULL;
}

/* A script can make any number of windows, so it pays for their tables. */
static tl_ctx context_of(const tl_trace *trace, const tl_ctx *ctx) {
    return (tl_ctx){.budget = trace->whole ? ctx->budget : NULL, .cancel = ctx->cancel};
}

/* Borrowed. */
static tl_table *kept_table(tl_ctx *ctx, tl_trace *trace, tl_table_id id) {
    if (trace->tables[id->index]) return trace->tables[id->index];
    tl_ctx own = context_of(trace, ctx);
    tl_table *table = trace->provider->table(&own, trace, id);
    tl_ctx_adopt(ctx, &own);
    tl_unref(trace->tables[id->index]); /* the provider may have filled it too */
    return trace->tables[id->index] = table;
}

static tl_table *belonging_to(tl_ctx *ctx, tl_trace *trace, const tl_table *table) {
    tl_table *copy = table ? tl_table_copy(ctx, table) : NULL;
    if (copy) copy->trace = tl_ref(trace);
    return copy;
}

tl_table *tl_trace_table(tl_ctx *ctx, tl_trace *trace, tl_table_id id) {
    return belonging_to(ctx, trace, kept_table(ctx, trace, id));
}

tl_table *tl_trace_table_until(tl_ctx *ctx, tl_trace *trace, tl_table_id id, int64_t ts) {
    const tl_provider *provider = trace->provider;
    const tl_table *enough = provider->beginning ? provider->beginning(trace, id, ts) : NULL;
    return enough ? belonging_to(ctx, trace, enough) : tl_trace_table(ctx, trace, id);
}

tl_table *tl_trace_events(tl_ctx *ctx, tl_trace *trace, const char *name) {
    tl_ctx own = context_of(trace, ctx);
    TL_AUTO tl_table *table = trace->provider->events(&own, trace, name);
    tl_ctx_adopt(ctx, &own);
    return belonging_to(ctx, trace, table);
}

static tl_table *only_affecting(tl_ctx *ctx, tl_table *loss, tl_table_set tables) {
    const tl_column *affects = tl_table_column(loss, "affects");
    TL_AUTO int32_t *rows = tl_array(ctx, loss->len, sizeof *rows);
    if (!rows) return NULL;
    size_t len = 0;
    tl_map counts = {0}; /* by name, since thousands of gaps have the same few */
    for (size_t row = 0; row < loss->len; row++) {
        tl_cell name = tl_column_get(affects, row);
        if (name != TL_NIL && tl_map_get(&counts, name, -1) < 0) {
            tl_table_id harmed = tl_schema_find(tl_pool_get(affects->kind.pool, name).at);
            tl_map_put(ctx, &counts, name, !harmed || tl_tables_are_made_of(tables, harmed));
        }
        if (tl_map_get(&counts, name, true)) rows[len++] = (int32_t)row;
    }
    tl_map_free(&counts);
    if (!tl_ctx_ok(ctx)) return NULL;
    TL_AUTO tl_column *kept = tl_column_of_rows(ctx, rows, len);
    return kept ? tl_table_take(ctx, loss, kept) : NULL;
}

tl_table *tl_trace_losses(tl_ctx *ctx, tl_trace *trace, tl_table_set tables) {
    if (tl_table_set_is_all(tables)) return tl_trace_table(ctx, trace, &tl_loss_table);
    tl_ctx own = context_of(trace, ctx);
    TL_AUTO tl_table *known = trace->provider->loss
                                  ? trace->provider->loss(&own, trace, tables)
                                  : trace->provider->table(&own, trace, &tl_loss_table);
    tl_ctx_adopt(ctx, &own);
    TL_AUTO tl_table *affecting = known ? only_affecting(ctx, known, tables) : NULL;
    return belonging_to(ctx, trace, affecting);
}

bool tl_trace_has(const tl_trace *trace, const char *table_or_event) {
    return trace->provider->has(trace, table_or_event);
}

enum { TID, THREAD_NAME, UPID, IS_MAIN_THREAD, PID, PROCESS_NAME, LOOKED_UP };

const char *const tl_looked_up_names[] = {"tid", "thread_name",  "upid", "is_main_thread",
                                          "pid", "process_name", NULL};

/* Reorders a table so that its row number is its `key`. Those of a loaded trace already are. */
static tl_table *by_id(tl_ctx *ctx, tl_table *table, const char *key) {
    enum { LARGEST_ID = 1 << 24 };
    const tl_column *ids = tl_table_column(table, key);
    if (tl_column_is_row_numbers(ids)) return tl_ref(table);
    size_t len = 0;
    for (size_t row = 0; row < ids->len; row++) {
        tl_cell id = tl_column_get(ids, row);
        if (id < 0 || id > LARGEST_ID) {
            tl_fail(ctx, TL_MISUSE, "each %s must be an integer from 0 to %d", key, LARGEST_ID);
            return NULL;
        }
        len = TL_MAX(len, (size_t)id + 1);
    }
    TL_AUTO int32_t *rows = tl_array(ctx, len, sizeof *rows);
    if (!rows) return NULL;
    for (size_t id = 0; id < len; id++) rows[id] = TL_NIL32;
    for (size_t row = 0; row < ids->len; row++) rows[tl_column_get(ids, row)] = (int32_t)row;
    TL_AUTO tl_column *order = tl_column_of_rows(ctx, rows, len);
    return order ? tl_table_take(ctx, table, order) : NULL;
}

/* A holder for the looked-up columns, each indexed by its id; their lengths differ. */
static tl_table *gather_names(tl_ctx *ctx, tl_trace *trace) {
    static const char *const sources[LOOKED_UP] = {"tid", "name", "upid", "is_main_thread",
                                                   "pid", "name"};
    tl_table *threads = kept_table(ctx, trace, &tl_thread_table);
    tl_table *processes = kept_table(ctx, trace, &tl_process_table);
    if (!threads || !processes) return NULL;
    TL_AUTO tl_table *by_utid = by_id(ctx, threads, "utid");
    TL_AUTO tl_table *by_upid = by_id(ctx, processes, "upid");
    TL_AUTO tl_table *names = tl_table_new(ctx, NULL, 0);
    if (!by_utid || !by_upid || !names) return NULL;
    for (int i = 0; i < LOOKED_UP; i++) {
        tl_column *column = tl_table_column(i < PID ? by_utid : by_upid, sources[i]);
        if (!tl_table_put(ctx, names, tl_looked_up_names[i], tl_ref(column))) return NULL;
    }
    return tl_ref(names);
}

static tl_column *id_column(const tl_table *table, const char *name) {
    tl_column *column = tl_table_column(table, name);
    return column && (column->kind.type == TL_INT || column->kind.type == TL_NONE) ? column : NULL;
}

/* Which of the looked-up names this is, if the table can have it; else -1. */
static int looked_up(const tl_table *table, const char *name) {
    for (int i = 0; table->trace && i < LOOKED_UP; i++)
        if (strcmp(name, tl_looked_up_names[i]) == 0)
            return id_column(table, "utid") || (i >= PID && id_column(table, "upid")) ? i : -1;
    return -1;
}

/* The hidden table that has this column for the table's rows, or NULL. */
static tl_table_id keeper_of(const tl_table *table, const char *name) {
    if (!table->source_rows || !table->trace) return NULL;
    const tl_column_def *def = tl_column_def_named(table->source, name);
    return def ? tl_table_set_next(def->kept_in, NULL) : NULL;
}

static tl_column *lazy_column(tl_ctx *ctx, const tl_table *table, const char *name) {
    const tl_table *kept = kept_table(ctx, tl_trace_origin(table->trace), keeper_of(table, name));
    return kept ? tl_column_view(ctx, tl_table_column(kept, name), table->source_rows) : NULL;
}

bool tl_trace_has_column(const tl_table *table, const char *name) {
    return tl_table_column(table, name) || looked_up(table, name) >= 0 || keeper_of(table, name);
}

tl_column *tl_trace_column(tl_ctx *ctx, const tl_table *table, const char *name) {
    tl_column *stored = tl_table_column(table, name);
    if (stored) return tl_ref(stored);
    if (keeper_of(table, name)) return lazy_column(ctx, table, name);
    int which = looked_up(table, name);
    if (which < 0) {
        tl_fail(ctx, TL_MISUSE, "no column '%s'", name);
        return NULL;
    }
    tl_trace *root = tl_trace_root(table->trace);
    if (!root->names && !(root->names = gather_names(ctx, root))) return NULL;
    const tl_field *names = root->names->fields.at;

    tl_column *utids = id_column(table, "utid"), *upids = id_column(table, "upid");
    if (which < PID) return tl_column_view(ctx, names[which].column, utids);
    if (upids) return tl_column_view(ctx, names[which].column, upids);
    TL_AUTO tl_column *of_thread = tl_column_view(ctx, names[which].column, names[UPID].column);
    return of_thread ? tl_column_view(ctx, of_thread, utids) : NULL;
}
