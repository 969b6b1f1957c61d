/* Power rails and the battery, which become counters. */
#include "parser/import/facts.h"
#include "parser/packets/lookup.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/tracks.h"
#include "protos/numbers.h"

#include <math.h>

static const tl_track_def rail_def = {"power_rails", TL_GLOBAL, "uJ"};

/* A ring buffer may have overwritten the names, and the energy is still worth having. */
static tl_track_id unnamed_rail(tl_import *im, uint32_t index) {
    tl_discard(im, TL_NIL, "power_rail_unknown_index", TL_HARMLESS);
    return tl_track(im, (tl_track_key){&rail_def, tl_import_format(im, "power.rail%u_uws", index)});
}

/* Each session of polling numbers its rails for itself. */
static uint64_t rail_key(uint64_t session, uint32_t index) {
    return session * UINT64_C(0x9E3779B97F4A7C15) + index;
}

/* A reading is queued apart from its packet, so the scan keeps the session by the reading's offset.
 */
enum { SESSIONS = PB_TracePacket_power_rails + (1 << 29) }; /* no field has such a number */

static uint64_t session_of(const tl_payload *payload) {
    tl_wire kept = tl_payload_descriptor(payload, SESSIONS, payload->timed->offset);
    uint64_t session = 0;
    if (kept.at) memcpy(&session, kept.at, sizeof session);
    return session;
}

static tl_track_id rail_track(tl_import *im, const tl_payload *payload, uint32_t index) {
    if (!tl_import_has_tracks(im)) return TL_NO_TRACK;
    uint64_t key = rail_key(session_of(payload), index);
    tl_known known = tl_lookup(im, tl_payload_descriptor(payload, PB_TracePacket_power_rails, key),
                               &pb__rail_descriptor__descriptor, sizeof(tl_track_id));
    const Pb__RailDescriptor *rail = known.message;
    tl_track_id *track = known.note; /* plus one */
    if (!rail) return unnamed_rail(im, index);
    if (*track) return *track - 1;
    tl_string_id name =
        tl_import_format(im, "power.%.*s_uws", TL_STR_ARGS(tl_pb_text(rail->rail_name)));
    *track = tl_track(im, (tl_track_key){&rail_def, name, .extra = index}) + 1;
    tl_track_describe(im, *track - 1, TL_NO_STRING,
                      tl_import_text(im, TL_PB_TEXT(rail, subsys_name)));
    return *track - 1;
}

static void on_energy(tl_import *im, int64_t ts, const void *data) {
    const Pb__RailEnergy *reading = ((const tl_payload *)data)->message;
    tl_counter_add(im, rail_track(im, data, reading->index), ts, (double)reading->energy);
}

static void queue_energy(tl_scan *scan, const tl_packet *packet, uint64_t session,
                         tl_wire reading) {
    static const tl_payload_def def = {PB_TracePacket_power_rails, .in_time = on_energy,
                                       .part = &pb__rail_energy__descriptor, .aside = true};
    const uint8_t *kept = (const uint8_t *)&session;
    if (session)
        tl_scan_descriptor(scan, SESSIONS, tl_packet_offset_of(packet, reading.at),
                           (tl_wire){kept, kept + sizeof session});
    tl_scan_queue_stamped(scan, packet, &def, reading,
                          (tl_stamp){PB_RailEnergy_timestamp_ms, TL_CLOCK_BOOTTIME, 1000000});
}

static bool scan_power_rails(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    tl_wire_field uuid;
    uint64_t session =
        tl_wire_find(bytes, TL_VARINT_TAG(PB_PowerRails_session_uuid), &uuid) ? uuid.value : 0;
    for (tl_wire_field field; tl_wire_next(&bytes, &field);) {
        if (field.tag == TL_BYTES_TAG(PB_PowerRails_energy_data))
            queue_energy(scan, packet, session, tl_wire_inside(&field));
        if (field.tag != TL_BYTES_TAG(PB_PowerRails_rail_descriptor)) continue;
        const Pb__RailDescriptor *rail = tl_unpack(
            scan->ctx, &scan->scratch, &pb__rail_descriptor__descriptor, tl_wire_inside(&field));
        if (!rail) return false;
        tl_scan_descriptor(scan, PB_TracePacket_power_rails, rail_key(session, rail->index),
                           tl_wire_inside(&field));
    }
    return tl_wire_done(bytes);
}

/* A battery that counts energy has its charge worked out, and any its power. Both are whole. */
static void on_battery(tl_import *im, int64_t ts, const void *data) {
    static const tl_track_def def = {"battery_counter", TL_GLOBAL};
    const Pb__BatteryCounters *b = ((const tl_payload *)data)->message;
    bool derives_charge =
        !b->has_charge_counter_uah && b->has_energy_counter_uwh && b->voltage_uv > 0;
    double charge = derives_charge
                        ? trunc((double)b->energy_counter_uwh * 1e6 / (double)b->voltage_uv)
                        : (double)b->charge_counter_uah;
    double power = trunc(fabs((double)b->current_ua * (double)b->voltage_uv) / 1e9);
    const struct {
        const char *name, *unit;
        bool present;
        double value;
    } readings[] = {
        {"charge_uah", "uAh", b->has_charge_counter_uah || derives_charge, charge},
        {"capacity_pct", "%", b->has_capacity_percent, b->capacity_percent},
        {"current_ua", "uA", b->has_current_ua, (double)b->current_ua},
        {"current.avg_ua", "uA", b->has_current_avg_ua, (double)b->current_avg_ua},
        {"energy_uwh", "uWh", b->has_energy_counter_uwh, (double)b->energy_counter_uwh},
        {"voltage_uv", "uV", b->has_voltage_uv, (double)b->voltage_uv},
        {"power_mw", "mW", b->has_current_ua && b->has_voltage_uv, power},
    };
    tl_str battery = tl_pb_text(b->name);
    for (size_t i = 0; i < TL_COUNT(readings); i++) {
        if (!readings[i].present) continue;
        tl_string_id name = tl_track_format(im, "batt.%.*s%s%s", TL_STR_ARGS(battery),
                                            battery.len ? "." : "", readings[i].name);
        tl_track_id track = tl_track(im, (tl_track_key){&def, name});
        tl_track_describe(im, track, tl_track_text(im, tl_str_of(readings[i].unit)), TL_NO_STRING);
        tl_counter_add(im, track, ts, readings[i].value);
    }
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_power_rails, .in_scan = scan_power_rails, .feeds = "counter"},
    {PB_TracePacket_battery, .in_time = on_battery, .aside = true, .feeds = "counter"},
    {0},
};

static const tl_recipe recipes[] = {
    {"power_rails",
     .config = {{"android.power", "android_power_config",
                 "battery_poll_ms: 250\n"
                 "collect_power_rails: true"}},
     .within = "counter", .tracks = "unit=uJ"},
    {"battery",
     .config = {{"android.power", "android_power_config",
                 "battery_poll_ms: 250\n"
                 "battery_counters: BATTERY_COUNTER_CHARGE\n"
                 "battery_counters: BATTERY_COUNTER_CAPACITY_PERCENT\n"
                 "battery_counters: BATTERY_COUNTER_CURRENT"},
                {"linux.sysfs_power"}},
     .within = "counter", .tracks = "name=batt.*"},
    {0},
};

tl_subject tl_energy_subject = {
    .name = "energy",
    .packets = packets,
    .recipes = recipes,
};
