/* Sorting segments, and cutting them into parcels. */
#include "parser/stream/plan.h"

#include <stdlib.h>

/* A parcel is full at so many bytes of input. It then outweighs the cost of handing it to another
 * thread, and its events still fit a core's own cache. The build for ThreadSanitizer makes it tiny,
 * so that the specs' small traces have many parcels. */
#ifndef TL_PARCEL_BYTES
#define TL_PARCEL_BYTES (64 << 10)
#endif

enum { SEGMENT_OVERHEAD = 128 }; /* what a batch weighs, however small its segment */

static void destroy(void *block) {
    tl_plan *plan = block;
    tl_unref(plan->order);
    tl_unref(plan->parcels.at);
}

static int by_first_ts(const void *left, const void *right) {
    const tl_segment *a = *(const tl_segment *const *)left;
    const tl_segment *b = *(const tl_segment *const *)right;
    if (a->first_ts != b->first_ts) return a->first_ts < b->first_ts ? -1 : 1;
    return a < b ? -1 : 1;
}

static bool cut_parcels(tl_ctx *ctx, tl_plan *plan) {
    size_t count = plan->stream->segments.len;
    uint64_t bytes_done = 0;
    for (size_t next = 0; next < count;) {
        tl_parcel parcel = {.first = next, .start_ts = plan->order[next]->first_ts};
        for (size_t weight = 0; next < count && weight < TL_PARCEL_BYTES; next++) {
            weight += plan->order[next]->len + SEGMENT_OVERHEAD;
            bytes_done += plan->order[next]->len;
        }
        parcel.count = next - parcel.first;
        parcel.share_done = (double)bytes_done / (double)TL_MAX(plan->bytes, 1);
        if (!TL_PUSH(ctx, &plan->parcels, parcel)) return false;
    }
    return true;
}

tl_plan *tl_plan_new(tl_ctx *ctx, const tl_stream *stream) {
    size_t count = stream->segments.len;
    TL_AUTO tl_plan *plan = tl_new(ctx, sizeof *plan, destroy);
    if (!plan) return NULL;
    plan->stream = stream;
    plan->order = tl_array(ctx, count, sizeof(const tl_segment *));
    if (!plan->order) return NULL;
    for (size_t i = 0; i < count; i++) {
        plan->order[i] = &stream->segments.at[i];
        plan->bytes += stream->segments.at[i].len;
    }
    qsort(plan->order, count, sizeof(const tl_segment *), by_first_ts);
    return cut_parcels(ctx, plan) ? tl_ref(plan) : NULL;
}

size_t tl_plan_parcel_at(const tl_plan *plan, size_t from, int64_t ts) {
    if (ts < tl_plan_end_ts(plan, from)) return from;
    size_t low = from, high = plan->parcels.len - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ts < tl_plan_end_ts(plan, middle))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}
