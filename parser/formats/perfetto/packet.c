/* A packet's sequence and time, and where its payload goes. */
#include "parser/formats/perfetto/scan.h"
#include "parser/import/facts.h"
#include "parser/packets/payloads.h"
#include "protos/numbers.h"
#include "protos/trace.pb-c.h"

#include <inttypes.h>

enum { CLEARS_STATE = 1, NEEDS_STATE = 2 };

typedef struct {
    uint64_t timestamp, flags;
    uint32_t clock, machine;
    int32_t trusted_pid;
    bool has_timestamp, dropped, first;
    bool interns;
    tl_wire defaults;
    tl_wire compressed;
    tl_codec codec;
    tl_wire payloads; /* the fields from the first payload to the last */
} header;

bool tl_packet_field_suits(const tl_wire_field *field) {
    const ProtobufCFieldDescriptor *declared = protobuf_c_message_descriptor_get_field(
        &pb__trace_packet__descriptor, (unsigned)(field->tag >> 3));
    if (!declared) return true;
    bool is_bytes =
        declared->type == PROTOBUF_C_TYPE_MESSAGE || declared->type == PROTOBUF_C_TYPE_BYTES;
    return (field->tag & 7) == (is_bytes ? TL_WIRE_BYTES : TL_WIRE_VARINT);
}

static inline bool suits(tl_file_scan *file, uint64_t tag) {
    bool is_noted = tag < TL_COUNT(file->suitable_tags);
    if (is_noted && file->suitable_tags[tag]) return true;
    if (!tl_packet_field_suits(&(tl_wire_field){tag})) return false;
    if (is_noted) file->suitable_tags[tag] = true;
    return true;
}

static void note_compressed(header *h, tl_codec codec, tl_wire bytes) {
    if (h->compressed.at) return;
    h->compressed = bytes;
    h->codec = codec;
}

/* The one walk over a packet's fields. False if it is malformed. */
static inline bool read_header(tl_file_scan *file, tl_packet *packet, header *h) {
    tl_wire wire = packet->bytes;
    for (int count = 0; count < TL_MAX_PACKET_FIELDS; count++) {
        const uint8_t *start = wire.at;
        tl_wire_field f;
        if (!tl_wire_next(&wire, &f)) break;
        switch (f.tag) {
        case TL_VARINT_TAG(PB_TracePacket_timestamp):
            h->timestamp = f.value;
            h->has_timestamp = true;
            break;
        case TL_VARINT_TAG(PB_TracePacket_timestamp_clock_id): h->clock = (uint32_t)f.value; break;
        case TL_VARINT_TAG(PB_TracePacket_trusted_packet_sequence_id):
            packet->sequence_id = (uint32_t)f.value;
            break;
        case TL_VARINT_TAG(PB_TracePacket_sequence_flags): h->flags |= f.value; break;
        case TL_VARINT_TAG(PB_TracePacket_incremental_state_cleared):
            if (f.value) h->flags |= CLEARS_STATE;
            break;
        case TL_VARINT_TAG(PB_TracePacket_previous_packet_dropped): h->dropped = f.value; break;
        case TL_VARINT_TAG(PB_TracePacket_first_packet_on_sequence): h->first = f.value; break;
        case TL_VARINT_TAG(PB_TracePacket_trusted_pid): h->trusted_pid = (int32_t)f.value; break;
        case TL_VARINT_TAG(PB_TracePacket_machine_id): h->machine = (uint32_t)f.value; break;
        case TL_BYTES_TAG(PB_TracePacket_trace_packet_defaults):
            h->defaults = tl_wire_inside(&f);
            break;
        case TL_BYTES_TAG(PB_TracePacket_interned_data): h->interns = true; break;
        case TL_BYTES_TAG(PB_TracePacket_compressed_packets):
            note_compressed(h, TL_ZLIB, tl_wire_inside(&f));
            break;
        case TL_BYTES_TAG(PB_TracePacket_zstd_compressed_packets):
            note_compressed(h, TL_ZSTD, tl_wire_inside(&f));
            break;
        default:
            if (!suits(file, f.tag)) return false;
            if (!f.bytes) break;
            if (!h->payloads.at) h->payloads.at = start;
            h->payloads.end = wire.at;
            break;
        }
    }
    return tl_wire_done(wire);
}

static tl_sequence *sequence_of(tl_scan *scan, uint32_t id) {
    int32_t index = tl_map_get(&scan->file->sequence_index, id, (int32_t)scan->file->sequences.len);
    if ((size_t)index == scan->file->sequences.len &&
        !(TL_PUSH(scan->ctx, &scan->file->sequences, (tl_sequence){++scan->generations}) &&
          tl_map_put(scan->ctx, &scan->file->sequence_index, id, index)))
        return NULL;
    return &scan->file->sequences.at[index];
}

/* Finds the packet's stretch, which is a new one after a drop. False on failure. */
static bool join_stretch(tl_scan *scan, tl_sequence *sequence, const header *h) {
    tl_perfetto *reader = scan->reader;
    uint32_t session = (uint32_t)reader->packets.sessions.len;
    tl_stretch next = {session - 1, h->trusted_pid, .last_ts = -1};
    if (sequence->session == session) {
        tl_stretch *last = &reader->packets.stretches.at[sequence->stretch];
        if (!last->trusted_pid) last->trusted_pid = h->trusted_pid;
        /* The service also sets the flag on the first packet that it has of a sequence. */
        if (!h->dropped || h->first || !tl_scan_dropped(scan, sequence)) return true;
        last->ends_in_drop = true;
        next.trusted_pid = last->trusted_pid;
    } else {
        sequence->after_drop = false;
    }
    if (!TL_PUSH(scan->ctx, &reader->packets.stretches, next)) return false;
    sequence->session = session;
    sequence->stretch = (uint32_t)reader->packets.stretches.len - 1;
    return true;
}

