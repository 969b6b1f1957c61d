/* Merging drops, so that a million of one kind are one row. */
#include "parser/import/drops.h"

#include "parser/import/loss.h"

#include <inttypes.h>

struct tl_drop {
    tl_harm harm;
    int64_t count;
    int64_t from, to; /* `from` is TL_NIL once any has no place */
};

void tl_drops_add(tl_import *im, int64_t ts, int64_t count, tl_harm harm) {
    TL_EACH (drop, &im->drops) {
        if (drop->harm.tables != harm.tables || strcmp(drop->harm.what, harm.what) != 0) continue;
        if (__builtin_add_overflow(drop->count, count, &drop->count)) drop->count = INT64_MAX;
        if (ts == TL_NIL || (drop->from != TL_NIL && ts < drop->from)) drop->from = ts;
        drop->to = TL_MAX(drop->to, ts);
        return;
    }
    struct tl_drop first = {harm, count, ts, ts};
    TL_PUSH(im->ctx, &im->drops, first);
}

void tl_drops_finish(tl_import *im) {
    TL_EACH (drop, &im->drops) {
        TL_AUTO char *reason = tl_format(im->ctx, "%s (%" PRId64 ")", drop->harm.what, drop->count);
        if (!reason) return;
        tl_loss loss = {.layer = TL_LAYER_IMPORT,
                        .cpu = TL_ALL_CPUS,
                        .events = drop->count,
                        .reason = reason,
                        .affects = drop->harm.tables,
                        .flags_no_rows = true};
        tl_loss_add(im, loss, drop->from, drop->to);
    }
    im->drops.len = 0;
}
