/* Loading a trace from a file, in any format that has a reader. */
#ifndef TL_LOAD_LOAD_H
#define TL_LOAD_LOAD_H

#include "parser/trace/trace.h"

typedef struct {
    bool strict;          /* refuse a damaged trace instead of salvaging it */
    bool one_thread;      /* do not decode ahead on a second thread; the result is the same */
    tl_table_set wanted;  /* large tables to build in the first pass, which saves a replay */
    const char *symfs;    /* the folder under which to look for ELF files; may be NULL */
    const char *kallsyms; /* a copy of the recorded kernel's /proc/kallsyms; may be NULL */
    const char *const *recorded; /* tables and events that the user vouches were recorded */
    size_t recorded_len;

    /* Called now and then during the first load, on the caller's thread; may be NULL. */
    void (*progress)(void *arg, double share_done);
    void *progress_arg;
} tl_load_options;

/* `path` may be "-" for standard input. A failure's message is one sentence, without the path. The
 * trace is not charged to the context's budget. */
tl_trace *tl_trace_load(tl_ctx *ctx, const char *path, const tl_load_options *options);

/* Has `watch` told of every replay in the process, on the thread that asked for the table: with 0
 * at its start, the share that is done now and then, and 1 at its end, however that comes. */
void tl_trace_watch_replays(void (*watch)(double share_done));

#endif