static void update_sequence(tl_scan *scan, tl_sequence *sequence, const header *h) {
    if (h->flags & CLEARS_STATE) {
        sequence->generation = ++scan->generations;
        sequence->default_clock = sequence->defaults = 0;
    }
    if (h->flags & CLEARS_STATE || h->dropped) sequence->valid = h->flags & CLEARS_STATE;

    tl_wire_field field;
    if (!h->defaults.at) return;
    uint64_t tag = TL_VARINT_TAG(PB_TracePacketDefaults_timestamp_clock_id);
    sequence->default_clock = tl_wire_find(h->defaults, tag, &field) ? (uint32_t)field.value : 0;
    if (tl_wire_find(h->defaults, TL_BYTES_TAG(PB_TracePacketDefaults_perf_sample_defaults),
                     &field))
        tl_scan_ran(scan, TL_SOURCE_PROFILER);
    sequence->defaults = ++scan->generations;
    tl_interned_put(scan->ctx, &scan->packets->interned, sequence->defaults,
                    PB_TracePacket_trace_packet_defaults, 0, h->defaults);
}

static void set_time(tl_scan *scan, tl_packet *packet, const header *h) {
    tl_clocks *clocks = &scan->packets->clocks;
    tl_sequence *sequence = packet->sequence;
    uint32_t clock = h->clock ? h->clock : sequence->default_clock;
    if (TL_UNLIKELY(scan->file->machine)) { /* only the host's own times are the trace's */
        if (!clock) clock = TL_CLOCK_BOOTTIME;
        if (!h->machine) clock = 0;
    }
    packet->ts = scan->latest_ts;
    packet->clock = 0;
    packet->ns = 0;
    if (!h->has_timestamp) return;
    if (clock) {
        packet->clock = tl_clock_of(clock, packet->sequence_id);
        packet->ns = tl_clocks_read(clocks, packet->clock, h->timestamp);
        packet->ts = -1;
        if (tl_clocks_route_again(clocks, packet->clock, &sequence->route))
            packet->ts = tl_clocks_convert(clocks, &sequence->route.route, packet->ns);
    } else {
        packet->ns = h->timestamp;
        packet->ts = packet->ns <= TL_MAX_TS ? (int64_t)packet->ns : -1;
    }
    scan->latest_ts = TL_MAX(scan->latest_ts, packet->ts);
}

/* False if the field is malformed. */
static bool take_field(tl_scan *scan, const tl_packet *packet, const tl_wire_field *field) {
    tl_wire bytes = tl_wire_inside(field);
    switch (field->tag >> 3) {
    case PB_TracePacket_trace_packet_defaults:
    case PB_TracePacket_interned_data:
    case PB_TracePacket_synchronization_marker: return true;
    case PB_TracePacket_ftrace_events: return tl_scan_bundle(scan, packet, bytes);
    default: return tl_scan_payload(scan, packet, field);
    }
}

static bool intern(tl_scan *scan, const tl_packet *packet) {
    tl_wire wire = packet->bytes;
    for (tl_wire_field field; tl_wire_next(&wire, &field);) {
        if (field.tag != TL_BYTES_TAG(PB_TracePacket_interned_data)) continue;
        if (!packet->sequence->valid)
            tl_tally(scan->im, "interned_data_skipped_incremental_state_invalid", TL_INFO, TL_NIL,
                     1, TL_HARMLESS);
        else if (!tl_interned_add(scan->ctx, &scan->packets->interned, packet->sequence->generation,
                                  tl_wire_inside(&field)))
            return false;
    }
    return true;
}

static void take_packet(tl_scan *scan, tl_packet *packet, const header *h) {
    scan->file->valid_packets++;
    if (TL_UNLIKELY(h->machine || scan->file->machine) &&
        !tl_scan_takes_machine(scan, h->machine, h->payloads))
        return;
    packet->sequence = sequence_of(scan, packet->sequence_id);
    if (!packet->sequence || !join_stretch(scan, packet->sequence, h)) return;
    update_sequence(scan, packet->sequence, h);
    bool valid = !h->interns || intern(scan, packet);
    if (h->flags & NEEDS_STATE && !packet->sequence->valid) {
        tl_scan_stateless(scan, packet);
        return;
    }
    set_time(scan, packet, h);

    if (scan->scratch.used) tl_arena_reset(&scan->scratch);
    tl_wire wire = h->payloads;
    for (tl_wire_field field; valid && tl_wire_next(&wire, &field);)
        valid = !field.bytes || take_field(scan, packet, &field);
    if (!valid) tl_scan_damage(scan, "skipped a malformed packet at byte %" PRIu64, packet->place);
}

bool tl_scan_packet(tl_scan *scan, tl_packet *packet) {
    header h = {0};
    packet->sequence_id = 0;
    packet->sequence = NULL;
    if (!read_header(scan->file, packet, &h)) return false;
    if (h.compressed.at) /* it only stands for the packets in it */
        tl_scan_compressed(scan, packet, h.codec, h.compressed);
    else if (!tl_wire_done(packet->bytes))
        take_packet(scan, packet, &h);
    return true;
}
