/* The traces of a file's other machines. */
#include "runtime/bind/trace.h"

#include "parser/import/machines.h"
#include "runtime/query/traces/window.h"

uint32_t tl_lua_check_machine(lua_State *L, int index) {
    lua_Integer id = tl_lua_check_integer(L, index, "a machine's id");
    if (id < 0 || id > UINT32_MAX) tl_lua_fail(L, "a machine's id is from 0 to 4294967295");
    return (uint32_t)id;
}

/* Spares a load that could only fail. The host counts even if it wrote nothing. */
static bool is_listed(tl_ctx *ctx, tl_trace *trace, uint32_t id) {
    TL_AUTO tl_table *machines = tl_trace_table(ctx, trace, &tl_machines_table);
    for (size_t row = 0; machines && row < machines->len; row++)
        if (tl_column_get(tl_table_column(machines, "id"), row) == id) return true;
    return id == 0;
}

static tl_trace *machine_of(tl_ctx *ctx, tl_trace *trace, uint32_t id) {
    tl_trace *origin = tl_trace_origin(trace);
    if (id == origin->machine) return tl_ref(trace);
    if (!origin->provider->machine || !is_listed(ctx, origin, id)) {
        tl_fail(ctx, TL_MISUSE, "the trace has no machine %u; trace.machines lists them", id);
        return NULL;
    }
    TL_AUTO tl_trace *other = origin->provider->machine(ctx, origin, id);
    if (!other || !trace->whole) return tl_ref(other);
    return tl_trace_window(ctx, other, trace->start_ts, trace->end_ts);
}

int tl_lua_machine(lua_State *L) {
    tl_trace *trace = tl_lua_check(L, 1, &tl_trace_class);
    uint32_t id = tl_lua_check_machine(L, 2);
    tl_call call = tl_lua_begin(L, &tl_trace_class);
    return tl_lua_end(L, &call, machine_of(&call.ctx, trace, id));
}

/* Those that have been loaded so far, by their ids. */
int tl_lua_other_machines(lua_State *L) {
    const tl_trace *origin = tl_trace_origin(tl_lua_check(L, 1, &tl_trace_class));
    lua_newtable(L);
    TL_EACH (other, &origin->others) {
        tl_lua_push_trace(L, *other);
        lua_rawseti(L, -2, (*other)->machine);
    }
    return 1;
}
