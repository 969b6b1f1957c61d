/* "tracelua.system": what the command line needs of the machine, and Lua's libraries lack. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sha2.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "parser/base/hash.h"
#include "parser/base/platform.h"
#include "parser/load/archives.h"
#include "parser/load/identify.h"
#include "parser/load/load.h"
#include "runtime/bind/object.h"
#include "runtime/modules/modules.h"
#include "runtime/sandbox/ending.h"

FILE *tl_check_file(lua_State *L, int index) {
    luaL_Stream *stream = luaL_checkudata(L, index, LUA_FILEHANDLE);
    luaL_argcheck(L, stream->closef, index, "the file is closed");
    return stream->f;
}

/* system.terminal_size(file) -> its columns and rows, or nil if it is no terminal. */
static int system_terminal_size(lua_State *L) {
    int fd = fileno(tl_check_file(L, 1));
    if (!isatty(fd)) return 0;
    struct winsize size = {0};
    ioctl(fd, TIOCGWINSZ, &size);
    lua_pushinteger(L, size.ws_col ? size.ws_col : 80);
    lua_pushinteger(L, size.ws_row ? size.ws_row : 24);
    return 2;
}

/* system.now() -> seconds on a clock that never goes back. */
static int system_now(lua_State *L) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    lua_pushnumber(L, (double)now.tv_sec + (double)now.tv_nsec / 1e9);
    return 1;
}

/* system.cores() -> the CPUs that this process may use. */
static int system_cores(lua_State *L) {
    lua_pushinteger(L, tl_platform_cores());
    return 1;
}

/* system.available_memory() -> the bytes that new processes could use now, as a float. */
static int system_available_memory(lua_State *L) {
    lua_pushnumber(L, (lua_Number)tl_platform_available_memory());
    return 1;
}

/* system.renew_heap(), for a forked worker that is to load a trace. The heap's spare pages are its
 * parent's too, and would each be copied on first use. */
static int system_renew_heap(lua_State *L) {
    (void)L;
    tl_platform_release_free_memory();
    tl_platform_prepare_heap();
    return 0;
}

/* system.real_path(path) -> the absolute path without links, or nil and a message. */
static int system_real_path(lua_State *L) {
    char path[PATH_MAX];
    if (!realpath(luaL_checkstring(L, 1), path)) return luaL_fileresult(L, 0, NULL);
    lua_pushstring(L, path);
    return 1;
}

static int close_stream(lua_State *L) {
    luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    return luaL_fileresult(L, fclose(stream->f) == 0, NULL);
}

