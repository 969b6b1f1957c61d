/* Handing payloads to their functions. */
#include "parser/packets/payloads.h"

#include "parser/import/facts.h"
#include "protos/numbers.h"
#include "protos/trace.pb-c.h"

#include <inttypes.h>
#include <stdio.h>

static const tl_payload_def *def_in(const tl_payload_def *list, uint32_t number) {
    for (const tl_payload_def *def = list; def && def->number; def++)
        if (def->number == number) return def;
    return NULL;
}

static const tl_payload_def *def_of(const tl_scan *scan, uint32_t number) {
    const tl_payload_def *def = NULL;
    for (size_t i = 0; !def && scan->own_payloads[i]; i++)
        def = def_in(scan->own_payloads[i], number);
    for (const tl_subject *each = tl_subjects_first(); !def && each; each = each->next)
        def = def_in(each->packets, number);
    return def;
}

static const ProtobufCFieldDescriptor *field_of(uint32_t number) {
    return protobuf_c_message_descriptor_get_field(&pb__trace_packet__descriptor, number);
}

static tl_table_set feeds_of(const tl_scan *scan, const tl_payload_def *def) {
    if (def->number == PB_TracePacket_track_event && scan->has_counter_tracks)
        return "slice counter";
    return def->feeds;
}

tl_table_set tl_scan_feeds(const tl_scan *scan, uint32_t number) {
    if (number == PB_TracePacket_ftrace_events) return TL_EVERY_TABLE;
    const tl_payload_def *def = def_of(scan, number);
    return def ? feeds_of(scan, def) : NULL;
}

void tl_scan_stateless(tl_scan *scan, const tl_packet *packet) {
    tl_table_set tables = NULL;
    tl_wire wire = packet->bytes;
    for (tl_wire_field field; tl_wire_next(&wire, &field);)
        if (field.bytes)
            tl_scan_add_tables(scan, &tables, tl_scan_feeds(scan, (uint32_t)(field.tag >> 3)));
    tl_scan_add_tables(scan, &packet->sequence->feeds, tables);
    tl_tally(scan->im, "packet_skipped_seq_needs_incremental_state_invalid", TL_DATA_LOSS, TL_NIL,
             1,
             TL_HARMS(tables, "Packets were dropped because the earlier ones that they refer to "
                              "were lost"));
}

static void count_unread(tl_scan *scan, uint32_t number) {
    const ProtobufCFieldDescriptor *field = field_of(number);
    char name[96];
    snprintf(name, sizeof name, "unread_packet_%s", field ? field->name : "unknown");
    tl_tally(scan->im, name, TL_INFO, field ? TL_NIL : number, 1, TL_HARMLESS);
    if (!scan->unread_packets++) scan->unread_name = field ? field->name : "of an unknown kind";
}

void tl_scan_see_time(tl_packets *packets, const tl_timed_payload *payload) {
    if (payload->def->describes) return;
    tl_stretch *stretch = &packets->stretches.at[payload->stretch];
    if (stretch->last_ts < 0) stretch->first_ts = payload->ts;
    stretch->last_ts = payload->ts;
    tl_session *session = &packets->sessions.at[stretch->session];
    if (payload->ts >= session->started) tl_time_range_reach(&session->payloads, payload->ts);
}

static void queue(tl_scan *scan, const tl_timed_payload *payload) {
    bool aside = payload->def->aside;
    tl_scan_see_time(scan->packets, payload);
    tl_payload_queue_add(scan->ctx, &scan->packets->queues[aside], &scan->im->recording->stream,
                         aside ? TL_QUEUE_ASIDE : 0, payload);
}

void tl_scan_queue(tl_scan *scan, const tl_packet *packet, const tl_payload_def *def,
                   tl_wire bytes) {
    tl_timed_payload payload = {.ts = packet->ts,
                                .place = packet->place,
                                .offset = tl_packet_offset_of(packet, bytes.at),
                                .len = (uint32_t)(bytes.end - bytes.at),
                                .generation = packet->sequence->generation,
                                .def = def,
                                .defaults = packet->sequence->defaults,
                                .stretch = packet->sequence->stretch};
    if (!def->describes) packet->sequence->after_drop = false;
    if (packet->ts >= 0)
        queue(scan, &payload);
    else
        TL_PUSH(scan->ctx, &scan->waiting,
                (tl_waiting_payload){payload, packet->clock, packet->ns});
}

tl_packet tl_scan_retimed(tl_scan *scan, const tl_packet *packet, uint32_t clock, uint64_t count,
                          uint64_t unit) {
    tl_clocks *clocks = &scan->packets->clocks;
    tl_clock_route route;
    tl_packet part = *packet;
    part.clock = clock;
    part.ns = count <= TL_MAX_TS / unit ? count * unit : UINT64_C(1) << 63;
    part.ts =
        tl_clocks_route(clocks, clock, &route) ? tl_clocks_convert(clocks, &route, part.ns) : -1;
    return part;
}

void tl_scan_queue_stamped(tl_scan *scan, const tl_packet *packet, const tl_payload_def *def,
                           tl_wire bytes, tl_stamp stamp) {
    tl_wire_field time;
    tl_packet own = tl_wire_find(bytes, TL_VARINT_TAG(stamp.field), &time)
                        ? tl_scan_retimed(scan, packet, stamp.clock, time.value, stamp.unit)
                        : *packet;
    tl_scan_queue(scan, &own, def, bytes);
}

