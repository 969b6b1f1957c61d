/* The state of the device when the recording starts: its display, and the system properties that
 * Android sets for tracing. Markers tell of the changes that follow, on the same tracks. */
#include "parser/subjects/android/properties.h"

#include "parser/base/number.h"
#include "parser/import/facts.h"
#include "parser/packets/lookup.h"
#include "parser/subjects/timeline/counters.h"
#include "parser/subjects/timeline/slices.h"
#include "protos/numbers.h"

const tl_track_def tl_device_counter = {"atrace_global_counter", TL_GLOBAL};
const tl_track_def tl_device_state = {"android_device_state", TL_GLOBAL};

static void add_reading(tl_import *im, int64_t ts, tl_str name, int64_t value) {
    tl_counter_add(im, tl_track_named(im, &tl_device_counter, name, 0), ts, (double)value);
}

static void on_display_state(tl_import *im, int64_t ts, const void *data) {
    const Pb__InitialDisplayState *state = ((const tl_payload *)data)->message;
    add_reading(im, ts, TL_STR("ScreenState"), state->display_state);
}

/* Absent for a property that is no counter. */
static tl_str counter_of(tl_str property) {
    static const struct {
        const char *property, *counter;
    } counters[] = {
        {"screen_state", "ScreenState"},
        {"battery_status", "BatteryStatus"},
        {"plug_type", "PlugType"},
        {"mcc", "mcc"},
        {"mnc", "mnc"},
        {"desktop_mode_visible_tasks", "desktop_mode_visible_tasks"},
    };
    for (size_t i = 0; i < TL_COUNT(counters); i++)
        if (tl_str_equal(property, tl_str_of(counters[i].property)))
            return tl_str_of(counters[i].counter);
    return tl_str_starts(property, TL_STR("battery_stats.")) ? property : (tl_str){0};
}

static void add_property(tl_import *im, int64_t ts, tl_str name, tl_str value) {
    const tl_str prefix = TL_STR("debug.tracing.");
    bool for_tracing = tl_str_starts(name, prefix);
    tl_str own = for_tracing ? (tl_str){name.at + prefix.len, name.len - prefix.len} : (tl_str){0};
    int64_t number;
    if (tl_str_equal(own, TL_STR("device_state"))) {
        tl_track_key lanes = {&tl_device_state, tl_track_text(im, TL_STR("DeviceStateChanged"))};
        tl_async_instant(im, lanes, ts, (tl_slice){tl_slice_text(im, value)});
    } else if (counter_of(own).at && tl_parse_decimal(value, &number)) {
        add_reading(im, ts, counter_of(own), number);
    } else if (value.len) {
        tl_entry_text(im, &tl_metadata_table, TL_NIL32, name, value);
    }
}

static void on_properties(tl_import *im, int64_t ts, const void *data) {
    const Pb__SystemProperties *all = ((const tl_payload *)data)->message;
    for (size_t i = 0; i < all->n_values; i++)
        add_property(im, ts, tl_pb_text(all->values[i]->name), tl_pb_text(all->values[i]->value));
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_android_system_property, .in_time = on_properties, .aside = true,
     .feeds = "counter"},
    {PB_TracePacket_initial_display_state, .in_time = on_display_state, .aside = true,
     .feeds = "counter"},
    {0},
};

tl_subject tl_properties_subject = {
    .name = "properties",
    .packets = packets,
};
