/* Track events, in today's form and in the older one that Chrome's macros still write. */
#include "parser/formats/perfetto/scan.h"
#include "parser/formats/perfetto/track_event/track_event.h"
#include "parser/import/facts.h"
#include "protos/numbers.h"

enum { BEGIN = 1, END, INSTANT, COUNTER };

/* One event being imported. */
typedef struct {
    tl_import *im;
    const tl_payload *payload;
    int64_t ts;
    const Pb__TrackEvent *fields;
    const Pb__LegacyEvent *legacy;          /* never NULL */
    const Pb__TrackEventDefaults *defaults; /* likewise */
    uint64_t uuid;
} event;

static event event_of(tl_import *im, int64_t ts, const tl_payload *payload) {
    static const Pb__LegacyEvent no_legacy = PB__LEGACY_EVENT__INIT;
    static const Pb__TrackEventDefaults no_defaults = PB__TRACK_EVENT_DEFAULTS__INIT;
    const Pb__TrackEvent *fields = payload->message;
    const Pb__TrackEventDefaults *defaults = tl_payload_defaults(im, payload)->track_event_defaults;
    if (!defaults) defaults = &no_defaults;
    return (event){im,
                   payload,
                   ts,
                   fields,
                   fields->legacy_event ? fields->legacy_event : &no_legacy,
                   defaults,
                   fields->has_track_uuid ? fields->track_uuid : defaults->track_uuid};
}

static tl_string_id interned(const event *e, uint32_t number, uint64_t iid) {
    tl_string_id text = tl_payload_string(e->im, e->payload, number, iid);
    if (!text)
        tl_discard(
            e->im, e->ts, "track_event_unknown_interned_string",
            TL_HARMS("slice", "Track events lack a name or category that the trace does not hold"));
    return text;
}

static tl_string_id name_of(const event *e) {
    uint64_t iid = e->fields->name_iid ? e->fields->name_iid : e->legacy->name_iid;
    return iid ? interned(e, PB_InternedData_event_names, iid)
               : tl_import_text(e->im, TL_PB_TEXT(e->fields, name));
}

static tl_str category_at(const event *e, size_t i) {
    const Pb__TrackEvent *f = e->fields;
    if (i >= f->n_category_iids) return tl_pb_text(f->categories[i - f->n_category_iids]);
    return tl_pool_get(e->im->recording->pool,
                       interned(e, PB_InternedData_event_categories, f->category_iids[i]));
}

/* Several are joined by commas. */
static tl_string_id category_of(const event *e) {
    char text[256];
    size_t len = 0, count = e->fields->n_category_iids + e->fields->n_categories;
    for (size_t i = 0; i < count && len < sizeof text; i++) {
        if (i) text[len++] = ',';
        tl_str part = category_at(e, i);
        part.len = TL_MIN(part.len, sizeof text - len);
        if (part.len) memcpy(text + len, part.at, part.len);
        len += part.len;
    }
    return len ? tl_import_text(e->im, (tl_str){text, len}) : TL_NO_STRING;
}

static tl_writer writer_of(const event *e) {
    tl_writer writer = e->uuid ? tl_uuid_writer(e->im, e->payload, e->uuid)
                               : tl_sequence_writer(e->im, e->payload);
    int32_t tid = TL_MAX(e->legacy->tid_override, 0);
    if (e->legacy->pid_override > 0)
        return tl_payload_writer(e->payload, e->legacy->pid_override, tid);
    if (!tid || !writer.pid) return writer;
    if (writer.pid != tl_payload_stretch(e->payload)->trusted_pid)
        return (tl_writer){writer.pid, tid};
    return tl_namespaces_thread(&e->payload->packets->namespaces, writer.pid, tid);
}

static void choose_destination(const event *e, tl_track_event *out) {
    enum { GLOBAL = 1, PROCESS };
    uint32_t scope = e->legacy->instant_event_scope;
    bool overridden = e->legacy->has_pid_override || e->legacy->has_tid_override;
    if (scope == GLOBAL || scope == PROCESS) {
        out->destination = TL_ON_PROCESS;
        if (scope == PROCESS) out->writer = writer_of(e);
    } else if (!overridden && (e->uuid || e->fields->has_track_uuid)) {
        out->destination = TL_ON_TRACK;
        out->track = tl_uuid_track(e->im, e->payload, e->uuid);
    } else {
        out->destination = TL_ON_THREAD;
        out->writer = writer_of(e);
    }
}

static tl_arg_owner add(const event *e, tl_track_event *out) {
    bool is_named = out->phase != TL_PHASE_END || out->destination == TL_ON_LANES;
    if (is_named && tl_import_has_tracks(e->im)) {
        out->name = name_of(e);
        out->category = category_of(e);
    }
    if (tl_payload_stretch(e->payload)->ends_in_drop)
        out->run_before_loss = (int32_t)e->payload->timed->stretch + 1;
    return tl_track_event_add(e->im, e->ts, out);
}

static tl_arg_owner add_slice(const event *e, uint32_t type) {
    tl_track_event out = {.phase = type - BEGIN};
    choose_destination(e, &out);
    return add(e, &out);
}

static tl_arg_owner add_async(const event *e, uint32_t type) {
    const Pb__LegacyEvent *legacy = e->legacy;
    tl_track_event out = {.phase = type - BEGIN, .destination = TL_ON_LANES};
    out.async_id = (int64_t)(legacy->unscoped_id | legacy->local_id | legacy->global_id);
    if (!legacy->has_global_id) out.writer = writer_of(e);
    return add(e, &out);
}

