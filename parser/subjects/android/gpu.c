/* The counters of a GPU's driver. It describes them once for the recording, or interns a
 * description that each reading names. */
#include "parser/import/facts.h"
#include "parser/packets/lookup.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/tracks.h"
#include "protos/numbers.h"

#include <stdlib.h>

enum { MOST_UNITS = 4 };

/* Appends the product of some units, or `none`. */
static size_t put_units(char *text, const uint32_t *units, size_t count, const char *none) {
    static const char *const names[] = {
        "",         "bit", "kbit",      "Mbit",     "Gbit",       "Tbit", "Pbit", "bytes",  "kB",
        "MB",       "GB",  "TB",        "PB",       "Hz",         "kHz",  "MHz",  "GHz",    "THz",
        "PHz",      "ns",  "us",        "ms",       "s",          "min",  "h",    "vertex", "pixel",
        "triangle", "mW",  "W",         "kW",       "J",          "V",    "A",    "C",      "F",
        "K",        "%",   "primitive", "fragment", "instruction"};
    char *end = text;
    for (size_t i = 0; i < TL_MIN(count, MOST_UNITS); i++) {
        if (!units[i]) continue;
        if (end > text) *end++ = '*';
        end = stpcpy(end, units[i] < TL_COUNT(names) ? names[units[i]] : "?");
    }
    return (size_t)((end > text ? end : stpcpy(text, none)) - text);
}

static tl_string_id unit_of(tl_import *im, const Pb__GpuCounterSpec *spec) {
    char above[MOST_UNITS * 16], below[MOST_UNITS * 16];
    bool ratio = put_units(below, spec->denominator_units, spec->n_denominator_units, "");
    if (!put_units(above, spec->numerator_units, spec->n_numerator_units, ratio ? "1" : ""))
        return TL_NO_STRING;
    return tl_import_format(im, "%s%s%s", above, ratio ? "/" : "", below);
}

/* What is made of a spec, once. */
typedef struct {
    const Pb__GpuCounterSpec *spec;
    tl_string_id name, unit, description;
} counter;

static int by_id(const void *left, const void *right) {
    const counter *a = left, *b = right;
    return (a->spec->counter_id > b->spec->counter_id) -
           (a->spec->counter_id < b->spec->counter_id);
}

static counter *described(tl_import *im, const tl_payload *payload, int32_t gpu, uint32_t id) {
    uint32_t number = PB_TracePacket_gpu_counter_event;
    tl_wire entry = tl_payload_descriptor(payload, number, tl_map_key(gpu, id));
    if (!entry.at) entry = tl_payload_descriptor(payload, number, id); /* GPUs may share one */
    tl_known known = tl_lookup(im, entry, &pb__gpu_counter_spec__descriptor, sizeof(counter));
    counter *found = known.note;
    if (found) found->spec = known.message;
    return found;
}

/* `*gpu` becomes the descriptor's, if it names one. */
static counter *interned(tl_import *im, const tl_payload *payload, int32_t *gpu, uint32_t id) {
    const Pb__GpuCounterEvent *event = payload->message;
    tl_wire entry = tl_payload_entry(payload, PB_InternedData_gpu_counter_descriptors,
                                     event->counter_descriptor_iid);
    size_t most = (size_t)(entry.end - entry.at) / 2 + 1; /* a spec takes two bytes at least */
    tl_known known = tl_lookup(im, entry, &pb__interned_gpu_counter_descriptor__descriptor,
                               most * sizeof(counter));
    const Pb__InternedGpuCounterDescriptor *all = known.message;
    if (!all || !all->counter_descriptor) return NULL;
    if (all->has_gpu_id) *gpu = all->gpu_id;
    counter *sorted = known.note;
    size_t count = all->counter_descriptor->n_specs;
    if (!sorted[0].spec) {
        for (size_t i = 0; i < count; i++) sorted[i].spec = all->counter_descriptor->specs[i];
        qsort(sorted, count, sizeof *sorted, by_id);
    }
    counter wanted = {&(Pb__GpuCounterSpec){.counter_id = id}};
    return bsearch(&wanted, sorted, count, sizeof *sorted, by_id);
}

