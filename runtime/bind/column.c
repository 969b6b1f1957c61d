/* The column userdata: arithmetic and summaries. */
#include "runtime/bind/table.h"
#include "runtime/query/core/convert.h"

static tl_column *self(lua_State *L) { return tl_lua_check(L, 1, &tl_column_class); }

/* The value at `index`, as a column as long as the one at `other`. */
static tl_column *repeated(lua_State *L, int index, int other, const char *what) {
    size_t len = ((tl_column *)tl_lua_check(L, other, &tl_column_class))->len;
    tl_value value = tl_lua_check_value(L, index, what);
    tl_call call = tl_lua_begin(L, &tl_column_class);
    tl_lua_end(L, &call, tl_value_repeat(&call.ctx, value, len));
    return call.result->object;
}

static const tl_column *operand(lua_State *L, int index, int other) {
    const tl_column *column = tl_lua_to_column(L, index);
    if (column) return column;
    if (lua_type(L, index) != LUA_TNUMBER)
        tl_lua_fail(L, "arithmetic on a column takes a column or a number, not %s",
                    tl_lua_describe(L, index));
    return repeated(L, index, other, "");
}

static int calculate(lua_State *L, tl_arithmetic op) {
    const tl_column *a = operand(L, 1, 2), *b = operand(L, 2, 1);
    tl_call call = tl_lua_begin(L, &tl_column_class);
    return tl_lua_end(L, &call, tl_column_arithmetic(&call.ctx, op, a, b));
}

static int column_add(lua_State *L) { return calculate(L, TL_ADD); }
static int column_sub(lua_State *L) { return calculate(L, TL_SUB); }
static int column_mul(lua_State *L) { return calculate(L, TL_MUL); }
static int column_div(lua_State *L) { return calculate(L, TL_DIV); }
static int column_floor_div(lua_State *L) { return calculate(L, TL_FLOOR_DIV); }
static int column_mod(lua_State *L) { return calculate(L, TL_MOD); }

static int column_negate(lua_State *L) {
    lua_settop(L, 1);
    lua_pushinteger(L, 0);
    lua_insert(L, 1);
    return calculate(L, TL_SUB);
}

static int column_compare(lua_State *L) {
    return tl_lua_fail(L, "a column cannot be compared; choose rows with where, as in "
                          "t:where(\"dur\", \">\", 5)");
}

/* Lua also asks when a column meets another userdata, as in `value == tracelua.null`. */
static int column_equal(lua_State *L) {
    return tl_lua_to_column(L, 1) && tl_lua_to_column(L, 2) ? column_compare(L) : 0;
}

static int push_summary(lua_State *L, tl_call *call, tl_column *summary) {
    tl_lua_end(L, call, summary);
    tl_lua_push_cell(L, &summary->kind, tl_column_get(summary, 0));
    return 1;
}

static int summarise(lua_State *L, const char *function) {
    tl_column *column = self(L);
    if (lua_gettop(L) > 1) return tl_lua_fail(L, "%s takes no argument; agg can weigh", function);
    tl_call call = tl_lua_begin(L, &tl_column_class);
    return push_summary(L, &call, tl_column_aggregate(&call.ctx, column, function));
}

static int column_sum(lua_State *L) { return summarise(L, "sum"); }
static int column_min(lua_State *L) { return summarise(L, "min"); }
static int column_max(lua_State *L) { return summarise(L, "max"); }
static int column_mean(lua_State *L) { return summarise(L, "mean"); }

static int column_percentile(lua_State *L) {
    tl_column *column = self(L);
    double percent = luaL_checknumber(L, 2);
    tl_call call = tl_lua_begin(L, &tl_column_class);
    return push_summary(L, &call, tl_column_percentile(&call.ctx, column, percent));
}

static int column_histogram(lua_State *L) {
    const tl_column *column = self(L);
    tl_call call = tl_lua_begin(L, &tl_table_class);
    return tl_lua_end(L, &call, tl_column_histogram(&call.ctx, column));
}

/* A table that holds the column's distinct cells as "value" and, for each of its rows, the place of
 * its cell among those as "place"; so their lengths differ. */
static tl_table *factor(tl_ctx *ctx, tl_column *column) {
    static const char *const value = "value";
    TL_AUTO tl_table *table = tl_table_new(ctx, NULL, column->len);
    if (!table || !tl_table_put(ctx, table, value, tl_ref(column))) return NULL;
    TL_AUTO tl_grouper *grouper = tl_grouper_new(ctx, table, (tl_names){&value, 1});
    TL_AUTO tl_groups *groups = grouper ? tl_grouper_finish(ctx, grouper) : NULL;
    tl_table *factors = groups ? tl_grouper_keys(ctx, grouper) : NULL;
    if (factors)
        tl_table_put(ctx, factors, "place", tl_column_of_rows(ctx, groups->of_row, groups->len));
    return factors;
}

