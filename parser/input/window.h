/* Many small reads that lie near each other and drift forward, as those of a trace's segments do.
 * A system call for each would cost more than the copy from a window that holds them. */
#ifndef TL_INPUT_WINDOW_H
#define TL_INPUT_WINDOW_H

#include "parser/input/input.h"

/* Zeros are an empty window. It serves one thread. Free it as its peeker. */
typedef struct {
    tl_peeker peeker;
    size_t asked; /* the bytes of the small reads since it last moved */
} tl_window;

/* As tl_input_read. */
bool tl_window_read(tl_ctx *ctx, tl_window *window, const tl_input *input, uint64_t offset,
                    size_t len, void *out);

#endif
