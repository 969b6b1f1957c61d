/* How a stream's segments are cut into parcels; see stream.h. */
#ifndef TL_STREAM_PLAN_H
#define TL_STREAM_PLAN_H

#include "parser/stream/stream.h"

typedef struct {
    size_t first, count; /* its segments, as places in the plan's `order` */
    int64_t start_ts;    /* of its stretch, which lasts until the next parcel's */
    double share_done;   /* of the stream's bytes, once it is consumed */
} tl_parcel;

typedef struct {
    const tl_stream *stream;
    const tl_segment **order; /* by first_ts, then as they were added */
    TL_VEC(tl_parcel) parcels;
    uint64_t bytes;
} tl_plan;

/* Reference-counted. */
tl_plan *tl_plan_new(tl_ctx *ctx, const tl_stream *stream);

/* The parcel whose stretch holds `ts`, which is not before the stretch of parcel `from`. */
size_t tl_plan_parcel_at(const tl_plan *plan, size_t from, int64_t ts);

/* The end of a parcel's stretch, which is not part of it. */
static inline int64_t tl_plan_end_ts(const tl_plan *plan, size_t parcel) {
    return parcel + 1 < plan->parcels.len ? plan->parcels.at[parcel + 1].start_ts : INT64_MAX;
}

#endif
