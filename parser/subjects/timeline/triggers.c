/* The triggers that started, stopped or copied a recording. */
#include "parser/import/facts.h"
#include "parser/import/memo.h"
#include "parser/packets/lookup.h"
#include "parser/subjects/timeline/slices.h"
#include "protos/numbers.h"

/* The metadata names the first trigger. One that took a snapshot outranks the others, since it is
 * why this file exists. */
static void on_trigger(tl_import *im, int64_t ts, const void *data) {
    static const tl_track_def def = {"triggers", TL_GLOBAL};
    static tl_memo_kind named_rank;
    const tl_payload *payload = data;
    const Pb__Trigger *trigger = payload->message;
    tl_str name = tl_pb_text(trigger->trigger_name);
    tl_slice_id id = tl_slice_instant(im, tl_track_named(im, &def, TL_STR("Trace Triggers"), 0), ts,
                                      (tl_slice){tl_slice_text(im, name), .kind = "trigger"});
    tl_slice_arg_text(im, id, "producer_name", TL_PB_TEXT(trigger, producer_name));
    if (trigger->has_trusted_producer_uid)
        tl_slice_arg(im, id, "trusted_producer_uid", trigger->trusted_producer_uid);

    int rank = payload->timed->def->number == PB_TracePacket_clone_snapshot_trigger ? 2 : 1;
    if (tl_memo_add(im, (tl_memo_key){&named_rank}, 0) >= rank) return;
    tl_memo_swap(im, (tl_memo_key){&named_rank}, rank);
    tl_metadata_text(im, "trace_trigger", name);
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_trigger, .in_time = on_trigger, .aside = true},
    {PB_TracePacket_clone_snapshot_trigger, .in_time = on_trigger, .aside = true},
    {0},
};

tl_subject tl_triggers_subject = {
    .name = "triggers",
    .packets = packets,
};
