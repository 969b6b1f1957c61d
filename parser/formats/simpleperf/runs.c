/* One array, by thread and then by time. */
#include "parser/formats/simpleperf/runs.h"

#include <stdlib.h>

void tl_runs_add(tl_ctx *ctx, tl_runs *runs, int32_t tid, int64_t ts) {
    if (tid >= 0) TL_PUSH(ctx, &runs->times, (tl_run){ts, tid});
}

static int compare(const void *one, const void *other) {
    const tl_run *a = one, *b = other;
    if (a->tid != b->tid) return a->tid < b->tid ? -1 : 1;
    return (a->ts > b->ts) - (a->ts < b->ts);
}

void tl_runs_sort(tl_runs *runs) {
    if (runs->times.len) qsort(runs->times.at, runs->times.len, sizeof(tl_run), compare);
}

int64_t tl_runs_wait(const tl_runs *runs, int32_t tid, int64_t ts) {
    size_t low = 0, high = runs->times.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare(&runs->times.at[middle], &(tl_run){ts, tid}) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == runs->times.len || runs->times.at[low].tid != tid) return 0;
    return runs->times.at[low].ts - ts;
}
