/* A thread's track events reach the file in bursts, as its buffer is flushed. Within one, a packet
 * changes nothing of its sequence but the time, so the scan can take it in a fraction of the usual
 * steps. That matters because the scan runs on one thread. Any packet that is out of the ordinary
 * ends the burst and is left to tl_scan_packet, which would give the same result for all. */
#include "parser/formats/perfetto/scan.h"
#include "parser/formats/perfetto/track_event/track_event.h"

typedef struct {
    uint64_t timestamp;
    tl_wire event;
} plain_packet;

/* A few bytes, to compare with others in one step. */
typedef struct {
    uint64_t words[2], masks[2];
    ptrdiff_t len;
} pattern;

/* A writer's packets differ in their time and their event alone. These are the bytes that follow
 * each of the two. */
typedef struct {
    pattern after_time, after_event;
} packet_shape;

static bool set_pattern(pattern *out, const uint8_t *at, const uint8_t *end) {
    uint8_t ones[sizeof out->masks] = {0};
    if (end - at > (ptrdiff_t)sizeof ones) return false;
    out->len = end - at;
    memset(ones, 0xFF, (size_t)out->len);
    for (size_t i = 0; i < TL_COUNT(out->words); i++) {
        out->masks[i] = tl_load_le64(ones + 8 * i);
        out->words[i] = tl_load_le64(at + 8 * i) & out->masks[i];
    }
    return true;
}

static inline bool take_pattern(tl_wire *wire, const pattern *own) {
    return (tl_load_le64(wire->at) & own->masks[0]) == own->words[0] &&
           (tl_load_le64(wire->at + 8) & own->masks[1]) == own->words[1] &&
           tl_wire_skip(wire, own->len);
}

/* False unless the packet has that shape. */
static inline bool read_alike(tl_wire packet, const packet_shape *shape, plain_packet *out) {
    return tl_wire_take_tag(&packet, TL_VARINT_TAG(PB_TracePacket_timestamp)) &&
           tl_wire_number(&packet, &out->timestamp) && take_pattern(&packet, &shape->after_time) &&
           tl_wire_take_bytes(&packet, PB_TracePacket_track_event, &out->event) &&
           take_pattern(&packet, &shape->after_event) && tl_wire_done(packet);
}

/* What the packets of a burst must agree with. */
typedef struct {
    uint64_t sequence_id, trusted_pid;
    bool has_state;
} writer;

/* Takes the fields that have no effect, and notes a sequence's id among them. */
static void skip_idle_fields(tl_wire *packet, const writer *own, bool *has_id) {
    enum { NEEDS_STATE = 2 };
    tl_wire_field f;
    for (tl_wire rest = *packet; tl_wire_next(&rest, &f); *packet = rest) {
        switch (f.tag) {
        case TL_VARINT_TAG(PB_TracePacket_sequence_flags):
            if (f.value && !(f.value == NEEDS_STATE && own->has_state)) return;
            break;
        case TL_VARINT_TAG(PB_TracePacket_trusted_packet_sequence_id):
            if (f.value != own->sequence_id) return;
            *has_id = true;
            break;
        case TL_VARINT_TAG(PB_TracePacket_trusted_pid):
            if (f.value != own->trusted_pid) return;
            break;
        case TL_VARINT_TAG(PB_TracePacket_trusted_uid): break;
        default: return;
        }
    }
}

/* False unless the packet has a time, an event, and otherwise only fields without an effect. It
 * notes the packet's shape, which saves a fifth of the scan's time. */
static bool read_plain(tl_wire packet, const writer *own, packet_shape *shape, plain_packet *out) {
    const uint8_t *start = packet.at, *time_start = NULL, *time_end = NULL, *event_start = NULL;
    bool has_id = !own->sequence_id;
    for (skip_idle_fields(&packet, own, &has_id); !tl_wire_done(packet);
         skip_idle_fields(&packet, own, &has_id)) {
        const uint8_t *at = packet.at;
        if (!time_start && tl_wire_take_tag(&packet, TL_VARINT_TAG(PB_TracePacket_timestamp))) {
            if (!tl_wire_number(&packet, &out->timestamp)) return false;
            time_start = at;
            time_end = packet.at;
        } else if (!event_start &&
                   tl_wire_take_bytes(&packet, PB_TracePacket_track_event, &out->event)) {
            event_start = at;
        } else {
            return false;
        }
    }
    if (!time_start || !event_start || !has_id) return false;
    packet_shape found;
    if (time_start == start && set_pattern(&found.after_time, time_end, event_start) &&
        set_pattern(&found.after_event, out->event.end, packet.end))
        *shape = found;
    return true;
}

/* How many bytes of a word come before any that could begin the tag of an event's own time; more
 * than 16 if none could. Those tags are 0x08 and 0x80 0x01, and either may be written longer. */
static inline ptrdiff_t bytes_before_time_tag(uint64_t word) {
    _Static_assert(PB_TrackEvent_timestamp_delta_us == 1 &&
                       PB_TrackEvent_timestamp_absolute_us == 16,
                   "the mask below");
    const uint64_t ones = 0x0101010101010101U;
    uint64_t suspects = ~((word & ones * 0x77) + ones * 0x7F) & ones * 0x80;
    return __builtin_ctzll(suspects | UINT64_C(1) << 63) / 8 + (suspects == 0) * 16;
}

/* A walk through the fields mispredicts wherever a begin and an end take turns. */
static inline bool has_own_time(tl_wire event) {
    ptrdiff_t first = bytes_before_time_tag(tl_load_le64(event.at));
    ptrdiff_t second = bytes_before_time_tag(tl_load_le64(event.at + 8)) + 8;
    ptrdiff_t clear = TL_MIN(TL_MIN(first, second), 16);
    return event.end - event.at > clear && tl_track_event_has_own_time(event);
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
    const writer own = {previous->sequence_id,
                        (uint64_t)packets->stretches.at[sequence->stretch].trusted_pid,
                        sequence->valid};
    packet_shape shape = {.after_time.len = PTRDIFF_MAX}; /* which no packet has */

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
        plain_packet packet = {0};
        if (!tl_wire_take_bytes(&after, PB_Trace_packet, &bytes)) break;
        if (!read_alike(bytes, &shape, &packet) && !read_plain(bytes, &own, &shape, &packet)) break;
        const tl_wire event = packet.event;
        if (has_own_time(event)) break;
        uint64_t ns = packet.timestamp * scale.unit + (scale.latest ? *scale.latest : 0);
        int64_t ts = tl_clocks_convert(&packets->clocks, &route, ns);
        uint64_t place = tl_packet_offset_of(previous, rest.at);
        if (place & TL_INFLATED) place = previous->place;
        if (ts < queue->last.ts || !tl_payload_queue_step(scan->ctx, queue, segment, ts, place,
                                                          tl_packet_offset_of(previous, event.at),
                                                          (uint64_t)(event.end - event.at)))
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
