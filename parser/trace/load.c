/* Loading a trace. */
#include "parser/trace/load.h"

tl_trace *tl_trace_load(tl_ctx *ctx, const char *path, const tl_load_options *options) {
    (void)path, (void)options;
    tl_fail(ctx, TL_BAD_TRACE, "no reader recognises this file");
    return NULL;
}
