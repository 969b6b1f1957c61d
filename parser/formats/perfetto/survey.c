/* Walking a bundle's fields, and the times of its events. */
#include "parser/formats/perfetto/survey.h"

#include "parser/formats/perfetto/compact.h"
#include "protos/numbers.h"

TL_INLINE void see_time(const tl_surveyor *by, tl_surveyed_part *p, uint64_t ns) {
    int64_t ts = tl_clocks_convert(by->clocks, &by->route, ns);
    if (ts >= p->last_ts) {
        p->last_ts = ts;
        p->last_ns = ns;
    }
    if (TL_UNLIKELY((uint64_t)ts < (uint64_t)p->first_ts)) p->first_ts = ts;
}

static void see_event(const tl_surveyor *by, tl_survey *s, tl_wire event) {
    tl_wire_field field;
    if (by->seeks_waking && !s->has_waking)
        s->has_waking = tl_wire_find(event, TL_BYTES_TAG(PB_FtraceEvent_sched_waking), &field);
    if (tl_wire_find(event, TL_VARINT_TAG(PB_FtraceEvent_timestamp), &field))
        see_time(by, &s->parts[TL_EVENTS], field.value);
}

/* Passes over the events whose times ascend, without decoding them. Two varints of one length
 * compare as their bytes do when those are read as one little-endian word. Returns what follows,
 * and leaves the last of those times in `time`, which is at first the one before them. */
static TL_APART tl_wire skip_ascending(tl_wire bundle, tl_wire *time) {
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
static tl_wire see_usual_events(const tl_surveyor *by, tl_survey *s, tl_wire bundle) {
    tl_surveyed_part events = s->parts[TL_EVENTS];
    uint64_t ns;
    for (tl_wire rest = bundle, event;
         tl_wire_take_bytes(&rest, PB_FtraceEventBundle_event, &event) &&
         tl_wire_take_tag(&event, TL_VARINT_TAG(PB_FtraceEvent_timestamp));
         bundle = rest) {
        tl_wire time = event;
        if (!tl_wire_number(&event, &ns)) break;
        see_time(by, &events, ns);
        if (by->route.hops) continue; /* converted times need not keep their order */
        rest = skip_ascending(rest, &time);
        if (tl_wire_number(&time, &ns)) see_time(by, &events, ns);
    }
    s->parts[TL_EVENTS] = events;
    return bundle;
}

static bool see_compact(const tl_surveyor *by, tl_survey *s, tl_wire bytes) {
    static const int times[] = {[TL_SWITCHES] = PB_CompactSched_switch_timestamp,
                                [TL_WAKINGS] = PB_CompactSched_waking_timestamp};
    tl_compact compact;
    if (!tl_compact_open(by->ctx, by->scratch, bytes, &compact)) return false;
    for (int kind = TL_SWITCHES; kind <= TL_WAKINGS; kind++) {
        tl_wire deltas = compact.arrays[times[kind]];
        tl_surveyed_part p = {deltas.at ? bytes : (tl_wire){0}, INT64_MAX, -1};
        for (uint64_t ns = 0, delta; deltas.at && tl_wire_short(&deltas, &delta);)
            see_time(by, &p, ns += delta);
        s->parts[kind] = p;
    }
    s->has_waking |= s->parts[TL_WAKINGS].last_ts >= 0;
    return true;
}

static void see_error(tl_survey *s, tl_wire error) {
    tl_wire_field status;
    s->errors++;
    if (!tl_wire_find(error, TL_VARINT_TAG(PB_FtraceError_status), &status) ||
        status.value != TL_ZERO_DATA_LENGTH)
        s->unparsed_pages = true;
}

/* False for a field of ours with the wrong wire type, as when these bytes are something else. */
static bool see_field(const tl_surveyor *by, tl_survey *s, tl_wire_field f) {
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
        return see_compact(by, s, tl_wire_inside(&f));
    default: return f.tag >> 3 > PB_FtraceEventBundle_generic_event_descriptors;
    }
    return true;
}

bool tl_survey_bundle(const tl_surveyor *by, tl_wire bundle, tl_survey *s) {
    *s = (tl_survey){0};
    for (int kind = 0; kind < TL_BUNDLE_PARTS; kind++)
        s->parts[kind] = (tl_surveyed_part){.first_ts = INT64_MAX, .last_ts = -1};
    tl_wire *events = &s->parts[TL_EVENTS].bytes;
    const uint8_t *start = bundle.at;
    for (tl_wire_field field; tl_wire_next(&bundle, &field); start = bundle.at) {
        if (field.tag != TL_BYTES_TAG(PB_FtraceEventBundle_event)) {
            if (!see_field(by, s, field)) return false;
            continue;
        }
        see_event(by, s, tl_wire_inside(&field));
        if (!by->seeks_waking || s->has_waking) bundle = see_usual_events(by, s, bundle);
        *events = (tl_wire){events->at ? events->at : start, bundle.at};
    }
    return tl_wire_done(bundle);
}