static tl_track_id track_of(tl_import *im, const tl_payload *payload, uint32_t id) {
    static const tl_track_def def = {"gpu_counter", TL_GLOBAL};
    if (!tl_import_has_tracks(im)) return TL_NO_TRACK;
    const Pb__GpuCounterEvent *event = payload->message;
    int32_t gpu = event->gpu_id;
    counter *c = event->has_counter_descriptor_iid ? interned(im, payload, &gpu, id)
                                                   : described(im, payload, gpu, id);
    if (!c || !c->spec->has_name) {
        tl_discard(im, TL_NIL, "gpu_counters_missing_spec", TL_HARMLESS);
        return tl_track(im, (tl_track_key){&def, tl_import_format(im, "gpu_counter(%u)", id), gpu});
    }
    if (!c->name)
        *c = (counter){c->spec, tl_import_text(im, tl_pb_text(c->spec->name)), unit_of(im, c->spec),
                       tl_import_text(im, TL_PB_TEXT(c->spec, description))};
    tl_track_id track = tl_track(im, (tl_track_key){&def, c->name, gpu, id});
    tl_track_describe(im, track, c->unit, c->description);
    return track;
}

static void on_gpu_counters(tl_import *im, int64_t ts, const void *data) {
    const Pb__GpuCounterEvent *event = ((const tl_payload *)data)->message;
    for (size_t i = 0; i < event->n_counters; i++) {
        const Pb__GpuCounter *c = event->counters[i];
        if (c->has_counter_id && (c->has_int_value || c->has_double_value))
            tl_counter_add(im, track_of(im, data, c->counter_id), ts,
                           c->has_int_value ? (double)c->int_value : c->double_value);
        else
            tl_discard(
                im, ts, "gpu_counters_invalid_reading",
                TL_HARMS("counter",
                         "Readings of GPU counters were dropped for lack of an id or a value"));
    }
}

static bool keep_specs(tl_scan *scan, uint32_t gpu, tl_wire descriptor) {
    for (tl_wire_field field; tl_wire_next(&descriptor, &field);) {
        if (field.tag != TL_BYTES_TAG(PB_GpuCounterDescriptor_specs)) continue;
        const Pb__GpuCounterSpec *spec = tl_unpack(
            scan->ctx, &scan->scratch, &pb__gpu_counter_spec__descriptor, tl_wire_inside(&field));
        if (!spec) return false;
        tl_scan_descriptor(scan, PB_TracePacket_gpu_counter_event,
                           tl_map_key(gpu, spec->counter_id), tl_wire_inside(&field));
    }
    return tl_wire_done(descriptor);
}

/* A packet that only describes has no time worth the name, so it is not queued. */
static bool scan_gpu_counters(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    static const tl_payload_def def = {PB_TracePacket_gpu_counter_event, .in_time = on_gpu_counters,
                                       .aside = true};
    tl_wire rest = bytes, descriptor = {0};
    uint32_t gpu = 0;
    bool has_readings = false;
    for (tl_wire_field field; tl_wire_next(&rest, &field);) {
        has_readings |= field.tag == TL_BYTES_TAG(PB_GpuCounterEvent_counters);
        if (field.tag == TL_VARINT_TAG(PB_GpuCounterEvent_gpu_id)) gpu = (uint32_t)field.value;
        if (field.tag == TL_BYTES_TAG(PB_GpuCounterEvent_counter_descriptor))
            descriptor = tl_wire_inside(&field);
    }
    if (!tl_wire_done(rest) || !keep_specs(scan, gpu, descriptor)) return false;
    if (has_readings) tl_scan_queue(scan, packet, &def, bytes);
    return true;
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_gpu_counter_event, .in_scan = scan_gpu_counters, .feeds = "counter"},
    {0},
};

tl_subject tl_gpu_subject = {
    .name = "gpu",
    .packets = packets,
};
