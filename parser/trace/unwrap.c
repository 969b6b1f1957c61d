/* Taking gzip and zstd off a whole file. */
#include "parser/trace/unwrap.h"

#include "parser/import/loss.h"
#include "parser/input/inflate.h"

#include <inttypes.h>

static bool codec_of(tl_ctx *ctx, const tl_input *input, tl_codec *codec) {
    uint8_t magic[4];
    if (input->size < sizeof magic || !tl_input_read(ctx, input, 0, sizeof magic, magic))
        return false;
    bool skippable_frame = (magic[0] & 0xF0) == 0x50 && memcmp(magic + 1, "\x2A\x4D\x18", 3) == 0;
    *codec = magic[0] == 0x1F ? TL_GZIP : TL_ZSTD;
    return memcmp(magic, "\x1F\x8B", 2) == 0 || memcmp(magic, "\x28\xB5\x2F\xFD", 4) == 0 ||
           skippable_frame;
}

static tl_input *inflated(tl_import *im, const tl_input *input, tl_codec codec) {
    TL_AUTO tl_input *spool = tl_spool_new(im->ctx);
    TL_AUTO tl_inflater *inflater = spool ? tl_inflater_new(im->ctx, spool) : NULL;
    if (!inflater) return NULL;
    uint64_t reached = 0;
    tl_inflated result =
        tl_inflate_range(im->ctx, inflater, codec, input, 0, input->size, &reached);
    if (result == TL_INFLATE_FAILED || !tl_input_unchanged(im->ctx, input)) return NULL;
    if (result == TL_INFLATE_WHOLE) return tl_ref(spool);

    const char *name = codec == TL_GZIP ? "gzip" : "zstd";
    const char *fault = result == TL_INFLATE_PARTIAL ? "cut short" : "corrupt";
    if (!spool->size) {
        tl_fail(im->ctx, TL_BAD_TRACE, "its %s data is %s at byte %" PRIu64 ", and yields nothing",
                name, fault, reached);
        return NULL;
    }
    tl_damage(im, TL_NIL, "the %s data is %s at byte %" PRIu64 "; what came before it was read",
              name, fault, reached);
    return tl_ref(spool);
}

tl_input *tl_open_unwrapped(tl_import *im, const char *path) {
    enum { MOST_LAYERS = 2 }; /* a compressed trace, compressed again by a bug tracker */
    TL_AUTO tl_input *input = tl_input_open(im->ctx, path);
    tl_codec codec;
    for (int layer = 0; input && layer < MOST_LAYERS && codec_of(im->ctx, input, &codec); layer++) {
        TL_AUTO tl_input *outer = input;
        input = inflated(im, outer, codec);
    }
    return tl_ctx_ok(im->ctx) ? tl_ref(input) : NULL;
}
