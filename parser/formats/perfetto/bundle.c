/* The scan of a bundle: its CPU, clock and span of time, and its segment. */
#include "parser/formats/perfetto/compact.h"
#include "parser/formats/perfetto/scan.h"
#include "parser/import/facts.h"
#include "protos/numbers.h"

#include <inttypes.h>

/* The bytes and times of one kind of events. */
typedef struct {
    tl_wire bytes;
    int64_t first_ts, last_ts; /* the latter is -1 without events */
    uint64_t last_ns;
} part;

typedef struct {
    tl_scan *scan;
    const tl_clocks *clocks;
    tl_clock_route route;
    bool seeks_waking, has_waking;

    part parts[TL_BUNDLE_PARTS];
    uint64_t cpu, clock, ftrace_ns, boot_ns, previous_ns, errors;
    bool has_cpu, lost_events, names_previous, names_written, has_descriptors, unparsed_pages;
} survey;

TL_WIRE_INLINE void see_time(const survey *s, part *p, uint64_t ns) {
    int64_t ts = tl_clocks_convert(s->clocks, &s->route, ns);
    if (ts >= p->last_ts) {
        p->last_ts = ts;
        p->last_ns = ns;
    }
    if (TL_UNLIKELY((uint64_t)ts < (uint64_t)p->first_ts)) p->first_ts = ts;
}

static void see_event(survey *s, tl_wire event) {
    tl_wire_field field;
    if (s->seeks_waking && tl_wire_find(event, TL_BYTES_TAG(PB_FtraceEvent_sched_waking), &field)) {
        s->has_waking = true;
        s->seeks_waking = false;
    }
    if (tl_wire_find(event, TL_VARINT_TAG(PB_FtraceEvent_timestamp), &field))
        see_time(s, &s->parts[TL_EVENTS], field.value);
}

/* Passes over the events whose times ascend, without decoding them. Two varints of one length
 * compare as their bytes do when those are read as one little-endian word. Returns what follows,
 * and leaves the last of those times in `time`, which is at first the one before them. */
static tl_wire skip_ascending(tl_wire bundle, tl_wire *time) {
    const uint64_t tops = 0x8080808080808080U;
    uint64_t latest = tl_load_le64(time->at), stops = ~latest & tops;
    if (!stops) return bundle;
    const uint64_t mask = stops ^ (stops - 1);
    const ptrdiff_t size = __builtin_ctzll(stops) / 8 + 1;
    latest &= mask;
    for (tl_wire rest = bundle, event;
         tl_wire_take_bytes(&rest, PB_FtraceEventBundle_event, &event) &&
         tl_wire_take_tag(&event, TL_VARINT_TAG(PB_FtraceEvent_timestamp));
         bundle = rest) {
        uint64_t word = tl_load_le64(event.at) & mask;
        if (event.end - event.at < size || (word ^ latest) & tops || word < latest) break;
        latest = word;
        *time = event;
    }
    return bundle;
}

/* The same for as many events as follow in the usual form, which is most of a scan's work. */
static tl_wire see_usual_events(survey *s, tl_wire bundle) {
    part events = s->parts[TL_EVENTS];
    uint64_t ns;
    for (tl_wire rest = bundle, event;
         tl_wire_take_bytes(&rest, PB_FtraceEventBundle_event, &event) &&
         tl_wire_take_tag(&event, TL_VARINT_TAG(PB_FtraceEvent_timestamp));
         bundle = rest) {
        tl_wire time = event;
        if (!tl_wire_number(&event, &ns)) break;
        see_time(s, &events, ns);
        if (s->route.hops) continue; /* converted times need not keep their order */
        rest = skip_ascending(rest, &time);
        if (tl_wire_number(&time, &ns)) see_time(s, &events, ns);
    }
    s->parts[TL_EVENTS] = events;
    return bundle;
}

