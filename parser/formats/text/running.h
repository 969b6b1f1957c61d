/* Which thread ran on each CPU at each line, for a function graph whose heads do not say. Its
 * switches name the thread that ran before too, so the scan must see them before a line is decoded.
 */
#ifndef TL_FORMATS_TEXT_RUNNING_H
#define TL_FORMATS_TEXT_RUNNING_H

#include "parser/base/ctx.h"
#include "parser/formats/text/line.h"

/* Reference-counted. */
typedef struct tl_running tl_running;
tl_running *tl_running_new(tl_ctx *ctx);

/* Takes in a TL_LINE_SWITCH, whose number is above those before it. */
void tl_running_switch(tl_ctx *ctx, tl_running *running, uint64_t number, const tl_line *line);

/* Gives the line its `tid` and `task`. The tid is 0 on a CPU that never switched. `*hint` is any
 * number at first, and makes the next call for that CPU quick. */
void tl_running_at(const tl_running *running, uint64_t number, tl_line *line, size_t *hint);

#endif
