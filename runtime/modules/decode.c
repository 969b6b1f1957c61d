/* "tracelua.decode": JSON to Lua values, by yajl. Saved results run to hundreds of megabytes, which
 * is too much for a parser in Lua, and their integers must stay exact. */
#include <stdbool.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "runtime/modules/modules.h"

enum { DEEPEST = 256, LONGEST_NUMBER = 64, IN_OBJECT = -1 };

/* The open arrays and objects are on the Lua stack, an object with the key that awaits a value. */
typedef struct {
    lua_State *L;
    yajl_handle parser;
    const char *problem;  /* why we stopped the parser */
    int object_metatable; /* its stack index, or 0 for none */
    int depth;
    lua_Integer length[DEEPEST + 1]; /* of each open array, or IN_OBJECT */
} builder;

static int stop(builder *b, const char *problem) {
    b->problem = problem;
    return 0;
}

/* Puts the value on top of the stack into what is open. */
static int store(builder *b) {
    if (!b->depth) return 1;
    if (b->length[b->depth] == IN_OBJECT)
        lua_rawset(b->L, -3);
    else
        lua_rawseti(b->L, -2, ++b->length[b->depth]);
    return 1;
}

static lua_State *state_of(void *b) { return ((builder *)b)->L; }

static int on_null(void *b) {
    lua_pushnil(state_of(b));
    return store(b);
}

static int on_boolean(void *b, int value) {
    lua_pushboolean(state_of(b), value);
    return store(b);
}

static int on_number(void *b, const char *digits, size_t len) {
    char text[LONGEST_NUMBER + 1];
    if (len > LONGEST_NUMBER) return stop(b, "a number is too long");
    memcpy(text, digits, len);
    text[len] = '\0';
    return lua_stringtonumber(state_of(b), text) ? store(b) : stop(b, "a number is malformed");
}

static int on_key(void *b, const unsigned char *text, size_t len) {
    lua_pushlstring(state_of(b), (const char *)text, len);
    return 1;
}

static int on_string(void *b, const unsigned char *text, size_t len) {
    return on_key(b, text, len) && store(b);
}

static int open_table(builder *b, lua_Integer length) {
    if (b->depth == DEEPEST) return stop(b, "it is nested too deeply");
    luaL_checkstack(b->L, 3, NULL);
    lua_createtable(b->L, 0, length == IN_OBJECT ? 8 : 0);
    if (length == IN_OBJECT && b->object_metatable) {
        lua_pushvalue(b->L, b->object_metatable);
        lua_setmetatable(b->L, -2);
    }
    b->length[++b->depth] = length;
    return 1;
}

static int on_object(void *b) { return open_table(b, IN_OBJECT); }

static int on_array(void *b) { return open_table(b, 0); }

static int on_end(void *b) {
    ((builder *)b)->depth--;
    return store(b);
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_end,
};

/* A Lua error can leave a parser behind, which the next call or the collector frees. */
static void release(builder *b) {
    if (b->parser) yajl_free(b->parser);
    b->parser = NULL;
}

static int builder_gc(lua_State *L) {
    release(lua_touserdata(L, 1));
    return 0;
}

/* Pushes nil and what is wrong. yajl's message is "KIND error: WHAT.", and a line feed. */
static void push_problem(builder *b) {
    lua_pushnil(b->L);
    if (b->problem) {
        lua_pushstring(b->L, b->problem);
        return;
    }
    char text[128] = "";
    unsigned char *message = yajl_get_error(b->parser, 0, NULL, 0);
    if (message) snprintf(text, sizeof text, "%s", (const char *)message);
    yajl_free_error(b->parser, message);
    text[strcspn(text, ".\n")] = '\0';
    const char *colon = strstr(text, ": ");
    lua_pushstring(b->L, colon ? colon + 2 : text);
}

/* The module's one builder, with a new parser. */
static builder *begin(lua_State *L, int object_metatable) {
    builder *b = lua_touserdata(L, lua_upvalueindex(1));
    release(b);
    b->L = L;
    b->problem = NULL;
    b->object_metatable = object_metatable;
    b->depth = 0;
    b->parser = yajl_alloc(&callbacks, NULL, b);
    if (!b->parser) luaL_error(L, "out of memory");
    return b;
}

/* decode.json(text) -> its value, where null is nil. Else nil, what is wrong, and true if the text
 * only stops short. */
static int decode_json(lua_State *L) {
    size_t len;
    const char *text = luaL_checklstring(L, 1, &len);
    builder *b = begin(L, 0);
    bool is_valid = yajl_parse(b->parser, (const unsigned char *)text, len) == yajl_status_ok;
    if (is_valid && yajl_complete_parse(b->parser) == yajl_status_ok) return 1;
    push_problem(b);
    if (!is_valid) return 2;
    lua_pushboolean(L, true);
    return 3;
}

/* decode.document(text, metatable) is for a file that people may edit. It allows comments and
 * strings that are not UTF-8, and gives every object the metatable.
 * -> the value; or nil, what is wrong, and how many bytes had been read. */
static int decode_document(lua_State *L) {
    size_t len;
    const char *text = luaL_checklstring(L, 1, &len);
    luaL_checktype(L, 2, LUA_TTABLE);
    lua_settop(L, 2);
    builder *b = begin(L, 2);
    yajl_config(b->parser, yajl_allow_comments, 1);
    yajl_config(b->parser, yajl_dont_validate_strings, 1);
    bool is_valid = yajl_parse(b->parser, (const unsigned char *)text, len) == yajl_status_ok;
    size_t offset = yajl_get_bytes_consumed(b->parser);
    if (is_valid && yajl_complete_parse(b->parser) == yajl_status_ok) return 1;
    if (!b->depth && lua_gettop(L) > 2) b->problem = "there is text after its end";
    push_problem(b);
    lua_pushinteger(L, (lua_Integer)offset);
    return 3;
}

int tl_open_decode(lua_State *L) {
    static const luaL_Reg functions[] = {{"json", decode_json}, {"document", decode_document}, {0}};
    lua_newtable(L);
    builder *b = lua_newuserdatauv(L, sizeof *b, 0);
    b->parser = NULL;
    lua_newtable(L);
    lua_pushcfunction(L, builder_gc);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    luaL_setfuncs(L, functions, 1);
    return 1;
}