static bool see_compact(survey *s, tl_wire bytes) {
    static const int times[] = {[TL_SWITCHES] = PB_CompactSched_switch_timestamp,
                                [TL_WAKINGS] = PB_CompactSched_waking_timestamp};
    tl_compact compact;
    if (!tl_compact_open(s->scan->ctx, &s->scan->scratch, bytes, &compact)) return false;
    for (int kind = TL_SWITCHES; kind <= TL_WAKINGS; kind++) {
        tl_wire deltas = compact.arrays[times[kind]];
        part p = {deltas.at ? bytes : (tl_wire){0}, INT64_MAX, -1};
        for (uint64_t ns = 0, delta; deltas.at && tl_wire_short(&deltas, &delta);)
            see_time(s, &p, ns += delta);
        s->parts[kind] = p;
    }
    s->has_waking |= s->parts[TL_WAKINGS].last_ts >= 0;
    return true;
}

static void see_error(survey *s, tl_wire error) {
    tl_wire_field status;
    s->errors++;
    if (!tl_wire_find(error, TL_VARINT_TAG(PB_FtraceError_status), &status) ||
        status.value != TL_ZERO_DATA_LENGTH)
        s->unparsed_pages = true;
}

/* False for a field of ours with the wrong wire type, as when these bytes are something else. */
static bool see_field(survey *s, tl_wire_field f) {
    switch (f.tag) {
    case TL_VARINT_TAG(PB_FtraceEventBundle_cpu):
        s->cpu = f.value;
        s->has_cpu = true;
        break;
    case TL_VARINT_TAG(PB_FtraceEventBundle_lost_events): s->lost_events = f.value; break;
    case TL_VARINT_TAG(PB_FtraceEventBundle_ftrace_clock): s->clock = f.value; break;
    case TL_VARINT_TAG(PB_FtraceEventBundle_ftrace_timestamp): s->ftrace_ns = f.value; break;
    case TL_VARINT_TAG(PB_FtraceEventBundle_boot_timestamp): s->boot_ns = f.value; break;
    case TL_BYTES_TAG(PB_FtraceEventBundle_error): see_error(s, tl_wire_inside(&f)); break;
    case TL_BYTES_TAG(PB_FtraceEventBundle_generic_event_descriptors):
        s->has_descriptors = true;
        break;
    case TL_VARINT_TAG(PB_FtraceEventBundle_last_read_event_timestamp):
        if (!s->names_written) {
            s->previous_ns = f.value;
            s->names_previous = true;
        }
        break;
    case TL_VARINT_TAG(PB_FtraceEventBundle_previous_bundle_end_timestamp):
        s->previous_ns = f.value;
        s->names_previous = s->names_written = true;
        break;
    case TL_BYTES_TAG(PB_FtraceEventBundle_compact_sched):
        return see_compact(s, tl_wire_inside(&f));
    default: return f.tag >> 3 > PB_FtraceEventBundle_generic_event_descriptors;
    }
    return true;
}

static bool look_over(survey *s, tl_wire bundle) {
    for (int kind = 0; kind < TL_BUNDLE_PARTS; kind++)
        s->parts[kind] = (part){.first_ts = INT64_MAX, .last_ts = -1};
    tl_wire *events = &s->parts[TL_EVENTS].bytes;
    const uint8_t *start = bundle.at;
    for (tl_wire_field field; tl_wire_next(&bundle, &field); start = bundle.at) {
        if (field.tag != TL_BYTES_TAG(PB_FtraceEventBundle_event)) {
            if (!see_field(s, field)) return false;
            continue;
        }
        see_event(s, tl_wire_inside(&field));
        if (!s->seeks_waking) bundle = see_usual_events(s, bundle);
        *events = (tl_wire){events->at ? events->at : start, bundle.at};
    }
    return tl_wire_done(bundle);
}

static void learn_descriptors(tl_scan *scan, tl_wire bundle) {
    tl_perfetto *reader = scan->reader;
    for (tl_wire_field field; tl_wire_next(&bundle, &field);)
        if (field.tag == TL_BYTES_TAG(PB_FtraceEventBundle_generic_event_descriptors) &&
            !tl_layouts_describe(scan->ctx, &reader->layouts, reader->catalog, &scan->scratch,
                                 tl_wire_inside(&field)))
            tl_discard(scan->im, TL_NIL, "ftrace_generic_descriptor_errors", TL_HARMLESS);
}

