/* Loading a trace from a file, in any format that has a reader. */
#ifndef TL_LOAD_LOAD_H
#define TL_LOAD_LOAD_H

#include "parser/import/options.h"
#include "parser/trace/trace.h"

/* `path` may be "-" for standard input. A failure's message is one sentence, without the path. The
 * trace is not charged to the context's budget. */
tl_trace *tl_trace_load(tl_ctx *ctx, const char *path, const tl_load_options *options);

/* Has `watch` told of every replay in the process, on the thread that asked for the table: with 0
 * at its start, the share that is done now and then, and 1 at its end, however that comes. */
void tl_trace_watch_replays(void (*watch)(double share_done));

#endif
