/* Finding the times of track events in the scan, and reading them in place on the decoding threads.
 * Unpacking each with protobuf-c would take several times as long as the rest of a load. */
#include "parser/formats/perfetto/scan.h"
#include "parser/formats/perfetto/track_event/decoded.h"
#include "parser/formats/perfetto/track_event/track_event.h"
#include "protos/numbers.h"

#include <inttypes.h>

/* Where the events of one run find what they refer to. */
typedef struct {
    tl_batch *batch;
    const tl_entry_table *descriptors, *names, *categories;
    tl_annotation_tables annotations;
    tl_decoded_event blank; /* an event without fields */
} decoder;

static const Pb__TrackEventDefaults *defaults_of(const tl_packets *packets, tl_generation kept_as,
                                                 tl_batch *batch) {
    static const Pb__TrackEventDefaults none = PB__TRACK_EVENT_DEFAULTS__INIT;
    tl_wire bytes =
        tl_interned_entry(&packets->interned, kept_as, PB_TracePacket_trace_packet_defaults, 0);
    if (!bytes.at) return &none;
    const Pb__TracePacketDefaults *all =
        tl_unpack(batch->ctx, &batch->arena, &pb__trace_packet_defaults__descriptor, bytes);
    return all && all->track_event_defaults ? all->track_event_defaults : &none;
}

static bool begin_run(decoder *d, const tl_packets *packets, const tl_timed_payload *timed) {
    const tl_stretch *stretch = &packets->stretches.at[timed->stretch];
    const tl_session *session = &packets->sessions.at[stretch->session];
    tl_event_run *run = tl_arena_alloc(d->batch->ctx, &d->batch->arena, sizeof *run);
    if (!run) return false;
    *run = (tl_event_run){packets, *timed, defaults_of(packets, timed->defaults, d->batch),
                          session->started};
    if (stretch->ends_in_drop) run->run_before_loss = (int32_t)timed->stretch + 1;

    const tl_interned *all = &packets->interned;
    tl_generation own = timed->generation;
    d->descriptors = tl_interned_table(all, session->descriptors, PB_TracePacket_track_descriptor);
    d->names = tl_interned_table(all, own, PB_InternedData_event_names);
    d->categories = tl_interned_table(all, own, PB_InternedData_event_categories);
    d->annotations.names = tl_interned_table(all, own, PB_InternedData_debug_annotation_names);
    d->annotations.values =
        tl_interned_table(all, own, PB_InternedData_debug_annotation_string_values);
    d->blank = (tl_decoded_event){.run = run, .uuid = run->defaults->track_uuid};
    d->blank.descriptor = run->descriptor = tl_interned_find(d->descriptors, d->blank.uuid);
    return true;
}

static bool is_packed_list(tl_wire bytes, uint64_t type) {
    for (uint64_t value; tl_wire_packed_next(&bytes, type, &value);) continue;
    return tl_wire_done(bytes);
}

/* The fields that few events have. False if one is malformed. */
static bool read_rare_field(const decoder *d, tl_decoded_event *event, tl_wire_field f) {
    const ProtobufCFieldDescriptor *declared = protobuf_c_message_descriptor_get_field(
        &pb__track_event__descriptor, (unsigned)(f.tag >> 3));
    if (!declared) return true;
    uint64_t type = TL_WIRE_VARINT;
    if (declared->type == PROTOBUF_C_TYPE_DOUBLE || declared->type == PROTOBUF_C_TYPE_FIXED64)
        type = TL_WIRE_FIXED64;
    if (declared->type == PROTOBUF_C_TYPE_BYTES || declared->type == PROTOBUF_C_TYPE_MESSAGE)
        type = TL_WIRE_BYTES;
    if ((f.tag & 7) != type) {
        bool may_be_packed = f.bytes && declared->label == PROTOBUF_C_LABEL_REPEATED;
        if (!may_be_packed || !is_packed_list(tl_wire_inside(&f), type)) return false;
    }

    switch (declared->id) {
    case PB_TrackEvent_category_iids:
    case PB_TrackEvent_categories: event->has |= TL_HAS_CATEGORY_LIST; return true;
    case PB_TrackEvent_extra_counter_values:
    case PB_TrackEvent_extra_double_counter_values:
        event->has |= TL_HAS_EXTRA_COUNTERS;
        return true;
    case PB_TrackEvent_callstack:
    case PB_TrackEvent_callstack_iid: event->has |= TL_HAS_CALLSTACK; return true;
    case PB_TrackEvent_gpu_correlation:
    case PB_TrackEvent_flow_ids:
    case PB_TrackEvent_flow_ids_old:
    case PB_TrackEvent_terminating_flow_ids:
    case PB_TrackEvent_terminating_flow_ids_old: event->has |= TL_HAS_FLOWS; return true;
    case PB_TrackEvent_thread_time_delta_us:
    case PB_TrackEvent_thread_time_absolute_us:
    case PB_TrackEvent_thread_instruction_count_delta:
    case PB_TrackEvent_thread_instruction_count_absolute:
        event->has |= TL_HAS_THREAD_COUNTERS;
        return true;
    case PB_TrackEvent_legacy_event:
        event->legacy = tl_unpack(d->batch->ctx, &d->batch->arena, &pb__legacy_event__descriptor,
                                  tl_wire_inside(&f));
        if (!event->legacy) return false;
        if (event->legacy->name_iid && !(event->has & TL_HAS_NAME_IID)) {
            event->has |= TL_HAS_NAME_IID;
            event->name = tl_interned_find(d->names, event->legacy->name_iid);
        }
        return true;
    default: return true;
    }
}

