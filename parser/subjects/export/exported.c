/* An export holds ordinary kernel events and track events. Its own fields restore what those cannot
 * say: the losses, the bounds, the types of tracks and the kinds of slices. */
#include "parser/subjects/export/exported.h"

#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/threads.h"
#include "parser/packets/lookup.h"
#include "parser/subjects/kernel/cpus.h"
#include "parser/subjects/kernel/sched.h"
#include "parser/subjects/kernel/suspend.h"
#include "parser/subjects/kernel/thread_state.h"
#include "parser/subjects/timeline/slices.h"
#include "protos/numbers.h"

extern tl_subject tl_exported_subject;

typedef struct {
    /* From the scan, so only the first pass has these. */
    int64_t begun, sealed;
    bool has_slices;
    bool lead_in_unknown[TL_MAX_CPUS];

    TL_VEC(tl_slice_id) open;
} exported;

static void destroy(void *state) { tl_unref(((exported *)state)->open.at); }

static exported *state_of(const tl_import *im) { return tl_state(im, &tl_exported_subject); }

/* The same bytes, with a NUL after them. */
static const char *terminated(tl_import *im, ProtobufCBinaryData text) {
    const char *kept = tl_pool_get(im->recording->pool, tl_import_text(im, tl_pb_text(text))).at;
    return kept ? kept : "";
}

static bool is_cpu(int32_t cpu) { return cpu >= 0 && cpu < TL_MAX_CPUS; }

tl_track_id tl_exported_track(tl_import *im, const Pb__TrackDescriptor *descriptor) {
    static const tl_track_def def = {"exported", TL_GLOBAL};
    const Pb__ExportedTrack *track = descriptor->exported;
    if (!track->has_type) return TL_NO_TRACK;
    tl_track_key key = {&def, tl_track_text(im, TL_PB_TEXT(track, name)),
                        .extra = (int64_t)descriptor->uuid};
    tl_scope scope = TL_GLOBAL;
    if (track->has_tid) {
        scope = TL_OF_THREAD;
        key.owner = track->has_pid ? tl_thread_claim(im, track->tid, track->pid)
                                   : tl_thread(im, track->tid);
    } else if (track->has_pid) {
        scope = TL_OF_PROCESS;
        key.owner = tl_process(im, track->pid);
    }
    tl_track_id id = tl_track_scoped(im, &key, scope);
    if (id == TL_NO_TRACK) return id;
    tl_track_describe(im, id, tl_import_text(im, TL_PB_TEXT(track, unit)),
                      tl_import_text(im, TL_PB_TEXT(descriptor, description)));
    tl_track_row *row = (tl_track_row *)tl_import_array(im, &tl_track_table) + id;
    row->type = tl_import_text(im, tl_pb_text(track->type));
    if (track->has_cpu && is_cpu(track->cpu)) row->cpu = (int16_t)track->cpu;
    return id;
}

static tl_layer layer_of(tl_str name) {
    if (tl_str_equal(name, TL_STR("kernel"))) return TL_LAYER_KERNEL;
    if (tl_str_equal(name, TL_STR("buffer"))) return TL_LAYER_BUFFER;
    return tl_str_equal(name, TL_STR("import")) ? TL_LAYER_IMPORT : TL_LAYER_FILE;
}

static void add_loss(tl_import *im, const Pb__ExportedLoss *row) {
    tl_table_id affected = tl_schema_find(terminated(im, row->affects));
    tl_loss loss = {.layer = layer_of(tl_pb_text(row->layer)),
                    .cpu = row->has_cpu && is_cpu(row->cpu) ? row->cpu : TL_ALL_CPUS,
                    .events = row->events >= 0 ? TL_PB_INT(row, events) : TL_NIL,
                    .reason = terminated(im, row->reason),
                    .affects = affected && !affected->hidden ? affected->name : NULL,
                    .flags_no_rows = row->flags_no_rows};
    if (!row->has_ts) {
        tl_loss_add(im, loss, TL_NIL, 0);
        return;
    }
    int64_t from = TL_MIN(TL_MAX(row->ts, 0), TL_MAX_TS);
    tl_loss_add(im, loss, from, from + TL_MIN(TL_MAX(row->dur, 0), TL_MAX_TS - from));
}

static void note_left_out(tl_import *im, const Pb__ExportFacts *facts) {
    const char *names = NULL;
    for (size_t i = 0; i < facts->n_left_out; i++) {
        tl_table_id table = tl_schema_find(terminated(im, facts->left_out[i]));
        if (table) names = tl_table_set_union(im->ctx, im->recording->pool, names, table->name);
    }
    if (names)
        tl_note(im, "this is an export, which lacks these tables of its original: %s", names);
}

static void add_metadata(tl_import *im, const Pb__ExportedMetadata *entry) {
    const char *key = terminated(im, entry->key);
    if (entry->has_integer)
        tl_metadata_int(im, key, entry->integer);
    else
        tl_metadata_text(im, key, TL_PB_TEXT(entry, text));
}

