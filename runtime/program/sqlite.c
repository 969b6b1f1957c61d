/* "tracelua.sqlite": writing a database. Values come packed, as tracelua.encode packs them, so that
 * rows can cross from a worker process without losing a bit. */
#include <sqlite3.h>
#include <string.h>

#include "parser/base/str.h"
#include "runtime/modules/modules.h"
#include "runtime/modules/packed.h"

static const char DATABASE[] = "tracelua.sqlite";

static int database_close(lua_State *L) {
    sqlite3 **database = luaL_checkudata(L, 1, DATABASE);
    sqlite3_close(*database);
    *database = NULL;
    return 0;
}

static bool take(tl_str *packed, void *value, size_t size) {
    if (packed->len < size) return false;
    memcpy(value, packed->at, size);
    *packed = (tl_str){packed->at + size, packed->len - size};
    return true;
}

static int bind_next(sqlite3_stmt *statement, int index, tl_str *packed) {
    char tag;
    int64_t integer;
    double real;
    uint32_t len;
    if (!take(packed, &tag, 1)) return SQLITE_MISUSE;
    if (tag == TL_PACKED_NIL) return sqlite3_bind_null(statement, index);
    if (tag == TL_PACKED_INTEGER && take(packed, &integer, sizeof integer))
        return sqlite3_bind_int64(statement, index, integer);
    if (tag == TL_PACKED_REAL && take(packed, &real, sizeof real))
        return sqlite3_bind_double(statement, index, real);
    if (tag != TL_PACKED_TEXT || !take(packed, &len, sizeof len) || len > packed->len)
        return SQLITE_MISUSE;
    const char *text = packed->at;
    *packed = (tl_str){text + len, packed->len - len};
    return sqlite3_bind_text64(statement, index, text, len, SQLITE_STATIC, SQLITE_UTF8);
}

static int run_once(sqlite3_stmt *statement, tl_str *packed) {
    int count = sqlite3_bind_parameter_count(statement);
    for (int index = 1; index <= count; index++) {
        int status = bind_next(statement, index, packed);
        if (status != SQLITE_OK) return status;
    }
    sqlite3_step(statement);
    int status = sqlite3_reset(statement);
    return status == SQLITE_OK && !count && packed->len ? SQLITE_MISUSE : status;
}

/* database:run(sql, packed) -> true, or nil and a message. It runs one statement, again and again
 * until its parameters have used up the values. */
static int database_run(lua_State *L) {
    sqlite3 **database = luaL_checkudata(L, 1, DATABASE);
    luaL_argcheck(L, *database, 1, "the database is closed");
    const char *sql = luaL_checkstring(L, 2);
    tl_str packed;
    packed.at = luaL_optlstring(L, 3, "", &packed.len);

    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(*database, sql, -1, &statement, NULL);
    while (status == SQLITE_OK) {
        status = run_once(statement, &packed);
        if (!packed.len) break;
    }
    char message[256];
    snprintf(message, sizeof message, "%s",
             status == SQLITE_MISUSE ? sqlite3_errstr(status) : sqlite3_errmsg(*database));
    sqlite3_finalize(statement);
    if (status == SQLITE_OK) {
        lua_pushboolean(L, true);
        return 1;
    }
    lua_pushnil(L);
    lua_pushstring(L, message);
    return 2;
}

/* sqlite.open(path) -> the database in a file that exists, or nil and a message. */
static int sqlite_open(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    sqlite3 **database = lua_newuserdatauv(L, sizeof(sqlite3 *), 0);
    *database = NULL;
    luaL_setmetatable(L, DATABASE);
    int status = sqlite3_open_v2(path, database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (status == SQLITE_OK) return 1;
    lua_pushnil(L);
    lua_pushstring(L, sqlite3_errstr(status));
    return 2;
}

int tl_open_sqlite(lua_State *L) {
    static const luaL_Reg methods[] = {{"run", database_run}, {"close", database_close}, {0}};
    static const luaL_Reg functions[] = {{"open", sqlite_open}, {0}};
    luaL_newmetatable(L, DATABASE);
    luaL_newlib(L, methods);
    lua_setfield(L, -2, "__index");
    lua_pushcfunction(L, database_close);
    lua_setfield(L, -2, "__gc");
    luaL_newlib(L, functions);
    return 1;
}
