/* "tracelua.encode": values and whole tables as JSON, as CSV and packed. Tables can have millions
 * of rows, so they are written here, a block at a time. */
#include <math.h>
#include <stdlib.h>

#include "runtime/bind/bind.h"
#include "runtime/modules/modules.h"
#include "runtime/modules/packed.h"
#include "runtime/modules/unicode.h"

typedef struct {
    const char *nil;
    void (*add_string)(luaL_Buffer *out, tl_str text);
} syntax;

static void add_json_string(luaL_Buffer *out, tl_str text) {
    luaL_addchar(out, '"');
    while (text.len) {
        const char *start = text.at;
        int32_t code = tl_utf8_next(&text);
        char escape[16];
        if (code == TL_NOT_UTF8) {
            luaL_addstring(out, "\xEF\xBF\xBD");
        } else if (code == '\n') {
            luaL_addstring(out, "\\n");
        } else if (tl_unicode_is_control(code)) {
            luaL_addlstring(out, escape, sprintf(escape, "\\u%04x", (unsigned)code));
        } else {
            if (code == '"' || code == '\\') luaL_addchar(out, '\\');
            while (start < text.at) luaL_addchar(out, *start++);
        }
    }
    luaL_addchar(out, '"');
}

/* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. An empty
 * string is quoted, which tells it from nil. */
static void add_csv_string(luaL_Buffer *out, tl_str text) {
    bool quoted = !text.len || strcspn(text.at, "\",;\n\t") < text.len;
    const char *first = text.at + strspn(text.at, " \n\t");
    if (quoted) luaL_addchar(out, '"');
    if (*text.at == '\t' || (*first && strchr("=+-@", *first))) luaL_addchar(out, '\'');
    while (text.at) {
        tl_unicode_add_clean(out, tl_str_cut(&text, '"'), true);
        if (text.at) luaL_addstring(out, "\"\"");
    }
    if (quoted) luaL_addchar(out, '"');
}

static void add_packed(luaL_Buffer *out, char tag, const void *value, size_t size) {
    luaL_addchar(out, tag);
    luaL_addlstring(out, value, size);
}

/* Readers of a database refuse text that is not UTF-8, so an invalid byte becomes U+FFFD. */
static void add_packed_string(luaL_Buffer *out, tl_str text) {
    uint32_t len = 0;
    add_packed(out, TL_PACKED_TEXT, &len, sizeof len);
    size_t start = luaL_bufflen(out);
    if (tl_is_ascii(text)) {
        luaL_addlstring(out, text.at, text.len);
        text.len = 0;
    }
    while (text.len) {
        const char *character = text.at;
        if (tl_utf8_next(&text) == TL_NOT_UTF8)
            luaL_addstring(out, "\xEF\xBF\xBD");
        else
            luaL_addlstring(out, character, text.at - character);
    }
    len = (uint32_t)(luaL_bufflen(out) - start);
    memcpy(luaL_buffaddr(out) + start - sizeof len, &len, sizeof len);
}

static const syntax json = {"null", add_json_string}, csv = {"", add_csv_string};
static const syntax packed = {(const char[]){TL_PACKED_NIL, '\0'}, add_packed_string};

static bool is_whole(double real) { return fabs(real) < 0x1p63 && real == floor(real); }

static void add_packed_number(luaL_Buffer *out, tl_type type, tl_cell cell) {
    double real = tl_cell_to_real(cell);
    if (type == TL_FLOAT || (type == TL_NUMBER && !is_whole(real))) {
        add_packed(out, TL_PACKED_REAL, &real, sizeof real);
        return;
    }
    int64_t integer = type == TL_NUMBER ? (int64_t)real : cell;
    add_packed(out, TL_PACKED_INTEGER, &integer, sizeof integer);
}

static void add_integer(luaL_Buffer *out, int64_t value) {
    char digits[24], *end = digits + sizeof digits, *at = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0) *--at = '-';
    luaL_addlstring(out, at, end - at);
}

/* With the fewest digits that read back as the same double. */
static void add_real(luaL_Buffer *out, const syntax *as, double value) {
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value) break;
    }
    luaL_addstring(out, isfinite(value) ? text : as->nil);
}

