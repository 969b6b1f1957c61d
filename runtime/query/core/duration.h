/* Durations as people write them. */
#ifndef TL_QUERY_DURATION_H
#define TL_QUERY_DURATION_H

#include "parser/base/ctx.h"

/* Reads a decimal number and a unit (ns, us, ms, s, m, min or h) as nanoseconds. No float is
 * involved, so "1.003s" is exact; a part of a nanosecond is dropped. "0" needs no unit. */
bool tl_duration_parse(tl_ctx *ctx, const char *text, int64_t *ns);

#endif
