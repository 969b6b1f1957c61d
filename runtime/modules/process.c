/* "tracelua.process": forked workers, each of which sends its answer back through a socket. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "parser/base/platform.h"
#include "runtime/modules/modules.h"
#include "runtime/sandbox/ending.h"
#include "runtime/sandbox/limits.h"

static _Noreturn void work(lua_State *L, pid_t parent, int fd) {
    tl_ending_become_worker();
    tl_limits_detach();
    tl_platform_signal_on_parent_exit(SIGKILL);
    lua_pushinteger(L, fd);
    bool done = getppid() == parent && lua_pcall(L, 1, 0, 0) == LUA_OK && fflush(NULL) == 0;
    _exit(done ? 0 : TL_EXIT_FAILED);
}

/* process.start(fn) -> the pid of a worker that calls `fn` with a descriptor, and the other end
 * of that, so that each reads what the other writes; or nil and a message. A worker dies with its
 * parent. */
static int process_start(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_settop(L, 1);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return luaL_fileresult(L, 0, NULL);
    fflush(NULL);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) work(L, parent, ends[1]);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return luaL_fileresult(L, 0, NULL);
    }
    lua_pushinteger(L, pid);
    lua_pushinteger(L, ends[0]);
    return 2;
}

/* process.write(descriptor, text) -> true once all of it is written, or nil and a message. */
static int process_write(lua_State *L) {
    int fd = (int)luaL_checkinteger(L, 1);
    size_t len;
    const char *text = luaL_checklstring(L, 2, &len);
    while (len) {
        ssize_t wrote = TL_RETRY(write(fd, text, len));
        if (wrote < 0) break;
        text += wrote;
        len -= wrote;
    }
    return luaL_fileresult(L, len == 0, NULL);
}

/* process.kill(pid) ends a worker, which must still be finished. */
static int process_kill(lua_State *L) {
    pid_t pid = (pid_t)luaL_checkinteger(L, 1);
    luaL_argcheck(L, pid > 0, 1, "not a worker");
    kill(pid, SIGKILL);
    return 0;
}

/* process.read(descriptors, milliseconds) -> the position of one that is ready and its next bytes,
 * which are "" at its end; or nothing if the time passed. */
static int process_read(lua_State *L) {
    int count = (int)luaL_len(L, 1), wait = (int)luaL_checkinteger(L, 2);
    struct pollfd *fds = lua_newuserdatauv(L, count * sizeof *fds, 0);
    for (int i = 0; i < count; i++) {
        lua_geti(L, 1, i + 1);
        fds[i] = (struct pollfd){.fd = (int)lua_tointeger(L, -1), .events = POLLIN};
        lua_pop(L, 1);
    }
    if (poll(fds, count, wait) <= 0) return 0;
    int ready = 0;
    while (!fds[ready].revents) ready++;
    char bytes[1 << 16];
    ssize_t got = TL_RETRY(read(fds[ready].fd, bytes, sizeof bytes));
    lua_pushinteger(L, ready + 1);
    lua_pushlstring(L, bytes, got > 0 ? got : 0);
    return 2;
}

/* process.finish(pid, descriptor) -> "done", "failed", "stuck", or "killed" and the signal. */
static int process_finish(lua_State *L) {
    pid_t pid = (pid_t)luaL_checkinteger(L, 1);
    close((int)luaL_checkinteger(L, 2));
    int status = 0;
    TL_RETRY(waitpid(pid, &status, 0));
    if (WIFSIGNALED(status)) {
        lua_pushliteral(L, "killed");
        lua_pushstring(L, strsignal(WTERMSIG(status)));
        return 2;
    }
    int code = WEXITSTATUS(status);
    const char *ending = "failed";
    if (code == 0) ending = "done";
    if (code == TL_EXIT_STUCK) ending = "stuck";
    lua_pushstring(L, ending);
    return 1;
}

int tl_open_process(lua_State *L) {
    static const luaL_Reg functions[] = {{"start", process_start},   {"write", process_write},
                                         {"read", process_read},     {"kill", process_kill},
                                         {"finish", process_finish}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