/* Calls the string's own method, so that a sandbox's limits on patterns hold here too. */
static tl_value push_substituted(lua_State *L, tl_value value) {
    tl_lua_push_value(L, value);
    if (value.type == TL_NONE) return value;
    lua_getfield(L, -1, "gsub");
    lua_insert(L, -2);
    lua_pushvalue(L, 2);
    lua_pushvalue(L, 3);
    if (lua_pcall(L, 3, 1, 0) == LUA_OK) return tl_lua_check_value(L, lua_gettop(L), "gsub");
    /* string.gsub's own errors lack a line, as its caller is C. */
    if (!lua_isfunction(L, 3) && lua_isstring(L, -1)) tl_lua_fail(L, "%s", lua_tostring(L, -1));
    lua_error(L);
    return value;
}

/* The pattern runs once for each distinct string. */
static int column_gsub(lua_State *L) {
    tl_column *column = self(L);
    luaL_checkstring(L, 2);
    luaL_checkany(L, 3);
    if (column->kind.type != TL_STRING && column->kind.type != TL_NONE)
        return tl_lua_fail(L, "gsub needs strings, but the column holds %s",
                           tl_type_plural(column->kind.type));
    tl_call call = tl_lua_begin(L, &tl_block_class);
    tl_lua_end(L, &call, factor(&call.ctx, column));
    const tl_table *factors = call.result->object;
    const tl_column *values = tl_table_column(factors, "value");
    tl_builder *builder = tl_lua_push_builder(L, values->len);
    for (size_t i = 0; i < values->len; i++, lua_pop(L, 1)) {
        tl_value value = push_substituted(L, tl_value_of(&values->kind, tl_column_get(values, i)));
        if (!tl_builder_add(&call.ctx, builder, "gsub", value)) return tl_lua_raise(L, &call.ctx);
    }
    tl_column *changed = tl_lua_finish_builder(L);
    call = tl_lua_begin(L, &tl_column_class);
    return tl_lua_end(L, &call,
                      tl_column_view(&call.ctx, changed, tl_table_column(factors, "place")));
}

static int column_coalesce(lua_State *L) {
    tl_column *column = self(L);
    if (lua_gettop(L) != 2 || lua_isnil(L, 2))
        return tl_lua_fail(L, "coalesce takes one column or value");
    tl_column *other = tl_lua_to_column(L, 2);
    if (!other) other = repeated(L, 2, 1, "coalesce");
    tl_call call = tl_lua_begin(L, &tl_column_class);
    return tl_lua_end(L, &call, tl_column_coalesce(&call.ctx, column, other));
}

static int column_type(lua_State *L) {
    lua_pushstring(L, tl_type_name(self(L)->kind.type));
    return 1;
}

static int column_unit(lua_State *L) {
    const char *unit = self(L)->kind.unit;
    lua_pushstring(L, *unit ? unit : NULL);
    return 1;
}

static int column_index(lua_State *L) {
    if (lua_type(L, 2) != LUA_TNUMBER) return tl_lua_index_method(L);
    const tl_column *column = self(L);
    lua_Integer row = lua_tointeger(L, 2);
    tl_lua_push_cell(L, &column->kind, row > 0 ? tl_column_get(column, row - 1) : TL_NIL);
    return 1;
}

static int column_len(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)self(L)->len);
    return 1;
}

static int column_to_string(lua_State *L) {
    const tl_column *column = self(L);
    lua_pushfstring(L, "column of %I cells (%s)", (lua_Integer)column->len,
                    tl_type_name(column->kind.type));
    return 1;
}

static const luaL_Reg meta[] = {
    {"__add", column_add},
    {"__sub", column_sub},
    {"__mul", column_mul},
    {"__div", column_div},
    {"__idiv", column_floor_div},
    {"__mod", column_mod},
    {"__unm", column_negate},
    {"__lt", column_compare},
    {"__le", column_compare},
    {"__eq", column_equal},
    {"__index", column_index},
    {"__newindex", tl_lua_refuse_change},
    {"__len", column_len},
    {"__tostring", column_to_string},
    {0},
};

static const luaL_Reg methods[] = {
    {"sum", column_sum},
    {"min", column_min},
    {"max", column_max},
    {"mean", column_mean},
    {"percentile", column_percentile},
    {"histogram", column_histogram},
    {"gsub", column_gsub},
    {"coalesce", column_coalesce},
    {"type", column_type},
    {"unit", column_unit},
    {0},
};

const tl_lua_class tl_column_class = {"column", meta, {methods}};
