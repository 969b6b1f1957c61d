/* Translating track events for their subject, from today's form and from the older one that
 * Chrome's macros still write. */
#include "parser/formats/perfetto/track_event/decoded.h"
#include "parser/formats/perfetto/track_event/track_event.h"
#include "parser/import/facts.h"
#include "parser/subjects/profile/callstacks.h"
#include "protos/numbers.h"

/* One event being imported. */
typedef struct {
    tl_import *im;
    int64_t ts;
    const tl_decoded_event *fields;
    tl_payload payload;
} event;

/* Names */

static tl_string_id known(const event *e, tl_string_id text) {
    if (!text)
        tl_discard(
            e->im, e->ts, "track_event_unknown_interned_string",
            TL_HARMS("slice", "Track events lack a name or category that the trace does not hold"));
    return text;
}

static tl_string_id name_of(const event *e) {
    if (e->fields->has & TL_HAS_NAME_IID)
        return known(e, tl_entry_string(e->im, e->payload.packets, e->fields->name));
    tl_wire_field name;
    if (!tl_wire_find(e->fields->bytes, TL_BYTES_TAG(PB_TrackEvent_name), &name))
        return TL_NO_STRING;
    return tl_import_text(e->im, tl_wire_text(&name));
}

typedef struct {
    char text[256];
    size_t len, parts;
} category_list;

static void append_category(category_list *list, tl_str part) {
    if (list->parts++ && list->len < sizeof list->text) list->text[list->len++] = ',';
    part.len = TL_MIN(part.len, sizeof list->text - list->len);
    if (part.len) memcpy(list->text + list->len, part.at, part.len);
    list->len += part.len;
}

static tl_string_id joined_categories(const event *e) {
    category_list list;
    list.len = list.parts = 0;
    tl_wire_list iids = {e->fields->bytes, TL_VARINT_TAG(PB_TrackEvent_category_iids)};
    for (uint64_t iid; list.len < sizeof list.text && tl_wire_list_next(&iids, &iid);) {
        tl_string_id id =
            tl_payload_string(e->im, &e->payload, PB_InternedData_event_categories, iid);
        append_category(&list, tl_pool_get(e->im->recording->pool, known(e, id)));
    }
    tl_wire rest = e->fields->bytes;
    for (tl_wire_field f; tl_wire_next(&rest, &f);)
        if (f.tag == TL_BYTES_TAG(PB_TrackEvent_categories))
            append_category(&list, tl_wire_text(&f));
    return list.len ? tl_import_text(e->im, (tl_str){list.text, list.len}) : TL_NO_STRING;
}

static tl_string_id category_of(const event *e) {
    if (e->fields->has & TL_HAS_CATEGORY_LIST) return joined_categories(e);
    if (!(e->fields->has & TL_HAS_ONE_CATEGORY_IID)) return TL_NO_STRING;
    tl_string_id id = known(e, tl_entry_string(e->im, e->payload.packets, e->fields->category));
    return tl_pool_get(e->im->recording->pool, id).len ? id : TL_NO_STRING;
}

/* Destinations */

static tl_writer writer_of(const event *e) {
    const tl_payload *payload = &e->payload;
    const Pb__LegacyEvent *legacy = e->fields->legacy;
    tl_writer writer = e->fields->uuid ? tl_uuid_writer(e->im, payload, e->fields->uuid)
                                       : tl_sequence_writer(e->im, payload);
    if (!legacy) return writer;
    uint64_t default_uuid = e->fields->run->defaults->track_uuid;
    if (!writer.pid && !e->fields->uuid && default_uuid)
        writer = tl_uuid_writer(e->im, payload, default_uuid);
    int32_t tid = TL_MAX(legacy->tid_override, 0);
    if (legacy->pid_override > 0) return tl_payload_writer(payload, legacy->pid_override, tid);
    if (!tid || !writer.pid) return writer;
    if (writer.pid != tl_payload_stretch(payload)->trusted_pid) return (tl_writer){writer.pid, tid};
    return tl_namespaces_thread(&payload->packets->namespaces, writer.pid, tid);
}

