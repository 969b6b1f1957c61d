/* What the files that bind traces share. */
#ifndef TL_BIND_TRACE_H
#define TL_BIND_TRACE_H

#include "runtime/bind/arguments.h"

/* Appends the names of a trace's fields, tables aside, to the list on top of the stack. */
void tl_lua_list_trace_fields(lua_State *L);

/* Note that a script read a table or a kind of event, or asked `has` about it. */
void tl_lua_note_read(lua_State *L, tl_trace *trace, const char *name);
void tl_lua_note_asked(lua_State *L, tl_trace *trace, const char *name);

/* `always`, and the tables whose losses count for what reads these tables and events. The set lasts
 * as long as the string that this pushes. */
tl_table_set tl_lua_push_tables_behind(lua_State *L, tl_table_set always, tl_names names);

/* core.take_reads(trace) -> the names that were read, and those that were asked about, in the trace
 * or its windows since the last call */
int tl_lua_take_reads(lua_State *L);

/* core.quality(trace, names) -> as trace.quality, by the losses that affect those tables or events
 */
int tl_lua_quality(lua_State *L);

int tl_lua_load(lua_State *L);
int tl_lua_footprint(lua_State *L);
int tl_lua_with(lua_State *L);
int tl_lua_extend(lua_State *L);
int tl_lua_origin(lua_State *L);

/* machines.c: a machine's id, trace:machine(id), and core.other_machines(trace). */
uint32_t tl_lua_check_machine(lua_State *L, int index);
int tl_lua_machine(lua_State *L);
int tl_lua_other_machines(lua_State *L);

#endif
