/* What Android's power HAL polls beside the rails: each consumer's estimated energy, and the time
 * that each subsystem has spent in each of its states. */
#include "parser/import/facts.h"
#include "parser/packets/lookup.h"
#include "parser/subjects/timeline/counters.h"
#include "protos/numbers.h"

enum {
    ESTIMATES = PB_TracePacket_android_energy_estimation_breakdown,
    RESIDENCIES = PB_TracePacket_entity_state_residency,
};

static const tl_harm unnamed = {"counter", "Readings of energy or residency were dropped, because "
                                           "the trace does not say what they are of"};

static void on_estimate(tl_import *im, int64_t ts, const void *data) {
    static const tl_track_def total = {"android_energy_estimation_breakdown", TL_GLOBAL, "uWs"};
    static const tl_track_def of_uid = {"android_energy_estimation_breakdown_per_uid", TL_GLOBAL,
                                        "uWs"};
    const Pb__EnergyEstimate *estimate = ((const tl_payload *)data)->message;
    int32_t id = estimate->energy_consumer_id;
    const Pb__EnergyConsumer *consumer =
        tl_lookup(im, tl_payload_descriptor(data, ESTIMATES, (uint32_t)id),
                  &pb__energy_consumer__descriptor, 0)
            .message;
    if (!consumer || !estimate->has_energy_uws) {
        tl_discard(im, ts, "energy_breakdown_missing_values", unnamed);
        return;
    }

    tl_string_id name = tl_track_text(im, tl_pb_text(consumer->name));
    tl_track_id track = tl_track(im, (tl_track_key){&total, name, id});
    tl_track_describe(im, track, TL_NO_STRING, tl_track_text(im, TL_PB_TEXT(consumer, type)));
    tl_counter_add(im, track, ts, (double)estimate->energy_uws);
    for (size_t i = 0; i < estimate->n_per_uid_breakdown; i++) {
        const Pb__UidEnergy *share = estimate->per_uid_breakdown[i];
        track = tl_track(im, (tl_track_key){&of_uid, name, id, share->uid});
        tl_track_describe(im, track, TL_NO_STRING, tl_track_format(im, "uid %d", share->uid));
        tl_counter_arg(im, tl_counter_add(im, track, ts, (double)share->energy_uws), "uid",
                       share->uid);
    }
}

static bool keep_consumers(tl_scan *scan, tl_wire list) {
    for (tl_wire_field field; tl_wire_next(&list, &field);) {
        if (field.tag != TL_BYTES_TAG(PB_EnergyConsumers_energy_consumers)) continue;
        const Pb__EnergyConsumer *consumer = tl_unpack(
            scan->ctx, &scan->scratch, &pb__energy_consumer__descriptor, tl_wire_inside(&field));
        if (!consumer) return false;
        tl_scan_descriptor(scan, ESTIMATES, (uint32_t)consumer->energy_consumer_id,
                           tl_wire_inside(&field));
    }
    return tl_wire_done(list);
}

static bool scan_estimate(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    static const tl_payload_def def = {ESTIMATES, .in_time = on_estimate, .aside = true};
    tl_wire_field list;
    if (tl_wire_find(bytes, TL_BYTES_TAG(PB_EnergyEstimate_energy_consumer_descriptor), &list))
        return keep_consumers(scan, tl_wire_inside(&list));
    tl_scan_queue(scan, packet, &def, bytes);
    return true;
}

static void on_residencies(tl_import *im, int64_t ts, const void *data) {
    static const tl_track_def def = {"entity_state", TL_GLOBAL, "ms"};
    const Pb__Residencies *poll = ((const tl_payload *)data)->message;
    for (size_t i = 0; i < poll->n_residency; i++) {
        const Pb__Residency *reading = poll->residency[i];
        uint64_t key = tl_map_key(reading->entity_index, reading->state_index);
        const Pb__EntityState *state = tl_lookup(im, tl_payload_descriptor(data, RESIDENCIES, key),
                                                 &pb__entity_state__descriptor, 0)
                                           .message;
        if (!state) {
            tl_discard(im, ts, "entity_state_residency_lookup_failed", unnamed);
            continue;
        }
        tl_string_id name = tl_track_format(im, "Entity residency: %.*s is %.*s",
                                            TL_STR_ARGS(tl_pb_text(state->entity_name)),
                                            TL_STR_ARGS(tl_pb_text(state->state_name)));
        tl_counter_add(im, tl_track(im, (tl_track_key){&def, name}), ts,
                       (double)reading->total_time_in_state_ms);
    }
}

static bool scan_residencies(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    static const tl_payload_def def = {RESIDENCIES, .in_time = on_residencies, .aside = true};
    tl_wire rest = bytes;
    bool has_readings = false;
    for (tl_wire_field field; tl_wire_next(&rest, &field);) {
        has_readings |= field.tag == TL_BYTES_TAG(PB_Residencies_residency);
        if (field.tag != TL_BYTES_TAG(PB_Residencies_power_entity_state)) continue;
        const Pb__EntityState *state = tl_unpack(
            scan->ctx, &scan->scratch, &pb__entity_state__descriptor, tl_wire_inside(&field));
        if (!state) return false;
        tl_scan_descriptor(scan, RESIDENCIES, tl_map_key(state->entity_index, state->state_index),
                           tl_wire_inside(&field));
    }
    if (!tl_wire_done(rest)) return false;
    if (has_readings) tl_scan_queue(scan, packet, &def, bytes);
    return true;
}

static const tl_payload_def packets[] = {
    {ESTIMATES, .in_scan = scan_estimate, .feeds = "counter"},
    {RESIDENCIES, .in_scan = scan_residencies, .feeds = "counter"},
    {0},
};

tl_subject tl_power_states_subject = {
    .name = "power_states",
    .packets = packets,
};
