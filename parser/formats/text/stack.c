/* Reading a stack's frames. */
#include "parser/formats/text/stack.h"

#include "parser/base/words.h"

/* What follows the arrow; absent if the line is no frame. */
static tl_str frame_text(tl_str line) {
    line = tl_trimmed(tl_line_stripped(line));
    return tl_take(&line, TL_STR("=>")) ? tl_trimmed(line) : (tl_str){0};
}

static bool take_address(tl_str *text, int64_t *address) {
    if (!text->at) return false;
    tl_str rest = *text;
    bool bracketed = tl_take(&rest, TL_STR("<")) || tl_take(&rest, TL_STR("("));
    if (!tl_take_int(&rest, 16, address)) return false;
    /* trace-cmd prints the bare digits of an address that it cannot name. */
    return bracketed || (!rest.len && (tl_is_digit(*text->at) || text->len >= 8));
}

static tl_traced_frame frame_of(tl_str text) {
    tl_traced_frame frame = {TL_NIL};
    if (take_address(&text, &frame.ip)) return frame;
    if (*text.at == '[' && !memchr(text.at, '+', text.len)) { /* as [FTRACE TRAMPOLINE] */
        frame.symbol = text;
        return frame;
    }
    tl_str name = tl_str_cut(&text, ' ');
    /* Under options/sym-userobj a frame is "/lib/libc.so[+0x2724a]", which stays whole. */
    frame.symbol = *name.at == '/' ? name : tl_str_cut(&name, '+');
    if (tl_str_starts(text, TL_STR("["))) frame.module = tl_str_cut(&text, ' ');
    take_address(&text, &frame.ip);
    return frame;
}

const tl_traced_stack *tl_text_stack_read(tl_batch *batch, const tl_line *line, tl_str rest) {
    bool is_user = tl_str_equal(line->event, TL_STR("user_stack"));
    if (!is_user && !tl_str_equal(line->event, TL_STR("kernel_stack"))) return NULL;
    size_t most = 1; /* trace-cmd may print the first on the event's own line */
    for (tl_str lines = rest; lines.at && frame_text(tl_str_cut(&lines, '\n')).at;) most++;
    tl_traced_stack *stack = tl_batch_stack(batch, line->ts, line->cpu, line->tid, is_user, most);
    tl_str text = frame_text(line->payload);
    for (size_t i = 0; stack && i < most; i++) {
        if (i) text = frame_text(tl_str_cut(&rest, '\n'));
        if (text.len && !tl_traced_stack_add(stack, frame_of(text))) break;
    }
    return stack;
}
