/* Ending the process in good order, however it ends: no temporary file is left behind. */
#ifndef TL_SANDBOX_ENDING_H
#define TL_SANDBOX_ENDING_H

#include <stdbool.h>

#include "parser/base/str.h"

enum {
    TL_EXIT_FAILED = 4,
    TL_EXIT_STUCK = 124, /* a worker that tl_ending_stuck ended; its parent reports it */
};

/* Handles every signal that ends a process, but turns SIGPIPE and SIGXFSZ into failed writes. */
void tl_ending_install(void);

/* Creates a file from a mkstemp template, to be removed unless it is released. Returns its
 * descriptor, or -1 with errno set. */
int tl_ending_create(char *template);
void tl_ending_release(const char *path);

/* Names the one folder that is to be removed too, with all that it holds; "" for none. */
void tl_ending_own_folder(const char *path);

/* From now on the first SIGINT, SIGTERM or SIGHUP only asks for a stop; a second ends us. */
void tl_ending_defer(void);
bool tl_ending_was_asked(void);

/* In a forked worker: the parent owns the files, and does the talking. */
void tl_ending_become_worker(void);

/* Writes to stderr. Safe in a handler. */
void tl_ending_say(tl_str text);

/* The handler of the signals that end the process. */
void tl_ending_die(int number);

/* For a script that will not stop: writes to stdout and stderr, and exits. Safe in a handler. */
_Noreturn void tl_ending_stuck(tl_str out, tl_str err);

#endif
