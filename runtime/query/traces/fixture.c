/* The provider behind tracelua.trace{...}. */
#include "runtime/query/traces/fixture.h"

#include "runtime/query/core/convert.h"

typedef struct {
    char *name;
    tl_table *table;
} event_table;

typedef struct {
    TL_VEC(event_table) events;
    tl_table *tables[]; /* by their index */
} fixture;

static void destroy(void *block) {
    fixture *f = block;
    for (int i = 0; i < tl_schema_len(); i++) tl_unref(f->tables[i]);
    TL_EACH (events, &f->events) {
        tl_unref(events->name);
        tl_unref(events->table);
    }
    tl_unref(f->events.at);
}

static const tl_column_def event_columns[] = {
    {"ts", TL_INT, "ts"}, {"cpu", TL_INT, "id"}, {"utid", TL_INT, "id"}, {0}};

/* The given column in the type and unit of its definition; nils if it is not given. */
static tl_column *conform(tl_ctx *ctx, const tl_table *given, const tl_column_def *def,
                          const char *table_name) {
    tl_column *column = tl_table_column(given, def->name);
    tl_kind kind = tl_kind_of(def->type, def->unit);
    tl_type type = column ? column->kind.type : TL_NONE, both;
    TL_AUTO tl_pool *pool = kind.pool = def->type == TL_STRING ? tl_pool_new(ctx) : NULL;
    if (!tl_type_unify(type, def->type, &both))
        tl_fail(ctx, TL_MISUSE, "%s.%s must hold %s, not %s", table_name, def->name,
                tl_type_plural(def->type), tl_type_plural(type));
    if (!tl_ctx_ok(ctx)) return NULL;
    if (type == TL_NONE) return tl_column_repeat(ctx, kind, TL_NIL, given->len);

    TL_AUTO tl_column *none = tl_column_repeat(ctx, kind, TL_NIL, 0);
    if (!none) return NULL;
    TL_AUTO tl_column *typed = def->type == TL_INT ? tl_query_integers(ctx, given, def->name)
                                                   : tl_column_concat(ctx, "", none, column);
    return typed ? tl_column_with_unit(ctx, typed, def->unit) : NULL;
}

static tl_table *conformed(tl_ctx *ctx, const tl_table *given, const tl_column_def *columns,
                           const char *name) {
    TL_AUTO tl_table *table = tl_table_new(ctx, NULL, given->len);
    for (const tl_column_def *def = columns; table && def->name; def++)
        if (!tl_table_put(ctx, table, def->name, conform(ctx, given, def, name))) return NULL;
    return tl_ref(table);
}

tl_table *tl_conform_table(tl_ctx *ctx, tl_table_id id, const tl_table *table) {
    return conformed(ctx, table, id->columns, id->name);
}

static tl_table *schema_table(tl_ctx *ctx, tl_table_id id, const tl_table *given) {
    TL_AUTO tl_table *table = tl_conform_table(ctx, id, given);
    if (!table || !id->args) return tl_ref(table);
    table->source = id;
    table->source_rows = tl_column_row_numbers(ctx, table->len);
    return table->source_rows ? tl_ref(table) : NULL;
}

static tl_table *fixture_table(tl_ctx *ctx, tl_trace *trace, tl_table_id id) {
    const fixture *f = trace->state;
    return f->tables[id->index] ? tl_ref(f->tables[id->index])
                                : schema_table(ctx, id, &(tl_table){0});
}

static tl_table *find_events(const fixture *f, const char *name) {
    TL_EACH (events, &f->events)
        if (strcmp(events->name, name) == 0) return events->table;
    return NULL;
}

static tl_table *fixture_events(tl_ctx *ctx, tl_trace *trace, const char *name) {
    tl_table *events = find_events(trace->state, name);
    return events ? tl_ref(events) : conformed(ctx, &(tl_table){0}, event_columns, name);
}

static bool fixture_has(const tl_trace *trace, const char *name) {
    const fixture *f = trace->state;
    tl_table_id id = tl_schema_find(name);
    return (id && f->tables[id->index]) || find_events(f, name);
}

static const char *fixture_event_name(const tl_trace *trace, size_t index) {
    const fixture *f = trace->state;
    return index < f->events.len ? f->events.at[index].name : NULL;
}

tl_trace *tl_fixture_new(tl_ctx *ctx) {
    static const tl_provider provider = {fixture_table, fixture_events, fixture_has,
                                         fixture_event_name};
    TL_AUTO fixture *f = tl_new(ctx, sizeof *f + tl_schema_len() * sizeof(tl_table *), destroy);
    tl_trace *trace = f ? tl_trace_new(ctx, &provider, f) : NULL;
    if (trace) trace->format = "fixture";
    return trace;
}

bool tl_fixture_set_table(tl_ctx *ctx, tl_trace *trace, tl_table_id id, const tl_table *table) {
    fixture *f = trace->state;
    tl_unref(f->tables[id->index]);
    return (f->tables[id->index] = schema_table(ctx, id, table)) != NULL;
}

bool tl_fixture_set_events(tl_ctx *ctx, tl_trace *trace, const char *name, const tl_table *table) {
    fixture *f = trace->state;
    TL_AUTO tl_table *events = conformed(ctx, table, event_columns, name);
    TL_AUTO char *copy = tl_format(ctx, "%s", name);
    if (!events || !copy) return false;
    TL_EACH (field, &table->fields)
        if (!tl_table_column(events, field->name) &&
            !tl_table_put(ctx, events, field->name, tl_ref(field->column)))
            return false;
    return TL_PUSH(ctx, &f->events, (event_table){tl_ref(copy), tl_ref(events)});
}