/* False if the event is malformed. */
static inline bool read_event(const decoder *d, tl_decoded_event *event) {
    tl_wire wire = event->bytes;
    for (tl_wire_field f; tl_wire_next(&wire, &f);) {
        switch (f.tag) {
        case TL_VARINT_TAG(PB_TrackEvent_type): event->type = TL_MIN(f.value, UINT8_MAX); break;
        case TL_VARINT_TAG(PB_TrackEvent_track_uuid):
            event->has |= TL_HAS_OWN_UUID;
            event->uuid = f.value;
            event->descriptor = tl_interned_find(d->descriptors, f.value);
            break;
        case TL_VARINT_TAG(PB_TrackEvent_name_iid):
            if (!f.value) break;
            event->has |= TL_HAS_NAME_IID;
            event->name = tl_interned_find(d->names, f.value);
            break;
        case TL_BYTES_TAG(PB_TrackEvent_name): event->has |= TL_HAS_NAME_TEXT; break;
        case TL_VARINT_TAG(PB_TrackEvent_category_iids):
            if (event->has & TL_HAS_ONE_CATEGORY_IID) event->has |= TL_HAS_CATEGORY_LIST;
            event->has |= TL_HAS_ONE_CATEGORY_IID;
            event->category = tl_interned_find(d->categories, f.value);
            break;
        case TL_BYTES_TAG(PB_TrackEvent_debug_annotations):
            event->has |= TL_HAS_ANNOTATIONS;
            if (!tl_annotation_is_plain(&d->annotations, tl_wire_inside(&f)))
                event->has |= TL_HAS_INTRICATE_ANNOTATIONS;
            break;
        case TL_VARINT_TAG(PB_TrackEvent_counter_value):
            if (!(event->has & TL_HAS_DOUBLE_VALUE)) event->value = f.value;
            break;
        case TL_FIXED64_TAG(PB_TrackEvent_double_counter_value):
            event->has |= TL_HAS_DOUBLE_VALUE;
            event->value = f.value;
            break;
        default:
            if (!read_rare_field(d, event, f)) return false;
            break;
        }
    }
    return tl_wire_done(wire);
}

static inline bool is_bare_end(tl_wire bytes) {
    return bytes.end - bytes.at == 2 && bytes.at[0] == TL_VARINT_TAG(PB_TrackEvent_type) &&
           bytes.at[1] == TL_TYPE_END;
}

static inline bool is_plain_begin(const tl_decoded_event *event) {
    return event->type == TL_TYPE_BEGIN && !(event->has & ~TL_PLAIN_FIELDS) && !event->legacy;
}

static void decode_run(const tl_packets *packets, tl_payload_cursor cursor, tl_batch *batch) {
    decoder d = {batch};
    if (!begin_run(&d, packets, &cursor.timed)) return;
    const tl_event_run *run = d.blank.run;
    size_t count = (size_t)cursor.left + 1;
    tl_decoded_event *event = tl_arena_alloc(batch->ctx, &batch->arena, count * sizeof *event);
    if (!event) return;
    do {
        const int64_t ts = cursor.timed.ts;
        if (is_bare_end(cursor.bytes)) {
            tl_batch_record_of(batch, ts, tl_import_plain_end, run);
            continue;
        }
        *event = d.blank;
        event->bytes = cursor.bytes;
        if (!read_event(&d, event))
            tl_batch_damage(batch, ts, "skipped a malformed track_event packet at byte %" PRIu64,
                            cursor.timed.place);
        else if (is_plain_begin(event))
            tl_batch_record_of(batch, ts, tl_import_plain_begin, event++);
        else
            tl_batch_record_of(batch, ts, tl_import_track_event, event++);
    } while (tl_payload_next(&cursor));
}

const tl_payload_def tl_queued_track_event = {PB_TracePacket_track_event, .decode = decode_run,
                                              .aside = true};

/* In the oldest form an event has a time of its own, or one that counts from the event before. */
static void queue_at_own_time(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    uint64_t us = 0;
    bool relative = false;
    tl_wire rest = bytes;
    for (tl_wire_field f; tl_wire_next(&rest, &f);) {
        if (f.tag == TL_VARINT_TAG(PB_TrackEvent_timestamp_absolute_us)) us = f.value;
        if (f.tag != TL_VARINT_TAG(PB_TrackEvent_timestamp_delta_us)) continue;
        packet->sequence->legacy_us += f.value;
        us = packet->sequence->legacy_us;
        relative = true;
    }
    /* Writers this old made no snapshots when they ran alone. */
    uint32_t clock = scan->packets->clocks.clocks.len ? TL_CLOCK_MONOTONIC : TL_CLOCK_BOOTTIME;
    tl_packet own = tl_scan_retimed(scan, packet, clock, us, 1000);
    if (relative && !packet->sequence->valid)
        tl_scan_stateless(scan, packet);
    else
        tl_scan_queue(scan, &own, &tl_queued_track_event, bytes);
}

static bool scan_track_event(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    if (tl_track_event_has_own_time(bytes))
        queue_at_own_time(scan, packet, bytes);
    else
        tl_scan_queue(scan, packet, &tl_queued_track_event, bytes);
    return true;
}

const tl_payload_def tl_track_event_payloads[] = {
    {PB_TracePacket_track_event, .in_scan = scan_track_event, .feeds = "slice"},
    {0},
};
