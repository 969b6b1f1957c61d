/* The trace userdata. */
#include "runtime/bind/trace.h"

#include "parser/trace/quality.h"
#include "runtime/query/core/entries.h"
#include "runtime/query/traces/window.h"

static tl_trace *self(lua_State *L) { return tl_lua_check(L, 1, &tl_trace_class); }

static const tl_table *push_table(lua_State *L, tl_trace *trace, tl_table_id id) {
    tl_call call = tl_lua_begin(L, &tl_table_class);
    tl_lua_end(L, &call, tl_trace_table(&call.ctx, trace, id));
    return call.result->object;
}

/* Sets the entries as fields of the Lua table on top of the stack. */
static void set_entries(lua_State *L, tl_trace *trace, tl_table_id id) {
    const tl_table *table = push_table(L, tl_trace_root(trace), id);
    tl_entries entries = tl_entries_of(table);
    for (size_t row = 0; row < table->len; row++) {
        tl_value key = tl_value_at(entries.key, row);
        if (key.type == TL_NONE) continue;
        tl_lua_push_value(L, key);
        tl_lua_push_value(L, tl_entries_value(&entries, row));
        lua_rawset(L, -4);
    }
    lua_pop(L, 1);
}

static void push_metadata(lua_State *L, tl_trace *trace) {
    lua_newtable(L);
    set_entries(L, trace, &tl_metadata_table);
}

static void push_perf_stats(lua_State *L, tl_trace *trace) {
    static const char *const keys[] = {
        "total_lost",           "total_lost_samples",       "total_dropped_samples",
        "total_aux_lost",       "total_aux_partial",        "total_aux_collision",
        "total_invalid_chains", "nr_invalid_chains",        "nr_unknown_events",
        "nr_unknown_id",        "nr_unprocessable_samples", "nr_auxtrace_errors",
        "nr_proc_map_timeout",  "nr_lost_warned",
    };
    lua_newtable(L);
    for (size_t i = 0; i < TL_COUNT(keys); i++) {
        lua_pushinteger(L, 0);
        lua_setfield(L, -2, keys[i]);
    }
    set_entries(L, trace, &tl_perf_stats_table);
}

static void push_quality_of(lua_State *L, tl_trace *trace, tl_table_set tables) {
    tl_call call = tl_lua_begin(L, &tl_block_class);
    tl_lua_end(L, &call, tl_trace_quality(&call.ctx, trace, tables));
    const tl_quality *quality = call.result->object;
    lua_newtable(L);
    lua_pushstring(L, quality->status);
    lua_setfield(L, -2, "status");
    if (!isnan(quality->coverage)) {
        lua_pushnumber(L, quality->coverage);
        lua_setfield(L, -2, "coverage");
    }
    lua_newtable(L);
    TL_EACH (warning, &quality->warnings) tl_lua_append(L, *warning);
    lua_setfield(L, -2, "warnings");
}

static void push_quality(lua_State *L, tl_trace *trace) {
    tl_lua_note_read(L, trace, "loss");
    push_quality_of(L, trace, TL_EVERY_TABLE);
}

int tl_lua_quality(lua_State *L) {
    tl_trace *trace = self(L);
    tl_names names = tl_lua_check_list(L, 2);
    /* Any table with a utid shows the names of threads and processes. */
    tl_table_set tables = tl_lua_push_tables_behind(L, "thread process", names);
    push_quality_of(L, trace, tables);
    return 1;
}

static void push_start(lua_State *L, tl_trace *trace) { lua_pushinteger(L, trace->start_ts); }
static void push_end(lua_State *L, tl_trace *trace) { lua_pushinteger(L, trace->end_ts); }
static void push_format(lua_State *L, tl_trace *trace) { lua_pushstring(L, trace->format); }
static void push_cpu_count(lua_State *L, tl_trace *trace) { lua_pushinteger(L, trace->cpu_count); }
static void push_is_window(lua_State *L, tl_trace *trace) { lua_pushboolean(L, !!trace->whole); }
static void push_whole(lua_State *L, tl_trace *trace) {
    tl_lua_push_trace(L, tl_trace_root(trace));
}

static void push_origin(lua_State *L, tl_trace *trace) {
    lua_pushinteger(L, tl_trace_origin(trace)->absolute ? 0 : tl_trace_root(trace)->start_ts);
}

static void push_dur(lua_State *L, tl_trace *trace) {
    int64_t dur;
    lua_pushinteger(L,
                    __builtin_sub_overflow(trace->end_ts, trace->start_ts, &dur) ? INT64_MAX : dur);
}

static const struct {
    const char *name;
    void (*push)(lua_State *L, tl_trace *trace);
} fields[] = {
    {"start_ts", push_start},        {"end_ts", push_end},      {"dur", push_dur},
    {"cpu_count", push_cpu_count},   {"format", push_format},   {"metadata", push_metadata},
    {"perf_stats", push_perf_stats}, {"quality", push_quality}, {"is_window", push_is_window},
    {"whole", push_whole},           {"origin", push_origin},
};