static tl_arg_owner add_legacy(const event *e) {
    switch (e->legacy->phase) {
    case 'B':
    case 'X': return add_slice(e, BEGIN);
    case 'E': return add_slice(e, END);
    case 'I':
    case 'i':
    case 'R': return add_slice(e, INSTANT);
    case 'b':
    case 'S': return add_async(e, BEGIN);
    case 'e':
    case 'F': return add_async(e, END);
    case 'n':
    case 'T':
    case 'p': return add_async(e, INSTANT);
    case 'C':
        tl_discard_many(
            e->im, e->ts, "track_event_of_unread_kind", TL_INFO, 1,
            TL_HARMS("counter", "Counters in the older form of track events are not read"));
        return (tl_arg_owner){TL_NO_SLICE};
    default: /* flows, metadata and the like, which no table holds */
        tl_tally(e->im, "track_event_of_unread_kind", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        return (tl_arg_owner){TL_NO_SLICE};
    }
}

/* Any event may carry readings of other counters, such as its thread's CPU time. */
static void add_extra_counters(const event *e) {
    const Pb__TrackEvent *f = e->fields;
#define ADD(values, uuids)                                                                         \
    for (size_t i = 0; i < f->n_##values; i++) {                                                   \
        size_t count = f->n_##uuids ? f->n_##uuids : e->defaults->n_##uuids;                       \
        const uint64_t *list = f->n_##uuids ? f->uuids : e->defaults->uuids;                       \
        tl_uuid_count(e->im, e->payload, i < count ? list[i] : 0, e->ts, (double)f->values[i]);    \
    }
    ADD(extra_counter_values, extra_counter_track_uuids)
    ADD(extra_double_counter_values, extra_double_counter_track_uuids)
#undef ADD
}

static void on_track_event(tl_import *im, int64_t ts, const void *data) {
    const event e = event_of(im, ts, data);
    const Pb__TrackEvent *f = e.fields;
    add_extra_counters(&e);
    if (f->type == COUNTER)
        return tl_uuid_count(im, data, e.uuid, ts,
                             f->has_double_counter_value ? f->double_counter_value
                                                         : (double)f->counter_value);
    tl_arg_owner slice =
        f->type >= BEGIN && f->type <= INSTANT ? add_slice(&e, f->type) : add_legacy(&e);
    if (f->n_debug_annotations) tl_annotate(im, data, slice);
}

static void on_complete_event_end(tl_import *im, int64_t ts, const void *data) {
    const event e = event_of(im, ts, data);
    add_slice(&e, END);
}

/* An older event of the phase X holds its length, and is queued again for its end. */
static void queue_end(tl_scan *scan, tl_packet packet, tl_wire bytes, tl_wire legacy) {
    static const tl_payload_def def = {PB_TracePacket_track_event, .in_time = on_complete_event_end,
                                       .aside = true};
    tl_wire_field phase, us;
    if (!tl_wire_find(legacy, TL_VARINT_TAG(PB_LegacyEvent_phase), &phase) || phase.value != 'X' ||
        !tl_wire_find(legacy, TL_VARINT_TAG(PB_LegacyEvent_duration_us), &us) ||
        us.value > (uint64_t)(TL_MAX_TS - TL_MAX(packet.ts, 0)) / 1000)
        return;
    packet.ns += us.value * 1000;
    if (packet.ts >= 0) packet.ts += (int64_t)us.value * 1000;
    tl_scan_queue(scan, &packet, &def, bytes);
}

static tl_packet at_legacy_time(tl_scan *scan, const tl_packet *packet, uint64_t us) {
    /* Writers this old made no snapshots when they ran alone. */
    uint32_t clock = scan->packets->clocks.clocks.len ? TL_CLOCK_MONOTONIC : TL_CLOCK_BOOTTIME;
    return tl_scan_retimed(scan, packet, clock, us, 1000);
}

static bool scan_track_event(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    static const tl_payload_def def = {PB_TracePacket_track_event, .in_time = on_track_event,
                                       .aside = true};
    tl_packet own = *packet;
    tl_wire rest = bytes, legacy = {0};
    bool relative = false;
    for (tl_wire_field f; tl_wire_next(&rest, &f);) {
        if (f.tag == TL_BYTES_TAG(PB_TrackEvent_legacy_event)) legacy = tl_wire_inside(&f);
        if (f.tag == TL_VARINT_TAG(PB_TrackEvent_timestamp_absolute_us))
            own = at_legacy_time(scan, packet, f.value);
        if (f.tag != TL_VARINT_TAG(PB_TrackEvent_timestamp_delta_us)) continue;
        own = at_legacy_time(scan, packet, packet->sequence->legacy_us += f.value);
        relative = true;
    }
    if (relative && !packet->sequence->valid) {
        tl_scan_stateless(scan, packet);
        return true;
    }
    tl_scan_queue(scan, &own, &def, bytes);
    if (legacy.at) queue_end(scan, own, bytes, legacy);
    return true;
}

const tl_payload_def tl_track_event_payloads[] = {
    {PB_TracePacket_track_event, .in_scan = scan_track_event, .feeds = "slice"},
    {0},
};
