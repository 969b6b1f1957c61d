/* How far a trace, or a window of one, can be trusted. All of it follows from its `loss` table. */
#ifndef TL_TRACE_QUALITY_H
#define TL_TRACE_QUALITY_H

#include "parser/trace/trace.h"

typedef struct {
    const char *status;      /* "complete", "lossy" or "damaged" */
    double coverage;         /* the share of CPU time outside gaps; NAN if a loss has no place */
    TL_VEC(char *) warnings; /* sentences; they may quote text from the trace */
} tl_quality;

/* By the losses that affect `tables`, which may be TL_EVERY_TABLE. A new block. */
tl_quality *tl_trace_quality(tl_ctx *ctx, tl_trace *trace, tl_table_set tables);

#endif