static inline void choose_destination(const event *e, tl_track_event *out) {
    enum { GLOBAL = 1, PROCESS };
    const tl_decoded_event *fields = e->fields;
    const Pb__LegacyEvent *legacy = fields->legacy;
    uint32_t scope = legacy ? legacy->instant_event_scope : 0;
    bool overridden = legacy && (legacy->has_pid_override || legacy->has_tid_override);
    if (scope == GLOBAL || scope == PROCESS) {
        out->destination = TL_ON_PROCESS;
        if (scope == PROCESS) out->writer = writer_of(e);
    } else if (!overridden && (fields->uuid || fields->has & TL_HAS_OWN_UUID)) {
        out->destination = TL_ON_TRACK;
        out->track = tl_uuid_track(e->im, &e->payload, fields->uuid, fields->descriptor);
    } else {
        out->destination = TL_ON_THREAD;
        out->writer = writer_of(e);
    }
}

/* Flows */

static void add_links(const event *e, tl_wire message, uint64_t tag, tl_flow_role role) {
    tl_wire_list ids = {message, tag};
    for (uint64_t id; tl_wire_list_next(&ids, &id);)
        tl_track_event_link(e->im, (tl_flow_link){id, .role = role});
}

static void add_flows(const event *e) {
    add_links(e, e->fields->bytes, TL_FIXED64_TAG(PB_TrackEvent_flow_ids), TL_FLOW_PASS);
    add_links(e, e->fields->bytes, TL_VARINT_TAG(PB_TrackEvent_flow_ids_old), TL_FLOW_PASS);
    add_links(e, e->fields->bytes, TL_FIXED64_TAG(PB_TrackEvent_terminating_flow_ids),
              TL_FLOW_TERMINATE);
    add_links(e, e->fields->bytes, TL_VARINT_TAG(PB_TrackEvent_terminating_flow_ids_old),
              TL_FLOW_TERMINATE);
    tl_wire_field gpu;
    if (!tl_wire_find(e->fields->bytes, TL_BYTES_TAG(PB_TrackEvent_gpu_correlation), &gpu)) return;
    add_links(e, tl_wire_inside(&gpu),
              TL_VARINT_TAG(PB_GpuCorrelation_render_stage_submission_event_ids),
              TL_FLOW_GPU_SUBMIT);
    add_links(e, tl_wire_inside(&gpu), TL_VARINT_TAG(PB_GpuCorrelation_render_stage_wait_event_ids),
              TL_FLOW_GPU_WAIT);
}

static void add_bound_flow(const event *e) {
    static const tl_flow_role roles[] = {[1] = TL_FLOW_ARRIVE, TL_FLOW_START, TL_FLOW_STEP};
    const Pb__LegacyEvent *legacy = e->fields->legacy;
    if (legacy->flow_direction && legacy->flow_direction < TL_COUNT(roles))
        tl_track_event_link(e->im,
                            (tl_flow_link){legacy->bind_id, .role = roles[legacy->flow_direction]});
}

static uint64_t id_of(const Pb__LegacyEvent *legacy) {
    return legacy->unscoped_id | legacy->local_id | legacy->global_id;
}

static void add_flow_event(const event *e, tl_flow_role role) {
    const Pb__LegacyEvent *legacy = e->fields->legacy;
    tl_track_event out = {0};
    choose_destination(e, &out);
    tl_flow_link link = {id_of(legacy), .role = role};
    if (tl_import_has_tracks(e->im)) {
        link.name = name_of(e);
        link.category = category_of(e);
    }
    bool binds_to_next = role == TL_FLOW_ARRIVE && !legacy->bind_to_enclosing;
    tl_track_flow_event(e->im, e->ts, &out, link, binds_to_next);
}

/* Slices */

static void add_callstack(const event *e, tl_track_event *out) {
    tl_timed_payload timed = *e->payload.timed;
    timed.ts = e->ts;
    tl_payload payload = {e->payload.packets, &timed, NULL, e->fields->bytes};
    tl_stack_fields fields = {PB_TrackEvent_callstack, PB_TrackEvent_callstack_iid, "stack_frame"};
    out->stack_id = tl_callstack_in(e->im, &payload, fields, writer_of(e).pid).id;
    out->has_stack = out->stack_id != TL_NIL32;
}

static inline void add(const event *e, tl_track_event *out) {
    bool is_named = out->phase != TL_PHASE_END || out->destination == TL_ON_LANES;
    if (is_named && tl_import_has_tracks(e->im)) {
        out->name = name_of(e);
        out->category = category_of(e);
    }
    out->run_before_loss = e->fields->run->run_before_loss;
    if (TL_UNLIKELY(e->fields->has & TL_HAS_CALLSTACK)) add_callstack(e, out);
    tl_arg_owner slice = tl_track_event_add(e->im, e->ts, out);
    if (e->fields->has & TL_HAS_FLOWS) add_flows(e);
    if (e->fields->legacy && e->fields->legacy->has_bind_id) add_bound_flow(e);

    int needed = tl_slice_args_wanted(e->im) ? TL_HAS_ANNOTATIONS : TL_HAS_INTRICATE_ANNOTATIONS;
    if (e->fields->has & needed) {
        tl_timed_payload timed = *e->payload.timed;
        timed.ts = e->ts;
        tl_annotate(e->im, &(tl_payload){e->payload.packets, &timed, NULL, e->fields->bytes},
                    slice);
    }
}

