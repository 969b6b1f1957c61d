/* Signal handlers, and the temporary files that they must remove. */
#include "runtime/sandbox/ending.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "parser/base/ctx.h"
#include "parser/base/platform.h"

static char temporary[8][PATH_MAX]; /* an empty one is free */
static char temporary_folder[PATH_MAX];
static bool is_worker, on_terminal;

static void remove_files(void) {
    for (size_t i = 0; i < TL_COUNT(temporary); i++)
        if (temporary[i][0]) unlink(temporary[i]);
    if (temporary_folder[0]) tl_platform_remove_tree(temporary_folder);
}

static void say(int fd, tl_str text) {
    for (ssize_t wrote = 0; text.len && wrote >= 0; text.at += wrote, text.len -= wrote)
        wrote = write(fd, text.at, text.len);
}

void tl_ending_say(tl_str text) { say(STDERR_FILENO, text); }

/* Dies of the signal itself, so that a shell stops the loop that it was running. */
void tl_ending_die(int number) {
    remove_files();
    if (!is_worker) {
        if (on_terminal) say(STDERR_FILENO, TL_STR("\r\033[K")); /* the progress bar */
        if (number == SIGINT) say(STDERR_FILENO, TL_STR("traceLua: interrupted\n"));
        if (number == SIGTERM || number == SIGHUP)
            say(STDERR_FILENO, TL_STR("traceLua: terminated\n"));
    }
    signal(number, SIG_DFL);
    raise(number);
}

static void do_nothing(int number) { (void)number; }

/* A signal that is ignored, as under nohup, or that a sanitizer or profiler handles, stays so. */
static void die_of(int number) {
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        signal(number, tl_ending_die);
}

void tl_ending_install(void) {
    static const int fatal[] = {
        SIGHUP,  SIGINT,  SIGQUIT, SIGILL,    SIGTRAP, SIGABRT,   SIGBUS,  SIGFPE, SIGUSR1, SIGSEGV,
        SIGUSR2, SIGALRM, SIGTERM, SIGSTKFLT, SIGXCPU, SIGVTALRM, SIGPROF, SIGIO,  SIGPWR,  SIGSYS,
    };
    for (size_t i = 0; i < TL_COUNT(fatal); i++) die_of(fatal[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) die_of(number);
    /* A handler, because SIG_IGN would pass on to the programs that we start. */
    signal(SIGPIPE, do_nothing);
    signal(SIGXFSZ, do_nothing);
    on_terminal = isatty(STDERR_FILENO);
    atexit(remove_files);
}

static volatile sig_atomic_t was_asked;

static void note_request(int number) {
    /* Both the kernel and the shell tell of a terminal that is gone. */
    if (was_asked && number != SIGHUP) tl_ending_die(number);
    was_asked = true;
}

void tl_ending_defer(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction deferring = {.sa_handler = note_request, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < TL_COUNT(numbers); i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler == tl_ending_die)
            sigaction(numbers[i], &deferring, NULL);
    }
}

bool tl_ending_was_asked(void) { return was_asked; }

int tl_ending_create(char *template) {
    size_t slot = 0, size = strlen(template) + 1;
    while (slot < TL_COUNT(temporary) && temporary[slot][0]) slot++;
    if (slot == TL_COUNT(temporary)) {
        errno = EMFILE;
        return -1;
    }
    if (size > PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int fd = tl_platform_make_temporary(template);
    if (fd >= 0) memcpy(temporary[slot], template, size);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return fd;
}

void tl_ending_own_folder(const char *path) {
    size_t size = strlen(path) + 1;
    if (size > PATH_MAX) return; /* no such folder can be made */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    memcpy(temporary_folder, path, size);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void tl_ending_release(const char *path) {
    for (size_t i = 0; i < TL_COUNT(temporary); i++)
        if (strcmp(temporary[i], path) == 0) temporary[i][0] = '\0';
}

void tl_ending_become_worker(void) {
    is_worker = true;
    temporary_folder[0] = '\0';
    for (size_t i = 0; i < TL_COUNT(temporary); i++) temporary[i][0] = '\0';
}

void tl_ending_stuck(tl_str out, tl_str err) {
    if (is_worker) _exit(TL_EXIT_STUCK);
    remove_files();
    say(STDOUT_FILENO, out);
    say(STDERR_FILENO, err);
    _exit(TL_EXIT_FAILED);
}
