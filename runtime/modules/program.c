/* "tracelua.program": running another program, which no shell comes between. */
#include <errno.h>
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

static _Noreturn void become(char **words, pid_t parent, int out, int err) {
    tl_ending_become_worker();
    tl_platform_signal_on_parent_exit(SIGTERM);
    if (getppid() == parent && dup2(out, STDOUT_FILENO) >= 0 && dup2(err, STDERR_FILENO) >= 0)
        execvp(words[0], words);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", words[0], strerror(errno));
    _exit(CANNOT_RUN);
}

/* program.run(words, out, err) -> its exit status, or nil and a message. It writes to the two open
 * files, and ends if we do. */
static int program_run(lua_State *L) {
    int out = fileno(tl_check_file(L, 2)), err = fileno(tl_check_file(L, 3));
    char **words = check_words(L, 1);
    if (!words[0]) return luaL_argerror(L, 1, "the list is empty");
    fflush(NULL);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) become(words, parent, out, err);
    int status = 0;
    if (pid < 0 || TL_RETRY(waitpid(pid, &status, 0)) < 0) return luaL_fileresult(L, 0, NULL);
    lua_pushinteger(L, WIFSIGNALED(status) ? KILLED + WTERMSIG(status) : WEXITSTATUS(status));
    return 1;
}

int tl_open_program(lua_State *L) {
    static const luaL_Reg functions[] = {{"run", program_run}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
