/* A window that follows small reads. */
#include "parser/input/window.h"

#include <string.h>

enum {
    SIZE = 128 << 10,
    BEHIND = 16 << 10, /* reads go by time, which is only roughly the order of the file */
    SMALL = 4 << 10,
    WORTH_A_MOVE = SIZE / 8, /* so reads in any order cost at most a fixed multiple of their size */
};

static bool move(tl_ctx *ctx, tl_window *window, const tl_input *input, uint64_t offset) {
    if (!window->bytes && !(window->bytes = tl_array(ctx, SIZE, 1))) return false;
    uint64_t start = offset - TL_MIN(offset, BEHIND), end = TL_MIN(start + SIZE, input->size);
    *window = (tl_window){NULL, start, end, window->bytes};
    if (!tl_input_read(ctx, input, start, end - start, window->bytes)) return false;
    window->input = input;
    return true;
}

bool tl_window_read(tl_ctx *ctx, tl_window *window, const tl_input *input, uint64_t offset,
                    size_t len, void *out) {
    bool beyond = input != window->input || offset + len > window->end;
    if (len < SMALL) window->asked += len;
    if (beyond && len < SMALL && window->asked >= WORTH_A_MOVE && offset < input->size &&
        !move(ctx, window, input, offset))
        return false;
    if (input != window->input || offset < window->start || offset > window->end ||
        len > window->end - offset)
        return tl_input_read(ctx, input, offset, len, out);
    memcpy(out, window->bytes + (offset - window->start), len);
    return true;
}
