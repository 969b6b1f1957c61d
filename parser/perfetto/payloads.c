/* Handing payloads to their functions. */
#include "parser/perfetto/payloads.h"

#include "parser/import/facts.h"
#include "protos/trace.pb-c.h"

#include <inttypes.h>
#include <stdio.h>

static const tl_payload_def *const subjects[] = {
    tl_sys_stats_payloads, tl_process_payloads, tl_service_payloads,
    tl_config_payloads,    tl_machine_payloads, tl_ftrace_stats_payloads,
};

static const tl_payload_def *def_of(uint32_t number) {
    for (size_t i = 0; i < TL_COUNT(subjects); i++)
        for (const tl_payload_def *def = subjects[i]; def->number; def++)
            if (def->number == number) return def;
    return NULL;
}

static const ProtobufCFieldDescriptor *field_of(uint32_t number) {
    return protobuf_c_message_descriptor_get_field(&pb__trace_packet__descriptor, number);
}

static void count_unread(tl_scan *scan, uint32_t number) {
    const ProtobufCFieldDescriptor *field = field_of(number);
    char name[96];
    snprintf(name, sizeof name, "unread_packet_%s", field ? field->name : "unknown");
    tl_stat_add(scan->im, name, TL_INFO, field ? TL_NIL : number, 1);
    if (!scan->unread_packets++) scan->unread_name = field ? field->name : "of an unknown kind";
}

/* Payloads that lie close together share a segment, which saves a read for each. */
static tl_segment *segment_to_extend(tl_scan *scan, const tl_timed_payload *payload) {
    enum { LARGEST = 64 << 10, WIDEST_GAP = 1 << 10 };
    if (!scan->open_segment) return NULL;
    tl_segment *segment = &scan->im->recording->stream.segments.at[scan->open_segment - 1];
    bool near = payload->offset - (segment->offset + segment->len) <= WIDEST_GAP;
    return near && segment->len < LARGEST ? segment : NULL;
}

static void queue(tl_scan *scan, tl_timed_payload payload) {
    tl_perfetto *reader = scan->reader;
    tl_stream *stream = &scan->im->recording->stream;
    size_t index = reader->payloads.len;
    payload.ends_segment = true;
    if (!TL_PUSH(scan->ctx, &reader->payloads, payload)) return;
    tl_segment *segment = segment_to_extend(scan, &payload);
    if (segment) {
        reader->payloads.at[index - 1].ends_segment = false;
        segment->first_ts = TL_MIN(segment->first_ts, payload.ts);
        segment->len = (uint32_t)(payload.offset + payload.len - segment->offset);
    } else if (TL_PUSH(scan->ctx, &stream->segments,
                       (tl_segment){payload.ts, 0, payload.len, payload.offset,
                                    index * TL_SEGMENT_KINDS + TL_PACKETS})) {
        scan->open_segment = stream->segments.len;
    }
}

bool tl_scan_payload(tl_scan *scan, const tl_packet *packet, const tl_wire_field *field) {
    uint32_t number = (uint32_t)(field->tag >> 3);
    const tl_payload_def *def = def_of(number);
    if (!def) {
        count_unread(scan, number);
    } else if (def->at_once) {
        const void *message = tl_unpack(scan->ctx, &scan->scratch, field_of(number)->descriptor,
                                        tl_wire_inside(field));
        if (!message) return false;
        def->at_once(scan, packet, message);
    } else {
        tl_timed_payload payload = {packet->ts,
                                    packet->place,
                                    tl_packet_offset_of(packet, field->bytes),
                                    (uint32_t)field->value,
                                    packet->sequence->generation,
                                    def};
        if (packet->ts >= 0)
            queue(scan, payload);
        else
            TL_PUSH(scan->ctx, &scan->waiting,
                    (tl_waiting_payload){payload, packet->clock, packet->ns});
    }
    return true;
}

void tl_scan_finish_payloads(tl_scan *scan) {
    tl_clocks *clocks = &scan->reader->clocks;
    TL_EACH (waiting, &scan->waiting) {
        tl_clock_route route;
        if (tl_clocks_route(clocks, waiting->clock, &route))
            waiting->payload.ts = tl_clocks_convert(clocks, &route, waiting->ns);
        if (waiting->payload.ts >= 0)
            queue(scan, waiting->payload);
        else
            tl_skip(scan->im, "clock_sync_failure");
    }
}

static void decode(const tl_perfetto *reader, const tl_timed_payload *timed, const uint8_t *bytes,
                   tl_batch *batch) {
    const ProtobufCFieldDescriptor *field = field_of(timed->def->number);
    const void *message = tl_unpack(batch->ctx, &batch->arena, field->descriptor,
                                    (tl_wire){bytes, bytes + timed->len});
    if (!message)
        return tl_batch_damage(batch, timed->ts, "skipped a malformed %s packet at byte %" PRIu64,
                               field->name, timed->place);
    tl_payload *payload = tl_batch_record(batch, timed->ts, timed->def->in_time, sizeof *payload);
    if (payload) *payload = (tl_payload){reader, timed->generation, message};
}

void tl_decode_payloads(const tl_perfetto *reader, const tl_segment *segment, const uint8_t *bytes,
                        tl_batch *batch) {
    const tl_timed_payload *timed = &reader->payloads.at[segment->detail / TL_SEGMENT_KINDS];
    do decode(reader, timed, bytes + (timed->offset - segment->offset), batch);
    while (!timed++->ends_segment);
}
