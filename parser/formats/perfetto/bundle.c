/* The scan of a bundle: its CPU, clock and span of time, and its segment. */
#include "parser/formats/perfetto/scan.h"
#include "parser/import/facts.h"
#include "protos/numbers.h"

#include <inttypes.h>

static void learn_descriptors(tl_scan *scan, tl_wire bundle) {
    tl_perfetto *reader = scan->reader;
    for (tl_wire_field field; tl_wire_next(&bundle, &field);)
        if (field.tag == TL_BYTES_TAG(PB_FtraceEventBundle_generic_event_descriptors) &&
            !tl_layouts_describe(scan->ctx, &reader->layouts, reader->catalog, &scan->scratch,
                                 tl_wire_inside(&field)))
            tl_discard(scan->im, TL_NIL, "ftrace_generic_descriptor_errors", TL_HARMLESS);
}

static bool find_route(tl_scan *scan, const tl_packet *packet, const tl_survey *s,
                       tl_clock_route *route) {
    static const uint32_t clocks[] = {TL_CLOCK_BOOTTIME, 0, TL_FIRST_PRIVATE_CLOCK /* global */,
                                      TL_FIRST_PRIVATE_CLOCK + 1 /* local */,
                                      TL_CLOCK_MONOTONIC_RAW};
    if (s->clock >= TL_COUNT(clocks) || !clocks[s->clock]) return false;
    tl_clock_key clock = tl_clock_of(clocks[s->clock], packet->sequence_id);
    tl_clock_reading snapshot[] = {{clock, s->ftrace_ns}, {TL_CLOCK_BOOTTIME, s->boot_ns}};
    if (s->clock && s->ftrace_ns && s->boot_ns)
        tl_clocks_add(scan->ctx, &scan->packets->clocks, packet->sequence_id, snapshot,
                      TL_COUNT(snapshot));
    return tl_clocks_route(&scan->packets->clocks, clock, route);
}

/* From the first part to the last. */
static tl_wire bytes_of_parts(const tl_survey *s) {
    tl_wire all = {0};
    for (const tl_surveyed_part *p = s->parts; p < s->parts + TL_BUNDLE_PARTS; p++) {
        if (!p->bytes.at) continue;
        if (!all.at) all = p->bytes;
        all = (tl_wire){TL_MIN(all.at, p->bytes.at), TL_MAX(all.end, p->bytes.end)};
    }
    return all;
}

static void add_segment(tl_scan *scan, const tl_packet *packet, const tl_survey *s,
                        const tl_clock_route *route) {
    tl_perfetto *reader = scan->reader;
    tl_scanned_cpu *cpu = tl_scan_cpu(scan, s->cpu);
    if (!cpu) return;
    tl_wire all = bytes_of_parts(s);
    tl_bundle bundle = {.place = packet->place,
                        .route = *route,
                        .generation = packet->sequence->generation,
                        .session = (uint32_t)reader->packets.sessions.len - 1,
                        .cpu = (int)s->cpu};
    tl_segment segment = {.first_ts = INT64_MAX,
                          .detail = reader->bundles.len * TL_SEGMENT_KINDS + TL_BUNDLE};
    for (int kind = 0; kind < TL_BUNDLE_PARTS; kind++) {
        const tl_surveyed_part *p = &s->parts[kind];
        if (!p->bytes.at) continue;
        if (!cpu->queues[kind]) cpu->queues[kind] = ++scan->file->queues;
        int64_t first_ts = p->last_ts >= 0 ? p->first_ts : scan->latest_ts;
        bundle.parts[kind] =
            (tl_bundle_part){first_ts, cpu->queues[kind], (uint32_t)(p->bytes.at - all.at),
                             (uint32_t)(p->bytes.end - p->bytes.at)};
        segment.first_ts = TL_MIN(segment.first_ts, first_ts);
    }
    if (!TL_PUSH(scan->ctx, &reader->bundles, bundle) || !all.at) return;
    segment.offset = tl_packet_offset_of(packet, all.at);
    segment.len = (uint32_t)(all.end - all.at);
    TL_PUSH(scan->ctx, &scan->im->recording->stream.segments, segment);
}

static void add_span(tl_scan *scan, const tl_survey *s, const tl_clock_route *route) {
    tl_bundle_span span = {(int)s->cpu,      s->lost_events, s->names_previous,
                           s->names_written, s->previous_ns, .first_ts = INT64_MAX,
                           .last_ts = -1};
    if (s->previous_ns)
        span.previous_ts = tl_clocks_convert(&scan->packets->clocks, route, s->previous_ns);
    for (const tl_surveyed_part *p = s->parts; p < s->parts + TL_COUNT(s->parts); p++) {
        span.first_ts = TL_MIN(span.first_ts, p->first_ts);
        if (p->last_ts > span.last_ts) {
            span.last_ts = p->last_ts;
            span.last_ns = p->last_ns;
        }
    }
    scan->latest_ts = TL_MAX(scan->latest_ts, span.last_ts);
    tl_scan_span(scan, &span);
}

static bool has_events(const tl_survey *s) { return bytes_of_parts(s).at; }

bool tl_scan_bundle(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    tl_recording *recording = scan->im->recording;
    tl_surveyor by = {scan->ctx, &scan->scratch, !recording->has_waking, &scan->packets->clocks};
    tl_survey s;
    if (!tl_preview_survey(&scan->file->previewed, packet->place, bytes, &s) &&
        !tl_survey_bundle(&by, bytes, &s))
        return false;
    packet->sequence->has_bundles = true;
    if (s.has_descriptors) learn_descriptors(scan, bytes);
    if (s.errors)
        tl_tally(scan->im, "ftrace_abi_errors", TL_ERROR, TL_NIL, (int64_t)s.errors, TL_HARMLESS);
    scan->file->unparsed_pages |= s.unparsed_pages;
    if (!s.has_cpu) {
        tl_table_set tables = has_events(&s) ? "ftrace_event" : NULL;
        tl_discard(scan->im, TL_NIL, "ftrace_bundle_tokenizer_errors",
                   TL_HARMS(tables, "Bundles of kernel events were dropped for lack of a CPU"));
    } else if (s.cpu >= TL_MAX_CPUS) {
        tl_discard(scan->im, TL_NIL, "impossible_cpu", TL_HARMLESS);
        tl_scan_damage(scan,
                       "skipped the events at byte %" PRIu64 ": their CPU, %" PRIu64
                       ", passes the limit of %d CPUs",
                       packet->place, s.cpu, TL_MAX_CPUS);
    } else if (!find_route(scan, packet, &s, &by.route)) {
        tl_discard(scan->im, TL_NIL, "clock_sync_failure", TL_HARMLESS);
        if (has_events(&s)) tl_scan_unplaced_bundle(scan, (int)s.cpu);
    } else {
        if (by.route.hops)
            tl_survey_bundle(&by, bytes, &s); /* the clock is named after the events */
        tl_clocks_keep(&scan->packets->clocks, &by.route);
        if (s.has_waking && !recording->has_waking)
            scan->file->met_waking = recording->has_waking = true;
        add_segment(scan, packet, &s, &by.route);
        add_span(scan, &s, &by.route);
    }
    return true;
}