static void on_facts(tl_scan *scan, const tl_packet *packet, const void *message) {
    (void)packet;
    const Pb__ExportFacts *facts = message;
    tl_import *im = scan->im;
    exported *state = state_of(im);
    state->begun += facts->has_version;
    state->sealed += facts->has_sealed_size;
    for (size_t i = 0; i < facts->n_metadata; i++) add_metadata(im, facts->metadata[i]);
    if (facts->has_version) tl_metadata_text(im, "exported_by", tl_pb_text(facts->version));
    for (size_t i = 0; i < facts->n_recorded; i++) {
        tl_table_id table = tl_schema_find(terminated(im, facts->recorded[i]));
        if (table) tl_recording_mark(im->recording, table->name);
        if (table == &tl_slice_table) state->has_slices = true;
    }
    note_left_out(im, facts);
    for (size_t i = 0; i < facts->n_unknown_lead_ins; i++) {
        int32_t cpu = facts->unknown_lead_ins[i];
        if (is_cpu(cpu)) state->lead_in_unknown[cpu] = true;
    }
    if (facts->loss) add_loss(im, facts->loss);
}

static void on_bound(tl_import *im, int64_t ts, const void *data) {
    (void)data;
    tl_import_reach(im, ts);
}

static void on_suspend(tl_import *im, int64_t ts, const void *data) {
    const Pb__ExportedSuspend *suspend = ((const tl_payload *)data)->message;
    tl_suspend_note(im, ts, suspend->starts);
}

static void enter(tl_import *im, int64_t ts, int cpu, tl_utid utid,
                  const Pb__ExportedState *change) {
    if (change->of_tasks || cpu < 0)
        tl_sched_begin_run(im, ts, cpu, utid);
    else
        tl_sched_enter(im, ts, cpu, utid, change->has_priority ? change->priority : TL_NIL32);
}

static void leave(tl_import *im, int64_t ts, int cpu, tl_utid utid,
                  const Pb__ExportedState *change) {
    tl_string_id end_state = tl_import_text(im, TL_PB_TEXT(change, end_state));
    if (change->of_tasks || cpu < 0)
        tl_sched_end_run(im, ts, utid, end_state);
    else
        tl_sched_leave(im, ts, cpu, utid, end_state);
}

static void on_state(tl_import *im, int64_t ts, const void *data) {
    const Pb__ExportedState *change = ((const tl_payload *)data)->message;
    tl_import_reach(im, ts);
    tl_utid utid = tl_thread(im, change->tid);
    tl_thread_name(im, utid, TL_NAME_KERNEL, TL_PB_TEXT(change, name));
    int cpu = change->has_cpu && is_cpu(change->cpu) ? change->cpu : -1;
    tl_str state = TL_PB_TEXT(change, state);
    bool enters = tl_str_equal(state, TL_STR("Running"));
    if (change->leaves) leave(im, ts, cpu, utid, change);
    if (enters) enter(im, ts, cpu, utid, change);
    if (tl_import_wants(im, &tl_thread_state_table))
        tl_thread_state_set(im, ts, utid, tl_import_text(im, state), enters ? cpu : -1);
}

static void on_slice(tl_import *im, int64_t ts, const void *data) {
    (void)ts;
    const Pb__ExportedSlice *more = ((const tl_payload *)data)->message;
    tl_slice_id slice = (tl_slice_id)tl_import_len(im, &tl_slice_table) - 1;
    if (slice == TL_NO_SLICE) return;
    if (more->has_kind) tl_slice_set_kind(im, slice, tl_import_text(im, tl_pb_text(more->kind)));
    if (more->lossy) tl_slice_flag_lossy(im, slice);
    if (more->open) TL_PUSH(im->ctx, &state_of(im)->open, slice);
}

static void forget_lead_ins(tl_import *im, const exported *state) {
    for (size_t i = 0; i < tl_import_len(im, &tl_cpu_table); i++) {
        tl_cpu_row *row = (tl_cpu_row *)tl_import_array(im, &tl_cpu_table) + i;
        if (!state->lead_in_unknown[row->cpu]) continue;
        row->lead_in_utid = TL_NIL32;
        row->lead_in_ts = row->lead_in_dur = TL_NIL;
    }
}

static void finish(tl_import *im, void *block) {
    static const char cut[] = "the file is an export that was cut short";
    const exported *state = block;
    TL_EACH (slice, &state->open) tl_slice_flag_open(im, *slice);
    if (!state->begun) return;
    forget_lead_ins(im, state);
    /* The slices that show losses and findings are no sign that the original recorded any. */
    if (!state->has_slices) im->tables[tl_slice_table.index].offered = false;
    if (state->sealed < state->begun)
        tl_loss_add(im, (tl_loss){TL_LAYER_FILE, TL_ALL_CPUS, TL_NIL, cut}, TL_NIL, 0);
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_export_facts, on_facts},
    {PB_TracePacket_exported_bound, .in_time = on_bound},
    {PB_TracePacket_exported_suspend, .in_time = on_suspend, .feeds = "suspend"},
    {PB_TracePacket_exported_state, .in_time = on_state, .feeds = "sched thread_state"},
    {PB_TracePacket_exported_slice, .in_time = on_slice, .aside = true, .feeds = "slice"},
    {0},
};

/* It finishes after the scheduler's subject and the slices', whose rows it corrects. */
tl_subject tl_exported_subject = {
    .name = "exported",
    .packets = packets,
    .state_size = sizeof(exported),
    .finish = finish,
    .destroy = destroy,
};
