/* `trace:with`: a trace that has another's tables, and further slices and counter readings. */
#ifndef TL_QUERY_WITH_H
#define TL_QUERY_WITH_H

#include "runtime/query/core/names.h"

typedef struct {
    tl_table *slices, *counters; /* borrowed; either may be NULL */
    tl_names warnings;           /* which join those of the trace's quality */
    /* The tables and events that the rows were made from, and those among them whose absence their
     * maker allowed for. */
    tl_names read, asked;
} tl_addition;

/* Those last two lists, for all additions to a trace. Ids count from 1. */
typedef struct {
    tl_pool *read, *asked;
} tl_sources;

/* For a window, the rows are added to its whole trace, and the result is the same window of that.
 */
tl_trace *tl_trace_with(tl_ctx *ctx, tl_trace *trace, const tl_addition *addition);

/* NULL unless the trace is one of these, or a window of one. Borrowed. */
const tl_sources *tl_trace_sources(tl_trace *trace);

#endif
