/* Binds the operators that match two tables, or follow one through time. */
#include "runtime/bind/table.h"

/* Where TL_OPTIONS leaves those of an operator whose argument is another table. */
enum { OTHER = 2, OPTIONS, BY, PREFIX, CHOICE, TOLERANCE, ON };

static tl_sides check_sides(lua_State *L, bool has_prefix) {
    tl_sides sides = {.left = tl_lua_self(L), .prefix = "other_"};
    sides.right = tl_lua_check(L, OTHER, &tl_table_class);
    if (has_prefix && !lua_isnil(L, PREFIX))
        sides.prefix = tl_lua_check_name(L, PREFIX, "`prefix`");
    sides.by = tl_lua_check_by(L, BY);
    return sides;
}

static int table_join(lua_State *L) {
    static const char *const hows[] = {"inner", "left", "full", "anti", "semi", NULL};
    tl_lua_self(L);
    TL_OPTIONS(L, OPTIONS, "by", "prefix", "how");
    tl_sides sides = check_sides(L, true);
    tl_how how = tl_lua_check_choice(L, CHOICE, "kind of join", hows);
    if (lua_isnil(L, BY)) return tl_lua_fail(L, "join needs keys, as in {by = \"utid\"}");
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_join(&call.ctx, &sides, how));
}

static int table_asof(lua_State *L) {
    static const char *const directions[] = {"backward", "forward", NULL};
    tl_lua_self(L);
    TL_OPTIONS(L, OPTIONS, "by", "prefix", "direction", "tolerance", "on");
    const char *on = lua_isnil(L, ON) ? "ts" : tl_lua_check_name(L, ON, "`on`");
    tl_sides sides = check_sides(L, true);
    bool forward = tl_lua_check_choice(L, CHOICE, "direction", directions),
         any = lua_isnil(L, TOLERANCE);
    int64_t tolerance = any ? 0 : tl_lua_check_duration(L, TOLERANCE, "`tolerance`");
    if (tolerance < 0) return tl_lua_fail(L, "`tolerance` cannot be negative");
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(
        L, &call,
        tl_query_asof(&call.ctx, &sides, on, forward, any ? UINT64_MAX : (uint64_t)tolerance));
}

static int table_pair(lua_State *L) {
    static const char *const orders[] = {"lifo", "fifo", NULL};
    tl_lua_self(L);
    TL_OPTIONS(L, OPTIONS, "by", "prefix", "order");
    tl_sides sides = check_sides(L, true);
    bool fifo = tl_lua_check_choice(L, CHOICE, "order", orders);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_pair(&call.ctx, &sides, fifo));
}

static int table_intersect(lua_State *L) {
    static const char *const hows[] = {"inner", "left", NULL};
    tl_lua_self(L);
    TL_OPTIONS(L, OPTIONS, "by", "prefix", "how");
    tl_sides sides = check_sides(L, true);
    tl_how how = tl_lua_check_choice(L, CHOICE, "kind of intersection", hows);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_intersect(&call.ctx, &sides, how));
}

static int table_subtract(lua_State *L) {
    tl_lua_self(L);
    TL_OPTIONS(L, OPTIONS, "by");
    tl_sides sides = check_sides(L, false);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_subtract(&call.ctx, &sides));
}

/* Readings of different tracks are different series, so that is the default. */
static tl_names check_series_keys(lua_State *L, int index, const tl_table *table) {
    static const char *const track_id = "track_id";
    if (lua_isnil(L, index) && tl_table_column(table, track_id)) return (tl_names){&track_id, 1};
    return tl_lua_check_keys(L, index);
}

static int add_series(lua_State *L, tl_series series) {
    const tl_table *table = tl_lua_self(L);
    bool shifts = series == TL_SHIFT;
    TL_OPTIONS(L, 3, "by", shifts ? "n" : NULL);
    int64_t steps = shifts && !lua_isnil(L, 5) ? tl_lua_check_integer(L, 5, "`n`") : 1;
    const char *name = tl_lua_check_name(L, 2, "a column's name");
    tl_names by = check_series_keys(L, 4, table);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_series(&call.ctx, table, series, name, by, steps));
}

static int table_delta(lua_State *L) { return add_series(L, TL_DELTA); }
static int table_rate(lua_State *L) { return add_series(L, TL_RATE); }
static int table_cumsum(lua_State *L) { return add_series(L, TL_CUMSUM); }
static int table_shift(lua_State *L) { return add_series(L, TL_SHIFT); }

static int table_spans(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    TL_OPTIONS(L, 2, "by");
    tl_names by = check_series_keys(L, 3, table);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_spans(&call.ctx, table, by));
}

static int table_flatten(lua_State *L) {
    tl_table *table = tl_lua_self(L);
    TL_OPTIONS(L, 2, "by");
    tl_names by = check_series_keys(L, 3, table);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_flatten(&call.ctx, table, by));
}

static int table_merge_overlaps(lua_State *L) {
    const tl_table *table = tl_lua_self(L);
    TL_OPTIONS(L, 2, "by");
    tl_names by = tl_lua_check_keys(L, 3);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_merge_overlaps(&call.ctx, table, by));
}

static int table_clip(lua_State *L) {
    tl_table *table = tl_lua_self(L);
    int64_t from = tl_lua_check_integer(L, 2, "from_ts"), to = tl_lua_check_integer(L, 3, "to_ts");
    if (to < from) return tl_lua_fail(L, "to_ts is before from_ts; it is a time, not a duration");
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_clip(&call.ctx, table, from, to, false));
}

static int table_bucket(lua_State *L) {
    tl_table *table = tl_lua_self(L);
    TL_OPTIONS(L, 3, "origin");
    int64_t width = tl_lua_check_duration(L, 2, "a bucket's width");
    if (width <= 0) return tl_lua_fail(L, "a bucket's width must be above 0");
    int64_t origin = table->trace ? table->trace->start_ts : 0;
    if (!lua_isnil(L, 4)) origin = tl_lua_check_integer(L, 4, "`origin`");
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_query_bucket(&call.ctx, table, width, origin));
}

const luaL_Reg tl_time_methods[] = {
    {"join", table_join},
    {"asof", table_asof},
    {"pair", table_pair},
    {"intersect", table_intersect},
    {"subtract", table_subtract},
    {"delta", table_delta},
    {"rate", table_rate},
    {"cumsum", table_cumsum},
    {"shift", table_shift},
    {"spans", table_spans},
    {"flatten", table_flatten},
    {"merge_overlaps", table_merge_overlaps},
    {"clip", table_clip},
    {"bucket", table_bucket},
    {0},
};