bool tl_scan_payload(tl_scan *scan, const tl_packet *packet, const tl_wire_field *field) {
    uint32_t number = (uint32_t)(field->tag >> 3);
    tl_sequence *sequence = packet->sequence;
    const tl_payload_def *def = sequence->last_def;
    if (!def || def->number != number) def = sequence->last_def = def_of(scan, number);
    if (!def) {
        count_unread(scan, number);
        return true;
    }
    if (feeds_of(scan, def) != sequence->last_feeds) {
        sequence->last_feeds = feeds_of(scan, def);
        tl_scan_add_tables(scan, &sequence->feeds, sequence->last_feeds);
    }
    if (def->at_once) {
        const void *message = tl_unpack(scan->ctx, &scan->scratch, field_of(number)->descriptor,
                                        tl_wire_inside(field));
        if (!message) return false;
        def->at_once(scan, packet, message);
    } else if (def->in_scan) {
        return def->in_scan(scan, packet, tl_wire_inside(field));
    } else {
        tl_scan_queue(scan, packet, def, tl_wire_inside(field));
    }
    return true;
}

/* What a descriptor says of its track does not depend on its time. */
static void count_unplaced(tl_scan *scan, const tl_payload_def *def) {
    tl_table_set tables = def->describes ? NULL : tl_scan_feeds(scan, def->number);
    tl_discard(scan->im, TL_NIL, "clock_sync_failure",
               TL_HARMS(tables, "Events were dropped because no clock could place them"));
}

void tl_scan_finish_payloads(tl_scan *scan) {
    tl_clocks *clocks = &scan->packets->clocks;
    TL_EACH (waiting, &scan->waiting) {
        tl_clock_route route;
        if (tl_clocks_route(clocks, waiting->clock, &route))
            waiting->payload.ts = tl_clocks_convert(clocks, &route, waiting->ns);
        if (waiting->payload.ts >= 0)
            queue(scan, &waiting->payload);
        else
            count_unplaced(scan, waiting->payload.def);
    }
}

/* Frames and log lines from before the recording are still in Android's buffers when it starts. */
static void import_aside(tl_import *im, int64_t ts, const tl_payload *payload) {
    int64_t start_ts = im->start_ts, end_ts = im->end_ts;
    payload->timed->def->in_time(im, ts, payload);
    im->start_ts = start_ts;
    im->end_ts = end_ts;
    if (!payload->timed->def->describes && ts >= tl_payload_session(payload)->started)
        tl_import_reach_aside(im, ts);
}

static const void *unpack(tl_ctx *ctx, tl_arena *arena, const tl_payload *payload) {
    const tl_payload_def *def = payload->timed->def;
    return tl_unpack(ctx, arena, def->part ? def->part : field_of(def->number)->descriptor,
                     payload->bytes);
}

static void import_payload(tl_import *im, int64_t ts, const void *data) {
    const tl_payload *payload = data;
    const tl_payload_def *def = payload->timed->def;
    if (!payload->message)
        tl_damage(im, ts, "skipped a malformed %s packet at byte %" PRIu64,
                  field_of(def->number)->name, payload->timed->place);
    else if (def->aside)
        import_aside(im, ts, payload);
    else
        def->in_time(im, ts, payload);
}

static void free_arena(void *arena) { tl_arena_free(arena); }

static void unpack_and_import_payload(tl_import *im, int64_t ts, const void *data) {
    static const tl_module scratch = {sizeof(tl_arena), NULL, free_arena};
    tl_arena *arena = tl_import_state(im, &scratch);
    if (!arena) return;
    tl_arena_reset(arena);
    tl_payload payload = *(const tl_payload *)data;
    payload.message = unpack(im->ctx, arena, &payload);
    import_payload(im, ts, &payload);
}

/* Unpacking here spares the importers' thread. But a message can be a hundred times its bytes, and
 * many batches are under way at once, so a large payload waits for its turn. */
static void decode_run(const tl_packets *packets, tl_payload_cursor cursor, tl_batch *batch) {
    typedef struct {
        tl_payload payload;
        tl_timed_payload timed;
    } record;
    enum { SMALL_BYTES = 256 << 10 };
    do {
        bool is_small = cursor.bytes.end - cursor.bytes.at <= SMALL_BYTES;
        tl_record_fn *import = is_small ? import_payload : unpack_and_import_payload;
        record *data = tl_batch_record(batch, cursor.timed.ts, import, sizeof *data);
        if (!data) continue;
        *data = (record){{packets, &data->timed, NULL, cursor.bytes}, cursor.timed};
        if (is_small) data->payload.message = unpack(batch->ctx, &batch->arena, &data->payload);
    } while (tl_payload_next(&cursor));
}

void tl_decode_payloads(const tl_packets *packets, const tl_segment *segment, const uint8_t *bytes,
                        tl_batch *batch) {
    const tl_payload_queue *own = &packets->queues[segment->queue == TL_QUEUE_ASIDE];
    for (const tl_payload_run *run = &own->runs.at[segment->detail / TL_SEGMENT_KINDS];; run++) {
        const uint8_t *start = bytes + (run->first.offset - segment->offset);
        tl_payload_cursor cursor = {run->first, {start, start + run->first.len}, NULL, run->steps};
        if (run->steps) cursor.next = &own->steps.at[run->first_step];
        if (run->first.def->decode)
            run->first.def->decode(packets, cursor, batch);
        else
            decode_run(packets, cursor, batch);
        if (run->ends_segment) return;
    }
}
