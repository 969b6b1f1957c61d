/* What scripts read of a trace and ask about it, from which a result's quality follows. */
#include "runtime/bind/trace.h"

#include "parser/import/subject.h"
#include "runtime/query/traces/with.h"

static void note(lua_State *L, tl_pool **names, const char *name) {
    tl_ctx ctx = {0};
    if (!*names) *names = tl_pool_new(&ctx);
    if (*names) tl_pool_intern(&ctx, *names, tl_str_of(name));
    if (!tl_ctx_ok(&ctx)) tl_lua_fail(L, "out of memory");
}

/* A script can make up any number of names, and only the first few are worth a warning. */
static bool has_room(const tl_pool *names, const char *name) {
    enum { MOST_NAMES = 4096, LONGEST_NAME = 256 };
    if (tl_schema_find(name)) return true;
    return (!names || names->strings.len < MOST_NAMES) && strlen(name) <= LONGEST_NAME;
}

/* Reading a table that may have gained rows is reading all that those were made from. */
static void note_sources(lua_State *L, tl_trace *trace, const char *name) {
    const tl_sources *sources = tl_trace_sources(trace);
    tl_table_id table = tl_schema_find(name);
    if (!sources || (table != &tl_slice_table && table != &tl_counter_table)) return;
    tl_trace *origin = tl_trace_origin(trace);
    if (tl_trace_has(trace, name)) note(L, &origin->asked, name);
    for (size_t id = 1; id < sources->read->strings.len; id++)
        note(L, &origin->read, tl_pool_get(sources->read, id).at);
    for (size_t id = 1; id < sources->asked->strings.len; id++)
        note(L, &origin->asked, tl_pool_get(sources->asked, id).at);
}

void tl_lua_note_read(lua_State *L, tl_trace *trace, const char *name) {
    tl_trace *root = tl_trace_origin(trace);
    note(L, &root->read, has_room(root->read, name) ? name : "ftrace_event");
    note_sources(L, trace, name);
}

/* Asking about an event is asking about the tables that it feeds. */
void tl_lua_note_asked(lua_State *L, tl_trace *trace, const char *name) {
    tl_trace *root = tl_trace_origin(trace);
    if (has_room(root->asked, name)) note(L, &root->asked, name);
    TL_EACH_TABLE_IN (fed, tl_tables_fed_by(name)) note(L, &root->asked, fed->name);
}

static tl_table_set tables_behind(const char *name) {
    tl_table_id table = tl_schema_find(name);
    if (table == &tl_loss_table || table == &tl_stats_table) return TL_EVERY_TABLE;
    if (table) return table->name;
    /* Switches that contradict each other show that some of those events are missing. */
    if (tl_table_sets_meet(tl_tables_fed_by(name), "sched")) return "ftrace_event sched";
    return "ftrace_event";
}

tl_table_set tl_lua_push_tables_behind(lua_State *L, tl_table_set always, tl_names names) {
    luaL_Buffer set;
    luaL_buffinit(L, &set);
    luaL_addstring(&set, always);
    bool all = false;
    for (size_t i = 0; i < names.len; i++) {
        tl_table_set more = tables_behind(names.at[i]);
        all |= tl_table_set_is_all(more);
        luaL_addchar(&set, ' ');
        luaL_addstring(&set, more);
    }
    luaL_pushresult(&set);
    return all ? TL_EVERY_TABLE : lua_tostring(L, -1);
}

static void push_and_forget(lua_State *L, tl_pool **names) {
    lua_newtable(L);
    size_t count = *names ? (*names)->strings.len : 0;
    for (size_t id = 1; id < count; id++) tl_lua_append(L, tl_pool_get(*names, id).at);
    tl_unref(*names);
    *names = NULL;
}

int tl_lua_take_reads(lua_State *L) {
    tl_trace *root = tl_trace_origin(tl_lua_check(L, 1, &tl_trace_class));
    push_and_forget(L, &root->read);
    push_and_forget(L, &root->asked);
    return 2;
}
