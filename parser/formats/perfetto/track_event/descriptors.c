/* Descriptors say what a uuid stands for. The scan keeps them, since one may come after its events,
 * and a track is made when an event first needs it. */
#include "parser/formats/perfetto/scan.h"
#include "parser/formats/perfetto/track_event/track_event.h"
#include "parser/import/facts.h"
#include "parser/subjects/export/exported.h"
#include "protos/numbers.h"

enum { MOST_ANCESTORS = 64 };

typedef struct {
    bool has_writer, has_track;
    tl_writer writer;
    tl_track_id track;
} uuid_note;

static tl_known described(tl_import *im, const tl_payload *payload, uint64_t uuid) {
    return tl_lookup(im, tl_payload_descriptor(payload, PB_TracePacket_track_descriptor, uuid),
                     &pb__track_descriptor__descriptor, sizeof(uuid_note));
}

/* What is kept of a uuid beside its first descriptor, under numbers that no packet's field has. */
enum { DESCRIBER = 1 << 29, LATEST_NAME };

tl_writer tl_payload_writer(const tl_payload *payload, int32_t pid, int32_t tid) {
    return tl_namespaces_resolve(&payload->packets->namespaces,
                                 tl_payload_stretch(payload)->trusted_pid, pid, tid);
}

static bool is_thread(const Pb__ThreadDescriptor *thread) {
    return thread && thread->pid > 0 && thread->tid > 0;
}

static const Pb__ThreadDescriptor *sequence_thread(tl_import *im, const tl_payload *payload) {
    tl_wire entry = tl_payload_entry(payload, PB_TracePacket_thread_descriptor, 0);
    return tl_lookup(im, entry, &pb__thread_descriptor__descriptor, 0).message;
}

tl_writer tl_sequence_writer(tl_import *im, const tl_payload *payload) {
    const Pb__ThreadDescriptor *thread = sequence_thread(im, payload);
    if (!is_thread(thread)) return (tl_writer){0};
    return tl_payload_writer(payload, thread->pid, thread->tid);
}

/* The ids in a descriptor are those that its own writer sees, whoever then uses the track. */
static tl_writer described_writer(const tl_payload *payload, const Pb__TrackDescriptor *track) {
    const tl_namespaces *namespaces = &payload->packets->namespaces;
    tl_wire describer = tl_payload_descriptor(payload, DESCRIBER, track->uuid);
    int32_t trusted_pid = 0;
    if (describer.at) memcpy(&trusted_pid, describer.at, sizeof trusted_pid);
    if (!track->thread)
        return tl_namespaces_resolve(namespaces, trusted_pid, TL_MAX(track->process->pid, 0), 0);
    if (!is_thread(track->thread)) return (tl_writer){0};
    return tl_namespaces_resolve(namespaces, trusted_pid, track->thread->pid, track->thread->tid);
}

/* That of the nearest ancestor that is a thread or a process. */
static tl_writer inherited_writer(tl_import *im, const tl_payload *payload,
                                  const Pb__TrackDescriptor *track) {
    for (int step = 0; track && step < MOST_ANCESTORS; step++) {
        if (track->thread || track->process) return described_writer(payload, track);
        track = track->parent_uuid ? described(im, payload, track->parent_uuid).message : NULL;
    }
    if (track)
        tl_discard(im, TL_NIL, "track_descriptor_ancestry_too_deep",
                   TL_HARMS("slice counter",
                            "Tracks have no process, because their ancestry passes the limit"));
    return (tl_writer){0};
}

static tl_writer writer_of(tl_import *im, const tl_payload *payload, tl_known known) {
    uuid_note *note = known.note;
    if (!note) return (tl_writer){0};
    if (!note->has_writer) note->writer = inherited_writer(im, payload, known.message);
    note->has_writer = true;
    return note->writer;
}

tl_writer tl_uuid_writer(tl_import *im, const tl_payload *payload, uint64_t uuid) {
    return writer_of(im, payload, described(im, payload, uuid));
}

static tl_str name_of(const Pb__TrackDescriptor *track) {
    static const char *const builtin[] = {NULL, "thread_time", "thread_instruction_count"};
    if (track->has_name) return tl_pb_text(track->name);
    if (track->has_static_name) return tl_pb_text(track->static_name);
    if (track->has_atrace_name) return tl_pb_text(track->atrace_name);
    uint32_t type = track->counter ? track->counter->type : 0;
    return tl_str_of(builtin[type < TL_COUNT(builtin) ? type : 0]);
}

static tl_str unit_of(const Pb__CounterDescriptor *counter) {
    static const char *const units[] = {NULL, "ns", "count", "bytes"};
    if (!counter) return (tl_str){0};
    uint32_t unit = counter->unit;
    if (!unit && counter->type <= 2) unit = counter->type;
    return unit && unit < TL_COUNT(units) ? tl_str_of(units[unit]) : TL_PB_TEXT(counter, unit_name);
}

