/* A window: a trace whose tables are those of another, restricted to a stretch of time. */
#ifndef TL_QUERY_WINDOW_H
#define TL_QUERY_WINDOW_H

#include "parser/trace/trace.h"

/* The part of `trace` from `from` up to, but without, `to`. */
tl_trace *tl_trace_window(tl_ctx *ctx, tl_trace *trace, int64_t from, int64_t to);

/* The part of `trace` between the bounds of `window`, which is a window of another. */
tl_trace *tl_trace_window_like(tl_ctx *ctx, tl_trace *trace, const tl_trace *window);

#endif