static inline void add_slice(const event *e, tl_phase phase, int64_t dur) {
    tl_track_event out = {.phase = phase, .dur = dur};
    choose_destination(e, &out);
    add(e, &out);
}

static void add_async(const event *e, tl_phase phase) {
    const Pb__LegacyEvent *legacy = e->fields->legacy;
    tl_track_event out = {.phase = phase, .destination = TL_ON_LANES};
    out.async_id = (int64_t)id_of(legacy);
    if (!legacy->has_global_id) out.writer = writer_of(e);
    add(e, &out);
}

/* One without a valid length had not ended when it was written. */
static void add_complete(const event *e) {
    const Pb__LegacyEvent *legacy = e->fields->legacy;
    if (!legacy->has_duration_us || legacy->duration_us < 0 ||
        legacy->duration_us > (TL_MAX_TS - e->ts) / 1000) {
        add_slice(e, TL_PHASE_BEGIN, 0);
        return;
    }
    int64_t dur = legacy->duration_us * 1000;
    add_slice(e, TL_PHASE_COMPLETE, dur);
    if (e->ts + dur >= e->fields->run->started) tl_import_reach_aside(e->im, e->ts + dur);
}

static void add_legacy(const event *e) {
    switch (e->fields->legacy ? e->fields->legacy->phase : 0) {
    case 'B': add_slice(e, TL_PHASE_BEGIN, 0); break;
    case 'E': add_slice(e, TL_PHASE_END, 0); break;
    case 'X': add_complete(e); break;
    case 'I':
    case 'i':
    case 'R': add_slice(e, TL_PHASE_INSTANT, 0); break;
    case 'b':
    case 'S': add_async(e, TL_PHASE_BEGIN); break;
    case 'e':
    case 'F': add_async(e, TL_PHASE_END); break;
    case 'n':
    case 'T':
    case 'p': add_async(e, TL_PHASE_INSTANT); break;
    case 's': add_flow_event(e, TL_FLOW_START); break;
    case 't': add_flow_event(e, TL_FLOW_STEP); break;
    case 'f': add_flow_event(e, TL_FLOW_ARRIVE); break;
    case 'C':
        tl_discard_many(
            e->im, e->ts, "track_event_of_unread_kind", TL_INFO, 1,
            TL_HARMS("counter", "Counters in the older form of track events are not read"));
        break;
    default: /* metadata and the like, which no table holds */
        tl_tally(e->im, "track_event_of_unread_kind", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        break;
    }
}

/* Counters */

static void add_reading(const event *e, uint64_t uuid, uint64_t bits, bool is_double) {
    double value = (double)(int64_t)bits;
    if (is_double) memcpy(&value, &bits, sizeof value);
    tl_uuid_count(e->im, &e->payload, uuid, e->ts, value);
}

/* The event lists the counters' uuids beside the values, or leaves that to its defaults. */
static void add_readings(const event *e, uint64_t values_tag, uint32_t uuids_field,
                         const uint64_t *default_uuids, size_t default_count) {
    tl_wire_list values = {e->fields->bytes, values_tag};
    tl_wire_list uuids = {e->fields->bytes, TL_VARINT_TAG(uuids_field)};
    uint64_t value, uuid;
    for (size_t i = 0; tl_wire_list_next(&values, &value); i++) {
        if (tl_wire_list_next(&uuids, &uuid))
            default_count = 0;
        else
            uuid = i < default_count ? default_uuids[i] : 0;
        add_reading(e, uuid, value, (values_tag & 7) == TL_WIRE_FIXED64);
    }
}

/* Any event may carry readings of other counters, such as its thread's CPU time. */
static void add_extra_counters(const event *e) {
    const Pb__TrackEventDefaults *defaults = e->fields->run->defaults;
    add_readings(e, TL_VARINT_TAG(PB_TrackEvent_extra_counter_values),
                 PB_TrackEvent_extra_counter_track_uuids, defaults->extra_counter_track_uuids,
                 defaults->n_extra_counter_track_uuids);
    add_readings(e, TL_FIXED64_TAG(PB_TrackEvent_extra_double_counter_values),
                 PB_TrackEvent_extra_double_counter_track_uuids,
                 defaults->extra_double_counter_track_uuids,
                 defaults->n_extra_double_counter_track_uuids);
}

static void add_thread_counters(const event *e) {
    tl_writer writer = writer_of(e);
    tl_wire rest = e->fields->bytes;
    for (tl_wire_field f; writer.tid && tl_wire_next(&rest, &f);) {
        uint64_t number = f.tag >> 3;
        tl_thread_reading reading = {.value = (double)(int64_t)f.value};
        reading.is_time = number == PB_TrackEvent_thread_time_delta_us ||
                          number == PB_TrackEvent_thread_time_absolute_us;
        reading.is_delta = number == PB_TrackEvent_thread_time_delta_us ||
                           number == PB_TrackEvent_thread_instruction_count_delta;
        if (reading.is_time || reading.is_delta ||
            number == PB_TrackEvent_thread_instruction_count_absolute)
            tl_thread_count(e->im, &e->payload, writer, e->ts, reading);
    }
}

void tl_import_track_event(tl_import *im, int64_t ts, const void *data) {
    const tl_decoded_event *fields = data;
    __builtin_prefetch(fields + 3); /* its run's next events are in another core's cache */
    const tl_event_run *run = fields->run;
    const event e = {im, ts, fields, {run->packets, &run->timed}};
    if (fields->has & TL_HAS_EXTRA_COUNTERS) add_extra_counters(&e);
    if (fields->has & TL_HAS_THREAD_COUNTERS) add_thread_counters(&e);
    switch (fields->type) {
    case TL_TYPE_BEGIN: add_slice(&e, TL_PHASE_BEGIN, 0); break;
    case TL_TYPE_END: add_slice(&e, TL_PHASE_END, 0); break;
    case TL_TYPE_INSTANT: add_slice(&e, TL_PHASE_INSTANT, 0); break;
    case TL_TYPE_COUNTER:
        add_reading(&e, fields->uuid, fields->value, fields->has & TL_HAS_DOUBLE_VALUE);
        break;
    default: add_legacy(&e); break;
    }
    if (ts >= run->started) tl_import_reach_aside(im, ts);
}

/* Plain events */

/* The run's default track, if an earlier event has made it and no loss follows the run. */
static inline bool find_plain_track(const tl_event_run *run, const int32_t *results,
                                    tl_track_id *track) {
    if (!results || !results[run->descriptor] || !run->defaults->track_uuid) return false;
    *track = tl_track_of_result(results[run->descriptor]);
    return !run->run_before_loss;
}

void tl_import_plain_begin(tl_import *im, int64_t ts, const void *data) {
    const tl_decoded_event *fields = data;
    __builtin_prefetch(fields + 2);
    const tl_event_run *run = fields->run;
    const int32_t *results = tl_entry_results(im, run->packets);
    tl_track_id track;
    bool is_plain = find_plain_track(run, results, &track) && !tl_slice_args_wanted(im);
    tl_string_id name = TL_NO_STRING, category = TL_NO_STRING;
    if (is_plain && tl_import_has_tracks(im)) {
        name = results[fields->name];
        category = results[fields->category];
        is_plain = name != TL_NO_STRING;
        if (fields->has & TL_HAS_ONE_CATEGORY_IID)
            is_plain &= tl_pool_get(im->recording->pool, category).len > 0;
    }
    if (!is_plain || !tl_track_event_begin(im, ts, track, name, category))
        tl_import_track_event(im, ts, fields);
    else if (ts >= run->started)
        tl_import_reach_aside(im, ts);
}

TL_APART static void import_end(tl_import *im, int64_t ts, const tl_event_run *run) {
    tl_decoded_event fields = {.run = run,
                               .uuid = run->defaults->track_uuid,
                               .descriptor = run->descriptor,
                               .type = TL_TYPE_END};
    tl_import_track_event(im, ts, &fields);
}

void tl_import_plain_end(tl_import *im, int64_t ts, const void *data) {
    const tl_event_run *run = data;
    tl_track_id track;
    if (!find_plain_track(run, tl_entry_results(im, run->packets), &track) ||
        !tl_track_event_end(im, ts, track))
        import_end(im, ts, run);
    else if (ts >= run->started)
        tl_import_reach_aside(im, ts);
}