static tl_track_id make_track(tl_import *im, const Pb__TrackDescriptor *track, tl_str name,
                              tl_writer writer) {
    if (track->exported) return tl_exported_track(im, track);
    bool is_threads_own = track->thread && writer.tid && !track->counter;
    if (is_threads_own && !track->disallow_merging_with_system_tracks)
        return tl_writer_track(im, writer);
    tl_track_description description = {.writer = writer,
                                        .id = (int64_t)track->uuid,
                                        .is_counter = track->counter != NULL,
                                        .name = name,
                                        .unit = unit_of(track->counter),
                                        .description = TL_PB_TEXT(track, description)};
    return tl_described_track(im, &description);
}

static tl_str latest_name(const tl_payload *payload, const Pb__TrackDescriptor *track) {
    tl_wire name = tl_payload_descriptor(payload, LATEST_NAME, track->uuid);
    if (name.at) return (tl_str){(const char *)name.at, (size_t)(name.end - name.at)};
    return name_of(track);
}

static tl_track_id track_of(tl_import *im, const tl_payload *payload, tl_known known) {
    uuid_note *note = known.note;
    if (!note->has_track)
        note->track = make_track(im, known.message, latest_name(payload, known.message),
                                 writer_of(im, payload, known));
    note->has_track = true;
    return note->track;
}

tl_track_id tl_uuid_track(tl_import *im, const tl_payload *payload, uint64_t uuid,
                          tl_entry_id descriptor) {
    int32_t *shortcut = tl_entry_result(im, payload->packets, descriptor);
    if (shortcut && *shortcut) return tl_track_of_result(*shortcut);
    tl_known known = described(im, payload, uuid);
    const Pb__TrackDescriptor *track = known.message;
    if (shortcut && track && !track->counter) {
        tl_track_id id = track_of(im, payload, known);
        *shortcut = tl_result_of_track(id);
        return id;
    }
    if (!uuid) return tl_writer_track(im, (tl_writer){0});
    tl_discard(im, TL_NIL, "track_event_unknown_track", TL_HARMLESS);
    return tl_described_track(im, &(tl_track_description){.id = (int64_t)uuid});
}

/* The sums of incremental counters. Each sequence has its own, which restart when it does. */
typedef struct {
    tl_map index; /* by generation and track */
    TL_VEC(double) sums;
} totals;

static void free_totals(void *state) {
    tl_map_free(&((totals *)state)->index);
    tl_unref(((totals *)state)->sums.at);
}

static double accumulate(tl_import *im, const tl_payload *payload, tl_track_id track,
                         double increment) {
    static const tl_module module = {sizeof(totals), NULL, free_totals};
    totals *all = tl_import_state(im, &module);
    if (!all) return 0;
    uint64_t key = tl_map_key(payload->timed->generation, track);
    int32_t at = tl_map_get(&all->index, key, (int32_t)all->sums.len);
    if ((size_t)at == all->sums.len &&
        !(TL_PUSH(im->ctx, &all->sums, 0) && tl_map_put(im->ctx, &all->index, key, at)))
        return 0;
    all->sums.at[at] += increment;
    return all->sums.at[at];
}

void tl_thread_count(tl_import *im, const tl_payload *payload, tl_writer thread, int64_t ts,
                     tl_thread_reading reading) {
    tl_track_description description = {.writer = thread,
                                        .is_counter = true,
                                        .name = TL_STR("thread_instruction_count"),
                                        .unit = TL_STR("count")};
    if (reading.is_time) {
        description.name = TL_STR("thread_time");
        description.unit = TL_STR("ns");
    }
    tl_track_id track = tl_described_track(im, &description);
    double value = reading.value;
    if (reading.is_delta) {
        const Pb__ThreadDescriptor *start = sequence_thread(im, payload);
        value = accumulate(im, payload, track, value);
        if (start && reading.is_time) value += (double)start->reference_thread_time_us;
        if (start && !reading.is_time) value += (double)start->reference_thread_instruction_count;
    }
    tl_track_counter_add(im, track, ts, reading.is_time ? value * 1000 : value);
}

void tl_uuid_count(tl_import *im, const tl_payload *payload, uint64_t uuid, int64_t ts,
                   double value) {
    tl_known known = described(im, payload, uuid);
    const Pb__TrackDescriptor *track = known.message;
    if (!track || !track->counter) {
        tl_discard(
            im, ts, "track_event_unknown_counter",
            TL_HARMS("counter",
                     "Readings were dropped because the trace does not describe their counter"));
        return;
    }
    if (track->counter->unit_multiplier > 0) value *= (double)track->counter->unit_multiplier;
    tl_track_id id = track_of(im, payload, known);
    if (track->counter->is_incremental) value = accumulate(im, payload, id, value);
    tl_track_counter_add(im, id, ts, value);
}

