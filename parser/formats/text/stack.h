/* The frames that follow the line of a stack:
 *
 *     => NAME[+0xOFFSET/0xSIZE] [[MODULE]] [<ADDRESS> or (ADDRESS)]
 *     => <ADDRESS> or 0xADDRESS
 */
#ifndef TL_FORMATS_TEXT_STACK_H
#define TL_FORMATS_TEXT_STACK_H

#include "parser/formats/text/line.h"
#include "parser/subjects/profile/event_stacks.h"

/* If the line is a kernel_stack or user_stack, appends its stack and returns that; else NULL.
 * `rest` is the lines after it. */
const tl_traced_stack *tl_text_stack_read(tl_batch *batch, const tl_line *line, tl_str rest);

#endif
