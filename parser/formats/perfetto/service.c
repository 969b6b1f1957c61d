/* What the tracing service writes about the recording: clocks, milestones and its buffers. */
#include "parser/formats/perfetto/scan.h"
#include "parser/import/facts.h"
#include "parser/packets/payloads.h"
#include "protos/numbers.h"
#include "protos/service.pb-c.h"

#include <inttypes.h>
#include <stdio.h>

static void on_clock_snapshot(tl_scan *scan, const tl_packet *packet, const void *message) {
    const Pb__ClockSnapshot *snapshot = message;
    tl_clocks *clocks = &scan->packets->clocks;
    if (snapshot->n_clocks > TL_MAX_SNAPSHOT_CLOCKS) {
        tl_discard(scan->im, TL_NIL, "invalid_clock_snapshots", TL_HARMLESS);
        tl_scan_damage(scan,
                       "skipped the snapshot at byte %" PRIu64 ": it passes the limit of %d clocks",
                       packet->place, TL_MAX_SNAPSHOT_CLOCKS);
        return;
    }
    tl_clock_reading readings[TL_MAX_SNAPSHOT_CLOCKS];
    for (size_t i = 0; i < snapshot->n_clocks; i++) {
        const Pb__ClockReading *r = snapshot->clocks[i];
        tl_clock_key clock = tl_clock_of(r->clock_id, packet->sequence_id);
        bool private = clock != r->clock_id;
        readings[i] = (tl_clock_reading){clock, r->timestamp, r->unit_multiplier_ns,
                                         r->is_incremental && private};
    }
    if (snapshot->primary_trace_clock && !clocks->settled)
        clocks->primary = snapshot->primary_trace_clock;
    tl_clocks_add(scan->ctx, clocks, packet->sequence_id, readings, snapshot->n_clocks);
}

void tl_scan_next_session(tl_scan *scan) {
    TL_PUSH(scan->ctx, &scan->packets->sessions, (tl_session){.descriptors = ++scan->generations});
}

static void on_service_event(tl_scan *scan, const tl_packet *packet, const void *message) {
    const Pb__ServiceEvent *event = message;
    if (event->tracing_disabled) tl_scan_session(scan)->disabled = true;
    if (packet->ts < 0) {
        tl_discard(scan->im, TL_NIL, "clock_sync_failure", TL_HARMLESS);
        return;
    }
    if (event->tracing_started) {
        if (tl_scan_session(scan)->started) tl_scan_next_session(scan);
        tl_scan_session(scan)->started = packet->ts;
        tl_metadata_int(scan->im, "tracing_started_ns", packet->ts);
    }
    if (event->all_data_sources_started)
        tl_metadata_int(scan->im, "all_data_source_started_ns", packet->ts);
    if (event->tracing_disabled) tl_metadata_int(scan->im, "tracing_disabled_ns", packet->ts);
}

static void on_trace_uuid(tl_scan *scan, const tl_packet *packet, const void *message) {
    (void)packet;
    const Pb__TraceUuid *uuid = message;
    uint64_t high = uuid->msb, low = uuid->lsb;
    TL_AUTO char *text =
        tl_format(scan->ctx, "%08" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%012" PRIx64,
                  high >> 32, high >> 16 & 0xFFFF, high & 0xFFFF, low >> 48, low & 0xFFFFFFFFFFFF);
    tl_metadata_text(scan->im, "trace_uuid", tl_str_of(text));
}

/* Each integer of a message becomes the stat of its name, after a prefix. */
static void set_stats(tl_import *im, const char *prefix, const ProtobufCMessage *message,
                      int64_t idx) {
    static const char *const losses[] = {"trace_writer_packet_loss", "abi_violations",
                                         "patches_failed", "invalid_packets", "flushes_failed"};
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        int64_t value;
        if (!tl_pb_get_int(message, field, &value)) continue;
        tl_severity severity = TL_INFO;
        for (size_t k = 0; k < TL_COUNT(losses); k++)
            if (strcmp(field->name, losses[k]) == 0) severity = TL_DATA_LOSS;
        char name[64];
        snprintf(name, sizeof name, "%s%s", prefix, field->name);
        tl_tally_set(im, name, severity, idx, value, TL_HARMLESS);
    }
}

static void on_trace_stats(tl_scan *scan, const tl_packet *packet, const void *message) {
    (void)packet;
    const Pb__TraceStats *stats = message;
    set_stats(scan->im, "traced_", &stats->base, TL_NIL);
    tl_scan_session(scan)->has_trace_stats = true;
    scan->file->invalid_packets |= stats->invalid_packets > 0;
    for (size_t number = 0; number < stats->n_buffer_stats; number++) {
        const Pb__BufferStats *buffer = stats->buffer_stats[number];
        size_t i = TL_MIN(number, TL_MAX_BUFFERS - 1);
        if (i == number) set_stats(scan->im, "traced_buf_", &buffer->base, (int64_t)i);
        scan->file->buffers[i].wrapped |= buffer->bytes_overwritten || buffer->chunks_overwritten;
        scan->file->buffers[i].refused |= buffer->chunks_discarded > 0;
        scan->file->buffers[i].broken |=
            buffer->trace_writer_packet_loss || buffer->abi_violations || buffer->patches_failed;
    }
}

const tl_payload_def tl_service_payloads[] = {
    {PB_TracePacket_clock_snapshot, on_clock_snapshot},
    {PB_TracePacket_service_event, on_service_event},
    {PB_TracePacket_trace_uuid, on_trace_uuid},
    {PB_TracePacket_trace_stats, on_trace_stats},
    {0},
};