static void name_thread(tl_import *im, const tl_payload *payload,
                        const Pb__ThreadDescriptor *thread) {
    if (!is_thread(thread)) return;
    tl_writer writer = tl_payload_writer(payload, thread->pid, thread->tid);
    tl_writer_name_thread(im, writer, TL_PB_TEXT(thread, thread_name));
}

static void name_process(tl_import *im, const tl_payload *payload,
                         const Pb__ProcessDescriptor *process) {
    if (!process || process->pid <= 0) return;
    tl_writer writer = tl_payload_writer(payload, process->pid, 0);
    tl_writer_name_process(im, writer, TL_PB_TEXT(process, process_name));
}

static void on_track_descriptor(tl_import *im, int64_t ts, const void *data) {
    (void)ts;
    const Pb__TrackDescriptor *track = ((const tl_payload *)data)->message;
    name_thread(im, data, track->thread);
    name_process(im, data, track->process);
}

static void on_thread_descriptor(tl_import *im, int64_t ts, const void *data) {
    (void)ts;
    name_thread(im, data, ((const tl_payload *)data)->message);
}

static void on_process_descriptor(tl_import *im, int64_t ts, const void *data) {
    (void)ts;
    name_process(im, data, ((const tl_payload *)data)->message);
}

static void keep_describer(tl_scan *scan, const tl_packet *packet, uint64_t uuid) {
    int32_t pid = scan->packets->stretches.at[packet->sequence->stretch].trusted_pid;
    const uint8_t *bytes = (const uint8_t *)&pid;
    if (pid) tl_scan_descriptor(scan, DESCRIBER, uuid, (tl_wire){bytes, bytes + sizeof pid});
}

/* Only a uuid that is described again needs its name kept apart. */
static void keep_new_name(tl_scan *scan, const Pb__TrackDescriptor *track) {
    tl_interned *interned = &scan->packets->interned;
    tl_generation generation = tl_scan_session(scan)->descriptors;
    if (!track->has_name && !track->has_static_name && !track->has_atrace_name) return;
    if (!tl_interned_entry(interned, generation, PB_TracePacket_track_descriptor, track->uuid).at)
        return;
    tl_str name = name_of(track);
    const uint8_t *bytes = (const uint8_t *)name.at;
    if (name.len)
        tl_interned_replace(scan->ctx, interned, generation, LATEST_NAME, track->uuid,
                            (tl_wire){bytes, bytes + name.len});
}

static bool scan_track_descriptor(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    static const tl_payload_def def = {PB_TracePacket_track_descriptor,
                                       .in_time = on_track_descriptor, .aside = true,
                                       .describes = true};
    const Pb__TrackDescriptor *track =
        tl_unpack(scan->ctx, &scan->scratch, &pb__track_descriptor__descriptor, bytes);
    if (!track) return false;
    tl_scan_ran(scan, TL_SOURCE_TRACK_EVENT);
    if (track->counter) scan->has_counter_tracks = true;
    if (track->thread || track->process) {
        tl_scan_queue(scan, packet, &def, bytes);
        keep_describer(scan, packet, track->uuid);
    }
    keep_new_name(scan, track);
    return tl_scan_descriptor(scan, def.number, track->uuid, bytes);
}

/* The older form, which says whose a whole sequence is. */
static bool scan_thread_descriptor(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    static const tl_payload_def def = {PB_TracePacket_thread_descriptor,
                                       .in_time = on_thread_descriptor, .aside = true,
                                       .describes = true};
    const Pb__ThreadDescriptor *thread =
        tl_unpack(scan->ctx, &scan->scratch, &pb__thread_descriptor__descriptor, bytes);
    if (!thread) return false;
    tl_scan_ran(scan, TL_SOURCE_TRACK_EVENT);
    packet->sequence->legacy_us = (uint64_t)thread->reference_timestamp_us;
    tl_scan_queue(scan, packet, &def, bytes);
    return tl_interned_put(scan->ctx, &scan->packets->interned, packet->sequence->generation,
                           def.number, 0, bytes);
}

const tl_payload_def tl_track_descriptor_payloads[] = {
    {PB_TracePacket_track_descriptor, .in_scan = scan_track_descriptor, .feeds = "slice"},
    {PB_TracePacket_thread_descriptor, .in_scan = scan_thread_descriptor, .feeds = "slice"},
    {PB_TracePacket_process_descriptor, .in_time = on_process_descriptor, .aside = true,
     .describes = true, .feeds = "slice"},
    {0},
};
