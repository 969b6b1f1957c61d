/* The times at which each thread is known to have been running. With `--trace-offcpu`, a sample of
 * sched_switch stands for the time until the next of them. A zeroed tl_runs is empty. */
#ifndef TL_FORMATS_SIMPLEPERF_RUNS_H
#define TL_FORMATS_SIMPLEPERF_RUNS_H

#include "parser/base/vec.h"

#include <stdint.h>

#define TL_SWITCH_EVENT "sched:sched_switch"

typedef struct {
    int64_t ts;
    int32_t tid;
} tl_run;

typedef struct {
    TL_VEC(tl_run) times;
} tl_runs;

/* In any order, for each sample and each switch onto a CPU. */
void tl_runs_add(tl_ctx *ctx, tl_runs *runs, int32_t tid, int64_t ts);

/* After the last is added. */
void tl_runs_sort(tl_runs *runs);

/* How long after `ts` the thread next ran, or 0 if it never did. */
int64_t tl_runs_wait(const tl_runs *runs, int32_t tid, int64_t ts);

#endif
