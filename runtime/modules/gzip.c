/* "tracelua.gzip": reading a file or a pipe that may be compressed with gzip. zlib passes any other
 * bytes through as they are. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "runtime/modules/modules.h"

static const char READER[] = "tracelua.gzip";

enum { BLOCK_SIZE = 64 << 10 };

static int reader_close(lua_State *L) {
    gzFile *file = luaL_checkudata(L, 1, READER);
    if (*file) gzclose(*file);
    *file = NULL;
    return 0;
}

static const char *read_error(int code) {
    if (code == Z_ERRNO) return strerror(errno);
    if (code == Z_MEM_ERROR) return "out of memory";
    if (code == Z_BUF_ERROR) return "the gzip data is cut short";
    return "the gzip data is corrupt";
}

/* reader:read() -> the next 64 KiB or fewer, nothing at the end, or nil and a message. */
static int reader_read(lua_State *L) {
    gzFile *file = luaL_checkudata(L, 1, READER);
    luaL_argcheck(L, *file, 1, "the file is closed");
    luaL_Buffer buffer;
    int len = gzread(*file, luaL_buffinitsize(L, &buffer, BLOCK_SIZE), BLOCK_SIZE);
    if (len > 0) {
        luaL_pushresultsize(&buffer, (size_t)len);
        return 1;
    }
    int code;
    gzerror(*file, &code);
    if (code == Z_OK) return 0;
    lua_pushnil(L);
    lua_pushstring(L, read_error(code));
    return 2;
}

/* gzip.open(path) -> a reader for a <close> variable, or nil and a message. "-" is stdin. */
static int gzip_open(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    gzFile *file = lua_newuserdatauv(L, sizeof(gzFile), 0);
    *file = NULL;
    luaL_setmetatable(L, READER);
    *file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
    if (!*file) return luaL_fileresult(L, 0, NULL);
    return 1;
}

int tl_open_gzip(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"read", reader_read},
        {"__close", reader_close},
        {"__gc", reader_close},
        {0},
    };
    static const luaL_Reg functions[] = {{"open", gzip_open}, {0}};
    luaL_newmetatable(L, READER);
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    luaL_newlib(L, functions);
    return 1;
}
