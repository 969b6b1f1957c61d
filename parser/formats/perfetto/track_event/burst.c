/* A thread's track events reach the file in bursts, as its buffer is flushed. Within one, a packet
 * changes nothing of its sequence but the time, so the scan can take it in a third of the usual
 * steps. That matters because the scan runs on one thread. Any packet that is out of the ordinary
 * ends the burst and is left to tl_scan_packet, which would give the same result for all. */
#include "parser/formats/perfetto/scan.h"
#include "parser/formats/perfetto/track_event/track_event.h"

typedef struct {
    uint64_t timestamp, sequence_id;
    tl_wire event;
    bool needs_state;
} plain_packet;

/* False unless the packet has a time, one event, and otherwise only fields without an effect. */
static inline bool read_plain(tl_wire packet, uint64_t trusted_pid, plain_packet *out) {
    enum { NEEDS_STATE = 2, MOST_FIELDS = 8 };
    bool has_timestamp = false, has_event = false;
    *out = (plain_packet){0};
    for (int count = 0; count < MOST_FIELDS && !tl_wire_done(packet); count++) {
        uint64_t value;
        if (tl_wire_take_tag(&packet, TL_VARINT_TAG(PB_TracePacket_timestamp))) {
            if (!tl_wire_number(&packet, &out->timestamp)) return false;
            has_timestamp = true;
        } else if (!has_event &&
                   tl_wire_take_bytes(&packet, PB_TracePacket_track_event, &out->event)) {
            has_event = true;
        } else if (tl_wire_take_tag(&packet, TL_VARINT_TAG(PB_TracePacket_sequence_flags))) {
            if (!tl_wire_varint(&packet, &value) || value & ~(uint64_t)NEEDS_STATE) return false;
            out->needs_state |= value;
        } else if (tl_wire_take_tag(&packet,
                                    TL_VARINT_TAG(PB_TracePacket_trusted_packet_sequence_id))) {
            if (!tl_wire_varint(&packet, &out->sequence_id)) return false;
        } else {
            tl_wire_field f;
            if (!tl_wire_next(&packet, &f)) return false;
            bool is_same_pid =
                f.tag == TL_VARINT_TAG(PB_TracePacket_trusted_pid) && f.value == trusted_pid;
            if (!is_same_pid && f.tag != TL_VARINT_TAG(PB_TracePacket_trusted_uid)) return false;
        }
    }
    return tl_wire_done(packet) && has_timestamp && has_event;
}

/* Whether the payload queued last is a track event of that packet, on the sequence's own clock. */
static bool can_follow(const tl_scan *scan, const tl_packet *previous) {
    const tl_timed_payload *last = &scan->packets->queues[true].last;
    const tl_sequence *sequence = previous->sequence;
    if (last->def != &tl_queued_track_event || !sequence || scan->file->machine) return false;
    if (last->offset - previous->offset > (uint64_t)(previous->bytes.end - previous->bytes.at))
        return false;
    return sequence->session == scan->packets->sessions.len &&
           last->ts >= tl_scan_session(scan)->started;
}

tl_wire tl_scan_burst(tl_scan *scan, const tl_packet *previous, tl_wire rest) {
    if (!can_follow(scan, previous)) return rest;
    tl_packets *packets = scan->packets;
    tl_sequence *sequence = previous->sequence;
    tl_payload_queue *queue = &packets->queues[true];
    tl_segment *segment = &scan->im->recording->stream.segments.at[queue->segment - 1];
    uint64_t trusted_pid = (uint64_t)packets->stretches.at[sequence->stretch].trusted_pid;

    tl_clock_scale scale = {1};
    tl_clock_route route = {0};
    if (sequence->default_clock) {
        tl_clock_key clock = tl_clock_of(sequence->default_clock, previous->sequence_id);
        if (!tl_clocks_route_again(&packets->clocks, clock, &sequence->route)) return rest;
        scale = tl_clocks_scale(&packets->clocks, clock);
        route = sequence->route.route;
    }

    uint64_t count = 0;
    for (tl_wire after = rest, bytes; !tl_wire_done(after); rest = after) {
        plain_packet packet;
        if (!tl_wire_take_bytes(&after, PB_Trace_packet, &bytes) ||
            !read_plain(bytes, trusted_pid, &packet) ||
            packet.sequence_id != previous->sequence_id ||
            (packet.needs_state && !sequence->valid) || tl_track_event_has_own_time(packet.event))
            break;
        uint64_t ns = packet.timestamp * scale.unit + (scale.latest ? *scale.latest : 0);
        int64_t ts = tl_clocks_convert(&packets->clocks, &route, ns);
        uint64_t place = tl_packet_offset_of(previous, rest.at);
        if (place & TL_INFLATED) place = previous->place;
        if (ts < queue->last.ts ||
            !tl_payload_queue_step(scan->ctx, queue, segment, ts, place,
                                   tl_packet_offset_of(previous, packet.event.at),
                                   (uint64_t)(packet.event.end - packet.event.at)))
            break;
        if (scale.latest) *scale.latest = ns;
        count++;
    }
    if (!count) return rest;
    scan->file->valid_packets += count;
    scan->latest_ts = TL_MAX(scan->latest_ts, queue->last.ts);
    tl_scan_see_time(packets, &queue->last);
    return rest;
}
