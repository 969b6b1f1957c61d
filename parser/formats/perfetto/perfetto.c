/* The reader's two steps: the scan, and decoding a segment. */
#include "parser/formats/perfetto/decode.h"
#include "parser/formats/perfetto/scan.h"
#include "parser/import/facts.h"
#include "parser/import/repair.h"
#include "parser/packets/payloads.h"
#include "parser/stream/task_state.h"

static void decode_bundle(tl_perfetto *reader, const tl_bundle *bundle, const uint8_t *bytes,
                          tl_batch *batch) {
    tl_compact_sched compact = {0};
    for (int kind = 0; kind < TL_BUNDLE_PARTS; kind++) {
        const tl_bundle_part *part = &bundle->parts[kind];
        if (!part->queue) continue;
        tl_decoding d = tl_decoding_of(reader, bundle, part, batch);
        tl_wire own = {bytes + part->offset, bytes + part->offset + part->len};
        if (kind == TL_EVENTS)
            tl_decode_events(&d, own);
        else
            tl_decode_compact(&d, kind, own, &compact);
        tl_decoding_report(&d);
        if (!tl_batch_end_part(batch, part->queue)) return;
    }
}

static void decode(void *state, const tl_segment *segment, tl_batch *batch) {
    tl_perfetto *reader = state;
    const tl_input *input = segment->offset & TL_INFLATED ? reader->inflated : reader->file;
    const uint8_t *bytes =
        tl_batch_read(batch, input, segment->offset & ~TL_INFLATED, segment->len);
    if (!bytes) return;
    if (segment->detail % TL_SEGMENT_KINDS == TL_PACKETS)
        tl_decode_payloads(&reader->packets, segment, bytes, batch);
    else
        decode_bundle(reader, &reader->bundles.at[segment->detail / TL_SEGMENT_KINDS], bytes,
                      batch);
}

static void destroy_reader(void *block) {
    tl_perfetto *reader = block;
    tl_unref(reader->inflated);
    tl_clocks_free(&reader->packets.clocks);
    tl_interned_free(&reader->packets.interned);
    tl_layouts_free(&reader->layouts);
    tl_unref(reader->packets.sessions.at);
    tl_unref(reader->bundles.at);
    tl_unref(reader->packets.stretches.at);
    tl_payload_queue_free(&reader->packets.queues[0]);
    tl_payload_queue_free(&reader->packets.queues[1]);
    tl_namespaces_free(&reader->packets.namespaces);
    tl_unref(reader->packets.frequencies.at);
}

static void destroy_scan(void *block) {
    tl_scan *scan = block;
    tl_arena_free(&scan->scratch);
    tl_unref(scan->waiting.at);
    tl_unref(scan->file);
}

static void destroy_file_scan(void *block) {
    tl_file_scan *file = block;
    tl_unref(file->inflater);
    tl_unref(file->in_file.buffer.at);
    tl_unref(file->in_spool.buffer.at);
    tl_unref(file->sequences.at);
    tl_map_free(&file->sequence_index);
    tl_unref(file->gaps.at);
    tl_unref(file->drops.at);
    tl_unref(file->cpus.at);
}

static bool ftrace_ran(const tl_perfetto *reader) {
    TL_EACH (session, &reader->packets.sessions)
        if (session->has_ftrace_stats) return true;
    return reader->bundles.len > 0;
}

static bool finish(tl_scan *scan) {
    tl_import *im = scan->im;
    tl_perfetto *reader = scan->reader;
    reader->packets.knows_boot =
        tl_clocks_route(&reader->packets.clocks, TL_CLOCK_BOOTTIME, &reader->packets.from_boot);
    tl_scan_finish_machines(scan);
    for (size_t bits = 0; reader->bundles.len && bits < TL_COUNT(reader->end_states); bits++)
        reader->end_states[bits] = tl_state_of_bits((int64_t)bits, reader->packets.kernel);
    im->recording->stream.sticky = reader->bundles.len > 0; /* it orders only the CPUs' ties */
    tl_scan_finish_payloads(scan);
    tl_scan_finish_ftrace_stats(scan);
    tl_scan_finish_losses(scan);
    tl_scan_finish_sessions(scan);
    if (ftrace_ran(reader)) {
        tl_scan_ran(scan, TL_SOURCE_FTRACE);
        tl_scan_ran(scan, TL_SOURCE_UNLISTED);
        tl_scan_ran(scan, TL_SOURCE_ATRACE);
    }
    const char *damage = tl_first_damage(im);
    if (!scan->file->valid_packets)
        return tl_fail(im->ctx, TL_BAD_TRACE,
                       "it is not a trace in a known format, or nothing of it can be saved: %s",
                       damage ? damage : "it holds no packets");
    if (scan->unread_packets && !reader->bundles.len && !im->recording->stream.segments.len)
        tl_note(im,
                "the trace's data is all in packets that traceLua does not read, such as %s; "
                "trace.stats counts them by name",
                scan->unread_name);
    if (reader->packets.sessions.len > 1)
        tl_metadata_int(im, "recordings", (int64_t)reader->packets.sessions.len);
    return tl_ctx_ok(im->ctx);
}

static const tl_payload_def *const own_payloads[] = {
    tl_track_event_payloads,      tl_sample_payloads,
    tl_track_descriptor_payloads, tl_service_payloads,
    tl_config_payloads,           tl_machine_payloads,
    tl_remote_payloads,           tl_ftrace_stats_payloads,
    tl_stack_sample_payloads,     NULL,
};

static bool scan_trace(tl_import *im) {
    if (!tl_repair_input(im, tl_perfetto_start)) return false;
    tl_recording *recording = im->recording;
    tl_perfetto *reader = recording->stream.reader =
        tl_new(im->ctx, sizeof *reader, destroy_reader);
    TL_AUTO tl_scan *scan = tl_new(im->ctx, sizeof *scan, destroy_scan);
    if (!reader || !scan) return false;
    scan->file = tl_new(im->ctx, sizeof *scan->file, destroy_file_scan);
    if (!scan->file) return false;
    recording->stream.decode = decode;
    recording->stream.concurrent = recording->stream.sets_mentions = true;
    reader->file = scan->file->in_file.input = recording->input;
    reader->catalog = &recording->catalog;
    reader->packets.kernel =
        TL_KERNEL(4, 4); /* what recorders ran on before they named the kernel */
    scan->im = im;
    scan->ctx = im->ctx;
    scan->reader = reader;
    scan->packets = &reader->packets;
    scan->own_payloads = own_payloads;
    if (!TL_EXTEND(im->ctx, &reader->packets.sessions, 1) ||
        !tl_layouts_begin(im->ctx, &reader->layouts, reader->catalog))
        return false;
    tl_scan_begin_machines(scan);
    tl_scan_file(scan);
    return tl_ctx_ok(im->ctx) && finish(scan);
}

const tl_reader tl_perfetto_reader = {"perfetto", tl_perfetto_recognise, scan_trace};
