/* The module "tracelua.core". lua/tracelua/init.lua chooses what of it is public. */
#include "parser/import/subject.h"
#include "runtime/bind/expr.h"
#include "runtime/bind/table.h"
#include "runtime/bind/trace.h"

static const tl_lua_class *const classes[] = {
    &tl_trace_class,  &tl_table_class, &tl_column_class, &tl_row_class,
    &tl_groups_class, &tl_null_class,  &tl_expr_class,
};

/* core.type(value) -> the name of its class, or nil */
static int core_type(lua_State *L) {
    const char *name = NULL;
    for (size_t i = 0; i < TL_COUNT(classes); i++)
        if (tl_lua_handle(L, 1, classes[i])) name = classes[i]->name;
    lua_pushstring(L, name);
    return 1;
}

/* core.methods(class) -> a list of its methods, and one of its fields other than tables */
static int core_methods(lua_State *L) {
    const char *names[TL_COUNT(classes) + 1] = {0};
    for (size_t i = 0; i < TL_COUNT(classes); i++) names[i] = classes[i]->name;
    luaL_checkstring(L, 1);
    const tl_lua_class *class = classes[tl_lua_check_choice(L, 1, "type", names)];
    lua_newtable(L);
    tl_lua_list_methods(L, class);
    lua_newtable(L);
    if (class == &tl_trace_class) tl_lua_list_trace_fields(L);
    return 2;
}

/* core.nearest(name, candidates) -> the candidate that it may be a slip for, or nil */
static int core_nearest(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    lua_pushstring(L, tl_names_nearest(tl_lua_check_list(L, 2), name));
    return 1;
}

/* core.unknown(what, name, candidates) -> the sentence for a wrong name */
static int core_unknown(lua_State *L) {
    const char *what = luaL_checkstring(L, 1), *name = luaL_checkstring(L, 2);
    tl_ctx ctx = {0};
    tl_fail_unknown(&ctx, what, name, tl_lua_check_list(L, 3));
    lua_pushstring(L, ctx.message);
    return 1;
}

/* core.trace_of(table) -> the trace that it belongs to, or nil */
static int core_trace_of(lua_State *L) {
    const tl_table *table = tl_lua_check(L, 1, &tl_table_class);
    if (table->trace)
        tl_lua_push_trace(L, table->trace);
    else
        lua_pushnil(L);
    return 1;
}

static int core_duration(lua_State *L) {
    lua_pushinteger(L, tl_lua_check_duration(L, 1, "a duration"));
    return 1;
}

/* An empty text leaves the field nil. */
static void set_text(lua_State *L, const char *field, const char *text) {
    lua_pushstring(L, text && *text ? text : NULL);
    lua_setfield(L, -2, field);
}

static void push_columns(lua_State *L, const tl_column_def *columns) {
    lua_newtable(L);
    for (const tl_column_def *def = columns; def->name; def++) {
        lua_newtable(L);
        set_text(L, "name", def->name);
        set_text(L, "type", tl_type_name(def->type));
        set_text(L, "unit", def->unit);
        set_text(L, "doc", def->doc);
        lua_rawseti(L, -2, def - columns + 1);
    }
}

/* core.schema() -> {{name, doc, columns = {{name, type, unit, doc}, ...}}, ...} */
static int core_schema(lua_State *L) {
    lua_newtable(L);
    TL_EACH_TABLE (id) {
        if (id->hidden) continue;
        lua_newtable(L);
        set_text(L, "name", id->name);
        set_text(L, "doc", id->doc);
        push_columns(L, id->columns);
        lua_setfield(L, -2, "columns");
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    return 1;
}

/* core.table_names(["guessable"]) -> the same tables' names, in the same order; or only those that
 * are cheap enough to build on a guess. */
static int core_table_names(lua_State *L) {
    bool only_guessable = lua_toboolean(L, 1);
    lua_newtable(L);
    TL_EACH_TABLE (id) {
        if (id->hidden || (only_guessable && id->built == TL_ONLY_IF_ASKED)) continue;
        tl_lua_append(L, id->name);
    }
    return 1;
}

static void push_recipe(lua_State *L, const tl_recipe *recipe) {
    lua_newtable(L);
    set_text(L, "name", recipe->name);
    set_text(L, "events", recipe->events);
    set_text(L, "note", recipe->note);
    set_text(L, "android_events", recipe->android_events);
    set_text(L, "rare_events", recipe->rare_events);
    set_text(L, "atrace", recipe->atrace);
    set_text(L, "stacks", recipe->stacks);
    set_text(L, "tracer", recipe->tracer);
    set_text(L, "perf", recipe->perf);
    set_text(L, "within", recipe->within);
    set_text(L, "also", recipe->also);
    set_text(L, "tracks", recipe->tracks);
    lua_newtable(L);
    for (int i = 0; i < TL_RECIPE_SOURCES && recipe->config[i].source; i++) {
        lua_newtable(L);
        set_text(L, "source", recipe->config[i].source);
        set_text(L, "block", recipe->config[i].block);
        set_text(L, "lines", recipe->config[i].lines);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "config");
}

/* core.recipes([name]) -> every subject's, or those of that name, with the members of tl_recipe */
static int core_recipes(lua_State *L) {
    const char *only = luaL_optstring(L, 1, NULL);
    lua_newtable(L);
    lua_Integer count = 0;
    TL_EACH_SUBJECT (subject) {
        for (const tl_recipe *recipe = subject->recipes; recipe && recipe->name; recipe++) {
            if (only && strcmp(only, recipe->name) != 0) continue;
            push_recipe(L, recipe);
            lua_rawseti(L, -2, ++count);
        }
    }
    return 1;
}

int luaopen_tracelua_core(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"load", tl_lua_load},
        {"table", tl_lua_make_table},
        {"fixture", tl_lua_make_fixture},
        {"duration", core_duration},
        {"type", core_type},
        {"trace_of", core_trace_of},
        {"methods", core_methods},
        {"nearest", core_nearest},
        {"unknown", core_unknown},
        {"take_reads", tl_lua_take_reads},
        {"quality", tl_lua_quality},
        {"schema", core_schema},
        {"table_names", core_table_names},
        {"recipes", core_recipes},
        {"try", tl_lua_try},
        {"on_warning", tl_lua_on_warning},
        {"extend", tl_lua_extend},
        {"footprint", tl_lua_footprint},
        {"origin", tl_lua_origin},
        {"other_machines", tl_lua_other_machines},
        {0},
    };
    luaL_newlib(L, functions);
    tl_lua_open_expr(L);
    tl_lua_push_null(L);
    lua_setfield(L, -2, "null");
    set_text(L, "version", TL_VERSION);
    lua_newtable(L);
    for (const char *const *name = tl_looked_up_names; *name; name++) tl_lua_append(L, *name);
    lua_setfield(L, -2, "looked_up");
    return 1;
}
