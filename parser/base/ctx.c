/* Recording failures in a context. */
#include "parser/base/ctx.h"

#include <stdarg.h>
#include <stdio.h>

bool tl_fail(tl_ctx *ctx, tl_status status, const char *format, ...) {
    if (ctx->status != TL_OK) return false;
    ctx->status = status;
    va_list args;
    va_start(args, format);
    vsnprintf(ctx->message, sizeof ctx->message, format, args);
    va_end(args);
    return false;
}

bool tl_ctx_adopt(tl_ctx *ctx, const tl_ctx *other) {
    return other->status == TL_OK || tl_fail(ctx, other->status, "%s", other->message);
}
