/* Taking gzip and zstd off a whole file. */
#include "parser/load/unwrap.h"

#include "parser/import/loss.h"
#include "parser/import/repair.h"
#include "parser/input/inflate.h"

#include <inttypes.h>
#include <sys/stat.h>

static bool codec_of(tl_ctx *ctx, const tl_input *input, tl_codec *codec) {
    uint8_t magic[4];
    if (input->size < sizeof magic || !tl_input_read(ctx, input, 0, sizeof magic, magic))
        return false;
    bool skippable_frame = (magic[0] & 0xF0) == 0x50 && memcmp(magic + 1, "\x2A\x4D\x18", 3) == 0;
    *codec = magic[0] == 0x1F ? TL_GZIP : TL_ZSTD;
    return memcmp(magic, "\x1F\x8B", 2) == 0 || memcmp(magic, "\x28\xB5\x2F\xFD", 4) == 0 ||
           skippable_frame;
}

static ptrdiff_t start_of(tl_str head) {
    static const tl_str magics[] = {TL_MAGIC("\x1F\x8B\x08"), TL_MAGIC("\x28\xB5\x2F\xFD"), {0}};
    return tl_magic_offset(head, magics);
}

typedef struct {
    tl_input *spool;
    tl_inflated result;
    uint64_t reached;
} attempt;

static attempt inflate(tl_ctx *ctx, const tl_input *input, tl_codec codec) {
    attempt a = {tl_spool_new(ctx), TL_INFLATE_FAILED};
    TL_AUTO tl_inflater *inflater = a.spool ? tl_inflater_new(ctx, a.spool) : NULL;
    if (inflater)
        a.result = tl_inflate_range(ctx, inflater, codec, input, 0, input->size, &a.reached);
    return a;
}

/* Compressed text may hold its CRLFs as they are, so only data that fails is taken for mangled. */
static attempt inflate_or_repair(tl_import *im, const tl_input *input, tl_codec codec) {
    attempt plain = inflate(im->ctx, input, codec);
    if (plain.result == TL_INFLATE_WHOLE || plain.result == TL_INFLATE_FAILED) return plain;
    TL_AUTO tl_input *copy = tl_without_crlf(im->ctx, input, 1);
    if (!copy) return plain;
    attempt repaired = inflate(im->ctx, copy, codec);
    bool better = repaired.result == TL_INFLATE_WHOLE ||
                  (repaired.result != TL_INFLATE_FAILED && repaired.reached > plain.reached);
    if (better) tl_report_crlf(im);
    tl_unref(better ? plain.spool : repaired.spool);
    return better ? repaired : plain;
}

static tl_input *inflated(tl_import *im, const tl_input *input, tl_codec codec) {
    attempt a = inflate_or_repair(im, input, codec);
    TL_AUTO tl_input *spool = a.spool;
    if (!tl_ctx_ok(im->ctx) || !tl_input_unchanged(im->ctx, input)) return NULL;
    if (a.result == TL_INFLATE_WHOLE) return tl_ref(spool);

    const char *name = codec == TL_GZIP ? "gzip" : "zstd";
    const char *fault = a.result == TL_INFLATE_PARTIAL ? "cut short" : "corrupt";
    if (!spool->size) {
        tl_fail(im->ctx, TL_BAD_TRACE, "its %s data is %s at byte %" PRIu64 ", and yields nothing",
                name, fault, a.reached);
        return NULL;
    }
    tl_damage(im, TL_NIL, "the %s data is %s at byte %" PRIu64 "; what came before it was read",
              name, fault, a.reached);
    return tl_ref(spool);
}

/* perf can write a recording as a folder, whose header is in the file `data`. */
static tl_input *open_file(tl_ctx *ctx, tl_recording *recording, const char *path) {
    TL_AUTO char *inner = tl_format(ctx, "%s/data", path);
    struct stat status;
    bool is_folder = inner && strcmp(path, "-") != 0 && stat(inner, &status) == 0;
    char *opened = tl_format(ctx, "%s", is_folder ? inner : path);
    if (!opened) return NULL;
    tl_unref(recording->path);
    recording->path = opened;
    tl_input *input = tl_input_open(ctx, opened);
    if (input) recording->modified = input->modified;
    return input;
}

tl_input *tl_open_unwrapped(tl_import *im, const char *path) {
    enum { MOST_LAYERS = 2 }; /* a compressed trace, compressed again by a bug tracker */
    TL_AUTO tl_input *input = open_file(im->ctx, im->recording, path);
    if (!input || !tl_skip_banner(im, input, start_of)) return NULL;
    tl_codec codec;
    for (int layer = 0; input && layer < MOST_LAYERS && codec_of(im->ctx, input, &codec); layer++) {
        TL_AUTO tl_input *outer = input;
        input = inflated(im, outer, codec);
    }
    return tl_ctx_ok(im->ctx) ? tl_ref(input) : NULL;
}