static bool find_route(tl_scan *scan, const tl_packet *packet, survey *s) {
    static const uint32_t clocks[] = {TL_CLOCK_BOOTTIME, 0, TL_FIRST_PRIVATE_CLOCK /* global */,
                                      TL_FIRST_PRIVATE_CLOCK + 1 /* local */,
                                      TL_CLOCK_MONOTONIC_RAW};
    if (s->clock >= TL_COUNT(clocks) || !clocks[s->clock]) return false;
    tl_clock_key clock = tl_clock_of(clocks[s->clock], packet->sequence_id);
    tl_clock_reading snapshot[] = {{clock, s->ftrace_ns}, {TL_CLOCK_BOOTTIME, s->boot_ns}};
    if (s->clock && s->ftrace_ns && s->boot_ns)
        tl_clocks_add(scan->ctx, &scan->packets->clocks, packet->sequence_id, snapshot,
                      TL_COUNT(snapshot));
    return tl_clocks_route(&scan->packets->clocks, clock, &s->route);
}

/* From the first part to the last. */
static tl_wire bytes_of_parts(const survey *s) {
    tl_wire all = {0};
    for (const part *p = s->parts; p < s->parts + TL_BUNDLE_PARTS; p++) {
        if (!p->bytes.at) continue;
        if (!all.at) all = p->bytes;
        all = (tl_wire){TL_MIN(all.at, p->bytes.at), TL_MAX(all.end, p->bytes.end)};
    }
    return all;
}

static void add_segment(tl_scan *scan, const tl_packet *packet, const survey *s) {
    tl_perfetto *reader = scan->reader;
    tl_scanned_cpu *cpu = tl_scan_cpu(scan, s->cpu);
    if (!cpu) return;
    tl_wire all = bytes_of_parts(s);
    tl_bundle bundle = {.place = packet->place,
                        .route = s->route,
                        .generation = packet->sequence->generation,
                        .session = (uint32_t)reader->packets.sessions.len - 1,
                        .cpu = (int)s->cpu};
    tl_segment segment = {.first_ts = INT64_MAX,
                          .detail = reader->bundles.len * TL_SEGMENT_KINDS + TL_BUNDLE};
    for (int kind = 0; kind < TL_BUNDLE_PARTS; kind++) {
        const part *p = &s->parts[kind];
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

static void add_span(tl_scan *scan, const survey *s) {
    tl_bundle_span span = {(int)s->cpu,      s->lost_events, s->names_previous,
                           s->names_written, s->previous_ns, .first_ts = INT64_MAX,
                           .last_ts = -1};
    if (s->previous_ns) span.previous_ts = tl_clocks_convert(s->clocks, &s->route, s->previous_ns);
    for (const part *p = s->parts; p < s->parts + TL_COUNT(s->parts); p++) {
        span.first_ts = TL_MIN(span.first_ts, p->first_ts);
        if (p->last_ts > span.last_ts) {
            span.last_ts = p->last_ts;
            span.last_ns = p->last_ns;
        }
    }
    scan->latest_ts = TL_MAX(scan->latest_ts, span.last_ts);
    tl_scan_span(scan, &span);
}

static bool has_events(const survey *s) { return bytes_of_parts(s).at; }

bool tl_scan_bundle(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    tl_recording *recording = scan->im->recording;
    survey s = {scan, &scan->packets->clocks, .seeks_waking = !recording->has_waking};
    if (!look_over(&s, bytes)) return false;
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
    } else if (!find_route(scan, packet, &s)) {
        tl_discard(scan->im, TL_NIL, "clock_sync_failure", TL_HARMLESS);
        if (has_events(&s)) tl_scan_unplaced_bundle(scan, (int)s.cpu);
    } else {
        if (s.route.hops) look_over(&s, bytes); /* the clock is named after the events */
        tl_clocks_keep(&scan->packets->clocks, &s.route);
        recording->has_waking |= s.has_waking;
        add_segment(scan, packet, &s);
        add_span(scan, &s);
    }
    return true;
}