static void add_cell(luaL_Buffer *out, const syntax *as, const tl_kind *kind, tl_cell cell) {
    double real = tl_cell_to_real(cell);
    tl_type type = cell == TL_NIL ? TL_NONE : kind->type;
    if (as == &packed && type != TL_NONE && type != TL_STRING) {
        add_packed_number(out, type, cell);
        return;
    }
    switch (type) {
    case TL_NONE: luaL_addstring(out, as->nil); break;
    case TL_BOOL: luaL_addstring(out, cell ? "true" : "false"); break;
    case TL_INT: add_integer(out, cell); break;
    case TL_STRING: as->add_string(out, tl_pool_get(kind->pool, cell)); break;
    case TL_FLOAT:
    case TL_NUMBER: is_whole(real) ? add_integer(out, (int64_t)real) : add_real(out, as, real);
    }
}

static int encode_scalar(lua_State *L, const syntax *as) {
    int type = lua_type(L, 1);
    luaL_Buffer out;
    luaL_buffinit(L, &out);
    if (type == LUA_TSTRING)
        as->add_string(&out, (tl_str){lua_tostring(L, 1), lua_rawlen(L, 1)});
    else if (type == LUA_TBOOLEAN)
        add_cell(&out, as, &(tl_kind){TL_BOOL}, lua_toboolean(L, 1));
    else if (type == LUA_TNUMBER && lua_isinteger(L, 1) && as == &packed)
        add_packed_number(&out, TL_INT, lua_tointeger(L, 1));
    else if (type == LUA_TNUMBER && lua_isinteger(L, 1))
        add_integer(&out, lua_tointeger(L, 1));
    else if (type == LUA_TNUMBER)
        add_cell(&out, as, &(tl_kind){TL_FLOAT}, tl_cell_of_real(lua_tonumber(L, 1)));
    else
        luaL_addstring(&out, as->nil);
    luaL_pushresult(&out);
    return 1;
}

/* encode.json(value) and the others -> a string, number or boolean; anything else is nil's. */
static int encode_json(lua_State *L) { return encode_scalar(L, &json); }
static int encode_csv(lua_State *L) { return encode_scalar(L, &csv); }
static int encode_packed(lua_State *L) { return encode_scalar(L, &packed); }

static const tl_table *check_table(lua_State *L) {
    const tl_table *table = tl_lua_to_table(L, 1);
    if (!table) luaL_typeerror(L, 1, "native table");
    return table;
}

/* Takes (table, first, pieces): the text of up to BLOCK rows from row `first`, each being
 * pieces[1], a cell, pieces[2], a cell and so on, and a last piece. */
static int encode_rows(lua_State *L, const syntax *as) {
    const tl_table *table = check_table(L);
    size_t first = luaL_checkinteger(L, 2) - 1, width = table->fields.len;
    luaL_argcheck(L, first < table->len, 2, "no such row");
    luaL_argcheck(L, lua_istable(L, 3) && lua_rawlen(L, 3) == width + 1, 3, "wrong pieces");
    size_t count = TL_MIN((size_t)TL_BLOCK, table->len - first);
    tl_cell *cells = lua_newuserdatauv(L, width * count * sizeof *cells, 0);
    tl_str *pieces = lua_newuserdatauv(L, (width + 1) * sizeof *pieces, 0);
    for (size_t i = 0; i <= width; i++, lua_pop(L, 1)) {
        luaL_argcheck(L, lua_rawgeti(L, 3, i + 1) == LUA_TSTRING, 3, "wrong pieces");
        pieces[i].at = lua_tolstring(L, -1, &pieces[i].len);
        if (i < width) tl_column_read(table->fields.at[i].column, first, count, cells + i * count);
    }
    luaL_Buffer out;
    luaL_buffinit(L, &out);
    for (size_t row = 0; row < count; row++)
        for (size_t i = 0; i <= width; i++) {
            luaL_addlstring(&out, pieces[i].at, pieces[i].len);
            if (i < width)
                add_cell(&out, as, &table->fields.at[i].column->kind, cells[i * count + row]);
        }
    luaL_pushresult(&out);
    return 1;
}

static int encode_json_rows(lua_State *L) { return encode_rows(L, &json); }
static int encode_csv_rows(lua_State *L) { return encode_rows(L, &csv); }
static int encode_packed_rows(lua_State *L) { return encode_rows(L, &packed); }

int tl_open_encode(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"json", encode_json},
        {"csv", encode_csv},
        {"packed", encode_packed},
        {"packed_rows", encode_packed_rows},
        {"json_rows", encode_json_rows},
        {"csv_rows", encode_csv_rows},
        {0},
    };
    luaL_newlib(L, functions);
    lua_pushinteger(L, TL_BLOCK);
    lua_setfield(L, -2, "BLOCK");
    return 1;
}
