/* Running one function on several threads at once. */
#ifndef TL_BASE_WORKERS_H
#define TL_BASE_WORKERS_H

#include "parser/base/ctx.h"

enum { TL_MAX_WORKERS = 64 };

/* How many threads to use for `bytes` of input, when the user asked for `asked`, or 0 for as many
 * as there are cores. Unless the user asked, a small input gets fewer: starting a thread costs
 * about as much as decoding 100 KiB. */
int tl_workers_for(int asked, uint64_t bytes);

/* Calls `work` on `count` threads, and returns when every call has. Index 0 is the caller's own
 * thread, which alone receives signals. The system may refuse to start the others, so the work must
 * be shared out in such a way that index 0 can finish it alone. */
void tl_workers_run(int count, void (*work)(void *arg, int index), void *arg);

#endif
