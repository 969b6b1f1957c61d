/* Most members show what they are in their first bytes. The rest are scanned on trial. */
#include "parser/load/members.h"

#include "parser/base/words.h"
#include "parser/formats/kmsg/kmsg.h"
#include "parser/formats/perfetto/perfetto.h"
#include "parser/formats/stacks/stacks.h"
#include "parser/import/loss.h"
#include "parser/import/machines.h"
#include "parser/load/readers.h"
#include "parser/load/unwrap.h"

enum { HEAD = 256 << 10, COMPRESSED_HEAD = 2 << 20 };

tl_import *tl_trial_import(tl_ctx *ctx) {
    static const tl_load_options options = {.threads = 1};
    TL_AUTO tl_recording *recording = tl_recording_new(ctx, &options);
    return recording ? tl_import_new(ctx, recording, &options, "machines") : NULL;
}

/* A trial may find that its input is no good, but any other failure is the caller's too. */
static void end_trial(tl_ctx *ctx, const tl_ctx *trial, tl_member_survey *survey) {
    survey->refusal = *trial;
    if (trial->status != TL_BAD_TRACE) tl_ctx_adopt(ctx, trial);
}

tl_input *tl_plain_head(tl_ctx *ctx, tl_input *input, uint64_t len) {
    enum { BZIP2_BLOCK = 1 << 20 };
    TL_AUTO tl_input *head = tl_ref(input);
    for (int layer = 0; layer < TL_MOST_LAYERS; layer++) {
        tl_packing packing = tl_packing_of(ctx, head);
        if (packing == TL_NO_PACKING || tl_packing_has_members(packing)) break;
        TL_AUTO tl_unpacker *unpacker = tl_unpacker_new(ctx, head, packing);
        TL_AUTO tl_input *inner = unpacker ? tl_spool_new(ctx) : NULL;
        if (!inner) return NULL;
        if (tl_unpacker_next(ctx, unpacker, &(tl_member){0})) {
            tl_unpacker_read(ctx, unpacker, inner, len);
            if (tl_packing_of(ctx, inner) == TL_PACKED_BZIP2)
                tl_unpacker_read(ctx, unpacker, inner, BZIP2_BLOCK);
        }
        tl_unref(head);
        head = tl_ref(inner);
    }
    return tl_ctx_ok(ctx) ? tl_ref(head) : NULL;
}

/* A bug report has a kernel log beside its trace, and a profile often its folded stacks. */
static tl_member_rank rank_of_reader(const tl_reader *reader) {
    bool is_secondary = reader == &tl_kmsg_reader || reader == &tl_folded_reader;
    return is_secondary ? TL_SECONDARY_TRACE : TL_PRIMARY_TRACE;
}

/* A bug report also has other protobuf messages, parts of which may pass for packets. */
static tl_member_rank rank_of_scanned(const tl_import *im, const tl_reader *reader) {
    if (reader != &tl_perfetto_reader) return rank_of_reader(reader);
    bool has_events = im->recording->stream.segments.len > 0;
    const tl_machine_row *machines = tl_import_array(im, &tl_machines_table);
    for (size_t i = 0; i < tl_import_len(im, &tl_machines_table); i++)
        if (machines[i].id) has_events = true;
    if (!has_events) return TL_NO_TRACE;
    return tl_first_damage(im) ? TL_DOUBTFUL_TRACE : TL_PRIMARY_TRACE;
}

static tl_member_rank rank_by_scan(tl_ctx *ctx, tl_input *whole, tl_member_survey *survey) {
    tl_ctx trial = {.cancel = ctx->cancel};
    tl_member_rank rank = TL_NO_TRACE;
    int layers = survey->layers;
    TL_AUTO tl_import *im = tl_trial_import(&trial);
    tl_input *input = im ? tl_unwrap(im, whole, &layers) : NULL;
    if (input) im->recording->input = input;
    if (input != whole) survey->inflated += input ? input->size : TL_FREE_GROWTH;
    const tl_reader *reader = input ? tl_reader_for(&trial, input) : NULL;
    if (reader && reader->scan(im)) rank = rank_of_scanned(im, reader);
    end_trial(ctx, &trial, survey);
    return rank;
}

/* A bug report's main text, which may quote anything. */
static bool is_dumpstate(tl_ctx *ctx, const tl_input *head) {
    char start[128];
    size_t len = TL_MIN(head->size, sizeof start);
    return tl_input_read(ctx, head, 0, len, start) &&
           tl_contains((tl_str){start, len}, TL_STR("== dumpstate: "));
}

tl_member_rank tl_member_rank_of(tl_ctx *ctx, tl_unpacker *unpacker, tl_member_survey *survey) {
    TL_AUTO tl_input *bytes = tl_spool_new(ctx);
    if (!bytes) return TL_NO_TRACE;
    tl_unpacker_read(ctx, unpacker, bytes, HEAD);
    if (tl_packing_of(ctx, bytes) != TL_NO_PACKING)
        tl_unpacker_read(ctx, unpacker, bytes, COMPRESSED_HEAD);

    tl_ctx trial = {.cancel = ctx->cancel};
    TL_AUTO tl_input *head = tl_plain_head(&trial, bytes, HEAD);
    const tl_reader *reader = head ? tl_reader_for(&trial, head) : NULL;
    bool is_sure = reader && tl_reader_is_sure(&trial, reader, head);
    if (head && head != bytes) survey->inflated += head->size;
    end_trial(ctx, &trial, survey);
    if (!reader) return TL_NO_TRACE;
    if (is_dumpstate(ctx, head)) return TL_DOUBTFUL_TRACE;
    if (is_sure) return rank_of_reader(reader);
    tl_unpacker_read(ctx, unpacker, bytes, UINT64_MAX);
    return tl_ctx_ok(ctx) ? rank_by_scan(ctx, bytes, survey) : TL_NO_TRACE;
}
