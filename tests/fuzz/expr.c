/* Hands a text to each operator that takes expressions. Any may refuse it, but `where` must keep
 * just the rows for which `derive` gives true, and a filtered count must agree. */
#include "runtime/bind/bind.h"
#include "tests/fuzz/fuzz.h"

#include <lauxlib.h>
#include <lualib.h>

enum { MOST_BYTES = 64 << 20 }; /* nested gsubs can grow a string without end */

static const char script[] =
    "local core = ...\n"
    "local t = core.table({\n"
    "  { a = 1, b = -7, x = 0.5, s = 'frame 12', p = true, ['a-b'] = 3 },\n"
    "  { a = math.maxinteger, b = 0, x = 1 / 0, s = '0xffffffc012345678', p = false },\n"
    "  { a = math.mininteger, b = -1, x = 0 / 0, s = '' },\n"
    "  {},\n"
    "}, nil, { units = { a = 'ns' } })\n"
    "return function(text)\n"
    "  local function bound(lead) return core.expr(lead .. text, 2, { 1, 2.5 }, t:col('s')) end\n"
    "  if text:find('\\0') then return end\n"
    "  pcall(t.sort, t, bound(''))\n"
    "  pcall(t.group_by, t, bound('k = '))\n"
    "  pcall(t:group_by('p').agg, t:group_by('p'), bound('n = '))\n"
    "  local chose, kept = pcall(t.where, t, bound(''))\n"
    "  if not chose or t:has(text:match('^[ \\t]*(.-)[ \\t]*$')) then return end\n"
    "  assert(#kept == #t:derive('e', bound('')):where { e = true })\n"
    "  local counted, sums = pcall(t.agg, t, bound('n = count() where '))\n"
    "  assert(not counted or sums[1].n == #kept)\n"
    "end\n";

static void *allocate(void *unused, void *block, size_t old_size, size_t size) {
    (void)unused;
    (void)old_size;
    if (size) return size > MOST_BYTES ? NULL : realloc(block, size);
    free(block);
    return NULL;
}

/* A state with the function that the script returns on its stack. */
static lua_State *open_state(void) {
    lua_State *L = lua_newstate(allocate, NULL);
    luaL_openlibs(L);
    TL_AUTO tl_budget *budget = tl_new(&(tl_ctx){0}, sizeof *budget, NULL);
    budget->limit = MOST_BYTES;
    tl_lua_configure(L, budget, NULL, NULL);
    REQUIRE(luaL_loadstring(L, script) == LUA_OK, "%s", lua_tostring(L, -1));
    luaL_requiref(L, "tracelua.core", luaopen_tracelua_core, false);
    lua_call(L, 1, 1);
    return L;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static lua_State *L;
    if (!L) L = open_state();
    lua_pushvalue(L, -1);
    lua_pushlstring(L, (const char *)data, size);
    REQUIRE(lua_pcall(L, 1, 0, 0) == LUA_OK, "%s", lua_tostring(L, -1));
    return 0;
}
