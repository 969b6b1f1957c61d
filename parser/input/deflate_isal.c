/* deflate.h by ISA-L. */
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include "parser/input/deflate.h"

struct tl_deflate {
    struct inflate_state state;
};

tl_deflate *tl_deflate_new(tl_ctx *ctx) { return tl_zeros(ctx, 1, sizeof(tl_deflate)); }

void tl_deflate_begin(tl_deflate *deflate, bool gzip) {
    isal_inflate_init(&deflate->state);
    deflate->state.crc_flag = gzip ? ISAL_GZIP : ISAL_ZLIB;
}

tl_deflate_progress tl_deflate_step(tl_ctx *ctx, tl_deflate *deflate, const uint8_t *in,
                                    size_t in_size, uint8_t *out, size_t out_size) {
    (void)ctx;
    struct inflate_state *state = &deflate->state;
    state->next_in = (uint8_t *)in;
    state->avail_in = in_size;
    state->next_out = out;
    state->avail_out = out_size;
    int result = isal_inflate(state);
    return (tl_deflate_progress){
        .taken = in_size - state->avail_in,
        .given = out_size - TL_MIN(state->avail_out, out_size),
        .finished = state->block_state == ISAL_BLOCK_FINISH,
        .corrupt = result != ISAL_DECOMP_OK,
    };
}

uint32_t tl_crc32(uint32_t crc, const uint8_t *bytes, size_t len) {
    return crc32_gzip_refl(crc, bytes, len);
}