static mode_t mode_for(const char *path) {
    struct stat old;
    if (stat(path, &old) == 0) return old.st_mode & 0777;
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* system.draft(path) -> an open file in the same folder, with the mode that `path` has or would
 * get, and its name; or nil and a message. It is removed at exit unless system.publish moved it. */
static int system_draft(lua_State *L) {
    const char *path = luaL_checkstring(L, 1), *slash = strrchr(path, '/');
    char name[PATH_MAX + 32];
    snprintf(name, sizeof name, "%.*s.traceLua-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);

    luaL_Stream *stream = lua_newuserdatauv(L, sizeof *stream, 0);
    stream->closef = NULL;
    luaL_setmetatable(L, LUA_FILEHANDLE);
    int fd = tl_ending_create(name);
    if (fd < 0 || !(stream->f = fdopen(fd, "w"))) return luaL_fileresult(L, 0, NULL);
    stream->closef = close_stream;
    fchmod(fd, mode_for(path));
    lua_pushstring(L, name);
    return 2;
}

/* system.scratch() -> an unlinked file in $TMPDIR, to write and read; or nil and a message. It has
 * no buffer, so that a forked worker's copy of it never moves its position. */
static int system_scratch(lua_State *L) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    char name[PATH_MAX + 32];
    snprintf(name, sizeof name, "%s/traceLua-XXXXXX", folder);

    luaL_Stream *stream = lua_newuserdatauv(L, sizeof *stream, 0);
    stream->closef = NULL;
    luaL_setmetatable(L, LUA_FILEHANDLE);
    int fd = tl_ending_create(name);
    if (fd < 0) return luaL_fileresult(L, 0, folder);
    unlink(name);
    tl_ending_release(name);
    stream->f = fdopen(fd, "w+");
    if (!stream->f) return luaL_fileresult(L, 0, folder);
    stream->closef = close_stream;
    setvbuf(stream->f, NULL, _IONBF, 0);
    return 1;
}

/* system.publish(file, name, path) puts a draft in the place of `path`, once it is on the disk. */
static int system_publish(lua_State *L) {
    FILE *file = tl_check_file(L, 1);
    const char *name = luaL_checkstring(L, 2), *path = luaL_checkstring(L, 3);
    bool done = fflush(file) == 0 && fsync(fileno(file)) == 0 && rename(name, path) == 0;
    if (done) tl_ending_release(name);
    return luaL_fileresult(L, done, NULL);
}

/* system.discard(name) removes a draft. */
static int system_discard(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    unlink(name);
    tl_ending_release(name);
    return 0;
}

/* system.temporary_folder(path) has that folder removed if the process ends; nil cancels that. */
static int system_temporary_folder(lua_State *L) {
    tl_ending_own_folder(luaL_optstring(L, 1, ""));
    return 0;
}

/* system.lock(file, how) locks a file until it is closed. "wait" waits until no other process has
 * it locked, "try" fails with EWOULDBLOCK instead, and "shared" admits other shared locks. */
static int system_lock(lua_State *L) {
    static const char *const names[] = {"wait", "try", "shared", NULL};
    static const int operations[] = {LOCK_EX, LOCK_EX | LOCK_NB, LOCK_SH};
    int fd = fileno(tl_check_file(L, 1));
    int operation = operations[luaL_checkoption(L, 2, NULL, names)];
    fcntl(fd, F_SETFD, FD_CLOEXEC); /* or a daemon that git starts would keep it */
    return luaL_fileresult(L, TL_RETRY(flock(fd, operation)) == 0, NULL);
}

/* system.identify(path) -> "other", "text", "trace" or "archive", as tl_identify tells; or nil, a
 * message and "memory" or "file". */
static int system_identify(lua_State *L) {
    static const char *const names[] = {
        [TL_FILE_OTHER] = "other",
        [TL_FILE_TEXT] = "text",
        [TL_FILE_TRACE] = "trace",
        [TL_FILE_ARCHIVE] = "archive",
    };
    tl_ctx ctx = {0};
    tl_file_kind kind;
    if (tl_identify(&ctx, luaL_checkstring(L, 1), &kind)) {
        lua_pushstring(L, names[kind]);
        return 1;
    }
    lua_pushnil(L);
    lua_pushstring(L, ctx.message);
    lua_pushstring(L, ctx.status == TL_NO_MEMORY ? "memory" : "file");
    return 3;
}

/* system.archived(path) -> the labels of the traces in an archive. There are none for any other
 * file, or for one that cannot be read, whose load will say why. */
static int system_archived(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    tl_call call = tl_lua_begin(L, &tl_block_class);
    tl_ctx uncounted = {.cancel = call.ctx.cancel};
    const tl_archive *archive = call.result->object = tl_archive_keep(&uncounted, path);
    lua_newtable(L);
    for (size_t i = 0; archive && i < archive->traces.len; i++) {
        lua_pushstring(L, archive->traces.at[i].label);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

/* system.hash(text) -> a fast 64-bit hash, which holds only in this process and its forks. */
static int system_hash(lua_State *L) {
    size_t len;
    const char *text = luaL_checklstring(L, 1, &len);
    lua_pushinteger(L, (lua_Integer)tl_hash_bytes(text, len));
    return 1;
}

/* system.sha256(text) -> its digest in hexadecimal. */
static int system_sha256(lua_State *L) {
    size_t len;
    const char *text = luaL_checklstring(L, 1, &len);
    char digest[SHA256_DIGEST_STRING_LENGTH];
    lua_pushstring(L, SHA256Data((const uint8_t *)text, len, digest));
    return 1;
}

/* A replay starts in a script's state, so the host's function waits on a thread of its own. */
static lua_State *watching;

static void tell_watcher(double share_done) {
    lua_pushvalue(watching, 1);
    lua_pushnumber(watching, share_done);
    lua_pcall(watching, 1, 0, 0);
    lua_settop(watching, 1);
}

static int forget_watcher(lua_State *L) {
    if (*(void **)lua_touserdata(L, 1) == watching) tl_trace_watch_replays(NULL);
    return 0;
}

/* system.watch_replays(function(share)): see tl_trace_watch_replays. Its errors are dropped. */
static int system_watch_replays(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    void **owner = lua_newuserdatauv(L, sizeof *owner, 1);
    *owner = lua_newthread(L);
    lua_setiuservalue(L, -2, 1);
    lua_newtable(L);
    lua_pushcfunction(L, forget_watcher);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &watching);
    watching = *owner;
    lua_settop(L, 1);
    lua_xmove(L, watching, 1);
    tl_trace_watch_replays(tell_watcher);
    return 0;
}

int tl_open_system(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"terminal_size", system_terminal_size},
        {"now", system_now},
        {"available_memory", system_available_memory},
        {"renew_heap", system_renew_heap},
        {"cores", system_cores},
        {"real_path", system_real_path},
        {"draft", system_draft},
        {"scratch", system_scratch},
        {"publish", system_publish},
        {"discard", system_discard},
        {"temporary_folder", system_temporary_folder},
        {"lock", system_lock},
        {"identify", system_identify},
        {"archived", system_archived},
        {"hash", system_hash},
        {"sha256", system_sha256},
        {"watch_replays", system_watch_replays},
        {0},
    };
    luaL_newlib(L, functions);
    lua_pushinteger(L, EPIPE);
    lua_setfield(L, -2, "EPIPE");
    lua_pushinteger(L, ENOMEM);
    lua_setfield(L, -2, "ENOMEM");
    lua_pushinteger(L, ENOSPC);
    lua_setfield(L, -2, "ENOSPC");
    lua_pushinteger(L, EWOULDBLOCK);
    lua_setfield(L, -2, "EWOULDBLOCK");
    return 1;
}
