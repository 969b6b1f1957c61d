/* Taking compression off a whole file. */
#include "parser/load/unwrap.h"

#include "parser/import/loss.h"
#include "parser/import/repair.h"
#include "parser/input/inflate.h"

#include <inttypes.h>
#include <sys/stat.h>

static ptrdiff_t start_of(tl_str head) {
    static const tl_str magics[] = {TL_MAGIC("\x1F\x8B\x08"), TL_MAGIC("\x28\xB5\x2F\xFD"), {0}};
    return tl_magic_offset(head, magics);
}

typedef struct {
    tl_input *spool;
    tl_inflated result;
    uint64_t reached;
} attempt;

static void unpack(tl_ctx *ctx, tl_input *input, tl_packing packing, attempt *a) {
    TL_AUTO tl_unpacker *unpacker = tl_unpacker_new(ctx, input, packing);
    if (!unpacker) return;
    if (tl_unpacker_next(ctx, unpacker, &(tl_member){0}))
        tl_unpacker_read(ctx, unpacker, a->spool, UINT64_MAX);
    tl_unpacked outcome = tl_unpacker_outcome(ctx, unpacker);
    a->result = outcome.result;
    a->reached = outcome.reached;
}

/* gzip and zstd have decoders of their own, which are faster and save more of a damaged stream. */
static attempt inflate(tl_ctx *ctx, tl_input *input, tl_packing packing) {
    attempt a = {tl_spool_new(ctx), TL_INFLATE_FAILED};
    if (!a.spool) return a;
    if (packing != TL_PACKED_GZIP && packing != TL_PACKED_ZSTD) {
        unpack(ctx, input, packing, &a);
        return a;
    }
    tl_codec codec = packing == TL_PACKED_GZIP ? TL_GZIP : TL_ZSTD;
    TL_AUTO tl_inflater *inflater = tl_inflater_new(ctx, a.spool);
    if (inflater)
        a.result = tl_inflate_range(ctx, inflater, codec, input, 0, input->size, &a.reached);
    return a;
}

/* Compressed text may hold its CRLFs as they are, so only data that fails is taken for mangled. */
static attempt inflate_or_repair(tl_import *im, tl_input *input, tl_packing packing) {
    attempt plain = inflate(im->ctx, input, packing);
    if (plain.result == TL_INFLATE_WHOLE || plain.result == TL_INFLATE_FAILED) return plain;
    TL_AUTO tl_input *copy = tl_without_crlf(im->ctx, input, 1);
    if (!copy) return plain;
    attempt repaired = inflate(im->ctx, copy, packing);
    bool better = repaired.result == TL_INFLATE_WHOLE ||
                  (repaired.result != TL_INFLATE_FAILED && repaired.reached > plain.reached);
    if (better) tl_report_crlf(im);
    tl_unref(better ? plain.spool : repaired.spool);
    return better ? repaired : plain;
}

static tl_input *inflated(tl_import *im, tl_input *input, tl_packing packing) {
    attempt a = inflate_or_repair(im, input, packing);
    TL_AUTO tl_input *spool = a.spool;
    if (!tl_ctx_ok(im->ctx) || !tl_input_unchanged(im->ctx, input)) return NULL;
    if (a.result == TL_INFLATE_WHOLE) return tl_ref(spool);

    const char *name = tl_packing_name(packing);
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

tl_input *tl_unwrap(tl_import *im, tl_input *input, int *layers) {
    TL_AUTO tl_input *inner = tl_ref(input);
    for (; inner && *layers < TL_MOST_LAYERS; ++*layers) {
        tl_packing packing = tl_packing_of(im->ctx, inner);
        if (packing == TL_NO_PACKING || tl_packing_has_members(packing)) break;
        TL_AUTO tl_input *outer = inner;
        inner = inflated(im, outer, packing);
    }
    return tl_ctx_ok(im->ctx) ? tl_ref(inner) : NULL;
}

tl_input *tl_open_unwrapped(tl_import *im, const char *path, int *layers) {
    TL_AUTO tl_input *input = open_file(im->ctx, im->recording, path);
    if (!input || !tl_skip_banner(im, input, start_of)) return NULL;
    return tl_unwrap(im, input, layers);
}
