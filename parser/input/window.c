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
    uint64_t start = offset - TL_MIN(offset, BEHIND);
    window->asked = 0;
    window->peeker.input = input;
    return tl_peeker_fill(ctx, &window->peeker, start, TL_MIN(SIZE, input->size - start));
}

bool tl_window_read(tl_ctx *ctx, tl_window *window, const tl_input *input, uint64_t offset,
                    size_t len, void *out) {
    const tl_peeker *peeker = &window->peeker;
    if (len < SMALL) {
        window->asked += len;
        bool beyond = input != peeker->input || offset + len > peeker->offset + peeker->buffer.len;
        if (beyond && window->asked >= WORTH_A_MOVE && offset < input->size &&
            !move(ctx, window, input, offset))
            return false;
    }
    const uint8_t *held = input == peeker->input ? tl_peeker_held(peeker, offset, len) : NULL;
    if (!held) return tl_input_read(ctx, input, offset, len, out);
    memcpy(out, held, len);
    return true;
}
