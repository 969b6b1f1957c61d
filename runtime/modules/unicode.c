/* "tracelua.unicode": cleaning text, and measuring it in a terminal's cells. */
#include "runtime/modules/unicode.h"

#include "runtime/modules/modules.h"

/* Beside C0 and C1, these are the line separators and the marks that reorder text. */
bool tl_unicode_is_control(int32_t code) {
    return (code >= 0 && code < 0x20) || (code >= 0x7F && code < 0xA0) ||
           (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

void tl_unicode_add_clean(luaL_Buffer *out, tl_str text, bool keep_lines) {
    while (text.len) {
        const char *start = text.at;
        int32_t code = tl_utf8_next(&text);
        bool spacing = code == '\n' || code == '\t';
        char escape[16];
        if (spacing && !keep_lines) {
            luaL_addstring(out, code == '\n' ? "\\n" : "\\t");
        } else if (spacing || (code != TL_NOT_UTF8 && !tl_unicode_is_control(code))) {
            while (start < text.at) luaL_addchar(out, *start++);
        } else if (code < 0x80) {
            luaL_addlstring(out, escape, sprintf(escape, "\\x%02x", (unsigned char)*start));
        } else {
            luaL_addlstring(out, escape, sprintf(escape, "\\u{%x}", (unsigned)code));
        }
    }
}

static tl_str check_text(lua_State *L, int index) {
    tl_str text;
    text.at = luaL_checklstring(L, index, &text.len);
    return text;
}

/* unicode.clean(text, keep_lines) -> valid UTF-8 that a terminal only shows. */
static int unicode_clean(lua_State *L) {
    tl_str text = check_text(L, 1);
    bool keep_lines = lua_toboolean(L, 2);
    luaL_Buffer out;
    luaL_buffinit(L, &out);
    tl_unicode_add_clean(&out, text, keep_lines);
    luaL_pushresult(&out);
    return 1;
}

/* unicode.width(clean_text) -> the cells that it takes. */
static int unicode_width(lua_State *L) {
    lua_Integer cells = 0;
    for (tl_str text = check_text(L, 1); text.len;) cells += tl_utf8_width(tl_utf8_next(&text));
    lua_pushinteger(L, cells);
    return 1;
}

/* unicode.head(clean_text, cells) -> its longest start that fits. */
static int unicode_head(lua_State *L) {
    tl_str text = check_text(L, 1), rest = text;
    lua_Integer room = luaL_checkinteger(L, 2);
    size_t len = 0;
    while (rest.len) {
        room -= tl_utf8_width(tl_utf8_next(&rest));
        if (room < 0) break;
        len = text.len - rest.len;
    }
    lua_pushlstring(L, text.at, len);
    return 1;
}

int tl_open_unicode(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"clean", unicode_clean}, {"width", unicode_width}, {"head", unicode_head}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
