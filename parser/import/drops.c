/* Merging drops, so that a million of one kind are one row. */
#include "parser/import/drops.h"

#include "parser/import/loss.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct tl_drop {
    tl_harm harm;
    int64_t count;
    int64_t from, to; /* `from` is TL_NIL once any has no place */
} tl_drop;

static int compare_harms(tl_harm a, tl_harm b) {
    int order = a.tables == b.tables ? 0 : strcmp(a.tables, b.tables);
    if (order) return order;
    return a.what == b.what ? 0 : strcmp(a.what, b.what);
}

static int by_harm(const void *left, const void *right) {
    return compare_harms(((const tl_drop *)left)->harm, ((const tl_drop *)right)->harm);
}

static tl_drop *find(const tl_drops *drops, tl_harm harm) {
    TL_EACH (drop, drops)
        if (compare_harms(drop->harm, harm) == 0) return drop;
    return NULL;
}

void tl_drops_add(tl_import *im, int64_t ts, int64_t count, tl_harm harm) {
    tl_drop *drop = find(&im->drops, harm);
    if (!drop) {
        tl_drop first = {harm, count, ts, ts};
        TL_PUSH(im->ctx, &im->drops, first);
        return;
    }
    if (__builtin_add_overflow(drop->count, count, &drop->count)) drop->count = INT64_MAX;
    if (ts == TL_NIL || (drop->from != TL_NIL && ts < drop->from)) drop->from = ts;
    drop->to = TL_MAX(drop->to, ts);
}

static void add_loss(tl_import *im, const tl_drop *drop) {
    TL_AUTO char *reason = tl_format(im->ctx, "%s (%" PRId64 ")", drop->harm.what, drop->count);
    if (!reason) return;
    tl_loss loss = {.layer = TL_LAYER_IMPORT,
                    .cpu = TL_ALL_CPUS,
                    .events = drop->count,
                    .reason = reason,
                    .affects = drop->harm.tables,
                    .flags_no_rows = true};
    /* A window that starts at the last of several drops must still overlap the row. */
    bool several = drop->from != TL_NIL && drop->to > drop->from && drop->to < TL_MAX_TS;
    tl_loss_add(im, loss, drop->from, several ? drop->to + 1 : drop->to);
}

void tl_drops_to_loss(tl_import *im) {
    TL_EACH (drop, &im->drops) add_loss(im, drop);
    im->drops.len = 0;
}

void tl_drops_finish(tl_import *im) {
    if (!tl_ctx_ok(im->ctx)) return;
    tl_drops *known = &im->recording->drops;
    TL_EACH (drop, &im->drops) {
        tl_drop *earlier = find(known, drop->harm);
        if (!earlier)
            TL_PUSH(im->ctx, known, *drop);
        else if (drop->count >= earlier->count)
            *earlier = *drop;
    }
    if (known->len) qsort(known->at, known->len, sizeof(tl_drop), by_harm);
    if (tl_import_has_tracks(im) && tl_ctx_ok(im->ctx)) im->recording->all_drops_known = true;
}

tl_table *tl_known_loss(tl_ctx *ctx, tl_recording *recording, int64_t start_ts, int64_t end_ts) {
    TL_AUTO tl_import *im = tl_import_new(ctx, recording, NULL, "loss");
    if (!im) return NULL;
    im->start_ts = start_ts;
    im->end_ts = end_ts;
    for (size_t i = 0; i < recording->loss_len; i++) {
        tl_loss_row *row = tl_import_row(im, &tl_loss_table);
        if (row) *row = recording->loss[i];
    }
    TL_EACH (drop, &recording->drops) add_loss(im, drop);
    tl_loss_clip(im);
    if (!tl_ctx_ok(ctx)) return NULL;
    return tl_rows_table(ctx, tl_import_rows(im, &tl_loss_table), recording->pool, NULL);
}
