/* Reading standard input and signals in one poll, so that neither can be missed. */
#include "runtime/program/keyboard.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "parser/base/ctx.h"
#include "parser/base/platform.h"

static char bytes[1 << 16];
static size_t start, end;
static int signals = -1;
static sigset_t mask_before;

void tl_keyboard_hold_signals(void) {
    static const int held[] = {SIGINT, SIGWINCH, SIGTSTP, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < TL_COUNT(held); i++) sigaddset(&set, held[i]);
    signals = tl_platform_open_signals(held, TL_COUNT(held));
    if (signals >= 0) pthread_sigmask(SIG_BLOCK, &set, &mask_before);
}

void tl_keyboard_release_signals(void) {
    if (signals < 0) return;
    close(signals);
    signals = -1;
    pthread_sigmask(SIG_SETMASK, &mask_before, NULL);
}

static bool fill(void) {
    memmove(bytes, bytes + start, end - start);
    end -= start;
    start = 0;
    ssize_t got = TL_RETRY(read(STDIN_FILENO, bytes + end, sizeof bytes - end));
    if (got > 0) end += got;
    return got > 0;
}

static int take_signal(void) {
    int number = tl_platform_read_signal(signals);
    if (number < 0) return TL_KEY_END;
    if (number == SIGINT) return TL_KEY_INTERRUPT;
    if (number == SIGWINCH) return TL_KEY_RESIZE;
    raise(number);
    return TL_KEY_SIGNAL;
}

int tl_keyboard_next(void) {
    if (start == end) {
        struct pollfd fds[] = {{STDIN_FILENO, POLLIN}, {signals, POLLIN}};
        if (TL_RETRY(poll(fds, TL_COUNT(fds), -1)) < 0) return TL_KEY_END;
        if (fds[1].revents) return take_signal();
        if (!fill()) return TL_KEY_END;
    }
    return (unsigned char)bytes[start++];
}

tl_str tl_keyboard_ahead(int milliseconds) {
    struct pollfd input = {STDIN_FILENO, POLLIN};
    bool has_line = memchr(bytes + start, '\n', end - start);
    if (end - start < sizeof bytes / 2 && poll(&input, 1, has_line ? 0 : milliseconds) > 0) fill();
    return (tl_str){bytes + start, end - start};
}

void tl_keyboard_discard(void) { start = end = 0; }