void tl_lua_list_trace_fields(lua_State *L) {
    for (size_t i = 0; i < TL_COUNT(fields); i++) tl_lua_append(L, fields[i].name);
}

static void push_table_names(lua_State *L) {
    lua_newtable(L);
    TL_EACH_TABLE (id)
        if (!id->hidden) tl_lua_append(L, id->name);
}

static int trace_index(lua_State *L) {
    if (tl_lua_push_method(L)) return 1;
    tl_trace *trace = self(L);
    const char *name = tl_lua_check_name(L, 2, "the name of a trace's table");
    tl_table_id id = tl_schema_find(name);
    if (id) {
        tl_lua_note_read(L, trace, name);
        push_table(L, trace, id);
        return 1;
    }
    for (size_t i = 0; i < TL_COUNT(fields); i++)
        if (strcmp(fields[i].name, name) == 0) {
            fields[i].push(L, trace);
            return 1;
        }

    if (tl_trace_has(trace, name))
        return tl_lua_fail(L, "'%s' is an event: use trace:events(\"%s\")", name, name);
    push_table_names(L);
    tl_lua_list_trace_fields(L);
    tl_lua_list_methods(L, &tl_trace_class);
    return tl_lua_fail_unknown(L, "table or field", name, tl_lua_check_list(L, -1));
}

static int trace_tables(lua_State *L) {
    self(L);
    push_table_names(L);
    return 1;
}

static int trace_has(lua_State *L) {
    tl_trace *trace = self(L);
    const char *name = tl_lua_check_name(L, 2, "a table's or event's name");
    tl_lua_note_asked(L, trace, name);
    lua_pushboolean(L, tl_trace_has(trace, name));
    return 1;
}

static int trace_losses(lua_State *L) {
    tl_trace *trace = self(L);
    int last = lua_gettop(L);
    lua_newtable(L);
    for (int arg = 2; arg <= last; arg++) {
        const char *name = tl_lua_check_name(L, arg, "a table's name");
        if (!tl_schema_find(name)) {
            push_table_names(L);
            return tl_lua_fail_unknown(L, "table", name, tl_lua_check_list(L, -1));
        }
        /* Its losses count for the result, but it may well be unrecorded. */
        tl_lua_note_read(L, trace, name);
        tl_lua_note_asked(L, trace, name);
        tl_lua_append(L, name);
    }
    tl_table_set tables = tl_lua_push_tables_behind(L, "", tl_lua_check_list(L, last + 1));
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_trace_losses(&call.ctx, trace, tables));
}

static int trace_events(lua_State *L) {
    tl_trace *trace = self(L);
    const char *name = tl_lua_check_name(L, 2, "an event's name");
    tl_lua_note_read(L, trace, tl_schema_find(name) ? "ftrace_event" : name);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_trace_events(&call.ctx, trace, name));
}

static int trace_event_names(lua_State *L) {
    const tl_trace *trace = self(L);
    const char *name;
    lua_newtable(L);
    for (size_t i = 0; (name = trace->provider->event_name(trace, i)); i++) {
        if (!tl_trace_has(trace, name)) continue;
        lua_pushboolean(L, true);
        lua_setfield(L, -2, name);
    }
    tl_names names = tl_lua_keys(L, -1);
    lua_newtable(L);
    for (size_t i = 0; i < names.len; i++) tl_lua_append(L, names.at[i]);
    return 1;
}

static int trace_window(lua_State *L) {
    tl_trace *trace = self(L);
    int64_t from = lua_isnoneornil(L, 2) ? INT64_MIN : tl_lua_check_integer(L, 2, "from_ts");
    int64_t to = lua_isnoneornil(L, 3) ? INT64_MAX : tl_lua_check_integer(L, 3, "to_ts");
    if (to < from) return tl_lua_fail(L, "to_ts is before from_ts; it is a time, not a duration");
    tl_call call = tl_lua_begin(L, &tl_trace_class);
    return tl_lua_end(L, &call, tl_trace_window(&call.ctx, trace, from, to));
}

static int trace_to_string(lua_State *L) {
    const tl_trace *trace = self(L);
    lua_pushfstring(L, "%s%s trace from %I to %I", trace->whole ? "window of a " : "",
                    trace->format, (lua_Integer)trace->start_ts, (lua_Integer)trace->end_ts);
    return 1;
}

static int trace_equal(lua_State *L) {
    lua_pushboolean(L, tl_lua_to_trace(L, 1) == tl_lua_to_trace(L, 2));
    return 1;
}

static const luaL_Reg meta[] = {
    {"__index", trace_index},
    {"__newindex", tl_lua_refuse_change},
    {"__tostring", trace_to_string},
    {"__eq", trace_equal},
    {0},
};

static const luaL_Reg methods[] = {
    {"tables", trace_tables},           {"has", trace_has},          {"events", trace_events},
    {"event_names", trace_event_names}, {"window", trace_window},    {"with", tl_lua_with},
    {"losses", trace_losses},           {"machine", tl_lua_machine}, {0},
};

const tl_lua_class tl_trace_class = {"trace", meta, {methods}};
