/* "tracelua.program": running another program, which no shell comes between. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "parser/base/platform.h"
#include "runtime/modules/modules.h"
#include "runtime/sandbox/ending.h"

enum { CANNOT_RUN = 127, KILLED = 128 }; /* as a shell reports them */

/* The list's strings, then NULL. They live as long as the list and the userdata that is pushed. */
static char **check_words(lua_State *L, int index) {
    luaL_checktype(L, index, LUA_TTABLE);
    size_t count = lua_rawlen(L, index);
    char **words = lua_newuserdatauv(L, (count + 1) * sizeof *words, 0);
    for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
        bool is_text = lua_rawgeti(L, index, (lua_Integer)i + 1) == LUA_TSTRING;
        luaL_argcheck(L, is_text, index, "a word is not a string");
        words[i] = (char *)lua_tostring(L, -1);
    }
    words[count] = NULL;
    return words;
}

typedef struct {
    char **words;
    int input, out, err; /* with an `input`, not -1, it has no terminal and so gets no Ctrl-C */
    bool outlives;       /* else it gets SIGTERM when we end */
} launch;

static _Noreturn void become(const launch *how, pid_t parent) {
    tl_ending_become_worker();
    if (!how->outlives) tl_platform_signal_on_parent_exit(SIGTERM);
    bool ready = getppid() == parent && dup2(how->out, STDOUT_FILENO) >= 0 &&
                 dup2(how->err, STDERR_FILENO) >= 0;
    if (ready && how->input >= 0) ready = setsid() >= 0 && dup2(how->input, STDIN_FILENO) >= 0;
    if (ready) execvp(how->words[0], how->words);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", how->words[0], strerror(errno));
    _exit(CANNOT_RUN);
}

/* From the arguments words, out and err. */
static launch check_launch(lua_State *L) {
    launch how = {.input = -1};
    how.out = fileno(tl_check_file(L, 2));
    how.err = fileno(tl_check_file(L, 3));
    how.words = check_words(L, 1);
    return how;
}

static pid_t spawn(const launch *how) {
    if (!how->words[0]) {
        errno = EINVAL;
        return -1;
    }
    fflush(NULL);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) become(how, parent);
    return pid;
}

static int push_status(lua_State *L, int status) {
    lua_pushinteger(L, WIFSIGNALED(status) ? KILLED + WTERMSIG(status) : WEXITSTATUS(status));
    return 1;
}

static pid_t check_pid(lua_State *L, int index) {
    pid_t pid = (pid_t)luaL_checkinteger(L, index);
    luaL_argcheck(L, pid > 0, index, "not a process");
    return pid;
}

/* program.run(words, out, err) -> its exit status, or nil and a message. It writes to the two open
 * files, and ends if we do. */
static int program_run(lua_State *L) {
    launch how = check_launch(L);
    pid_t pid = spawn(&how);
    int status = 0;
    if (pid < 0 || TL_RETRY(waitpid(pid, &status, 0)) < 0) return luaL_fileresult(L, 0, NULL);
    return push_status(L, status);
}

/* program.start(words, out, err) -> the pid of a program that runs beside us, as for program.run;
 * or nil and a message. */
static int program_start(lua_State *L) {
    launch how = check_launch(L);
    pid_t pid = spawn(&how);
    if (pid < 0) return luaL_fileresult(L, 0, NULL);
    lua_pushinteger(L, pid);
    return 1;
}

/* program.detach(words, out, err, outlives) -> the pid of a program that Ctrl-C does not reach, and
 * the descriptor of its standard input; or nil and a message. If it `outlives` us, only the end of
 * that input tells it that we are gone. */
static int program_detach(lua_State *L) {
    bool outlives = lua_toboolean(L, 4);
    launch how = check_launch(L);
    int ends[2];
    if (tl_platform_pipe(ends) != 0) return luaL_fileresult(L, 0, NULL);
    how.input = ends[0];
    how.outlives = outlives;
    pid_t pid = spawn(&how);
    close(ends[0]);
    if (pid < 0) {
        close(ends[1]);
        return luaL_fileresult(L, 0, NULL);
    }
    lua_pushinteger(L, pid);
    lua_pushinteger(L, ends[1]);
    return 2;
}

/* program.close(descriptor) */
static int program_close(lua_State *L) {
    close((int)luaL_checkinteger(L, 1));
    return 0;
}

/* program.wait(pid, block) -> its exit status, which is told once; nothing if it is still running.
 */
static int program_wait(lua_State *L) {
    pid_t pid = check_pid(L, 1);
    int status = 0;
    long ended = TL_RETRY(waitpid(pid, &status, lua_toboolean(L, 2) ? 0 : WNOHANG));
    if (ended < 0) return luaL_error(L, "cannot wait for a program: %s", strerror(errno));
    return ended ? push_status(L, status) : 0;
}

/* program.terminate(pid) sends it SIGTERM. */
static int program_terminate(lua_State *L) {
    kill(check_pid(L, 1), SIGTERM);
    return 0;
}

/* program.sleep(milliseconds), which a signal cuts short. */
static int program_sleep(lua_State *L) {
    poll(NULL, 0, (int)luaL_checkinteger(L, 1));
    return 0;
}

/* program.defer_ending() and program.was_asked_to_end(): see tl_ending_defer. */
static int program_defer_ending(lua_State *L) {
    (void)L;
    tl_ending_defer();
    return 0;
}

static int program_was_asked_to_end(lua_State *L) {
    lua_pushboolean(L, tl_ending_was_asked());
    return 1;
}

int tl_open_program(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"run", program_run},
        {"start", program_start},
        {"detach", program_detach},
        {"close", program_close},
        {"wait", program_wait},
        {"terminate", program_terminate},
        {"sleep", program_sleep},
        {"defer_ending", program_defer_ending},
        {"was_asked_to_end", program_was_asked_to_end},
        {0},
    };
    luaL_newlib(L, functions);
    return 1;
}
