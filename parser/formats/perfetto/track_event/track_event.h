/* Track events: the slices and counters that programs write through Perfetto's SDK. */
#ifndef TL_FORMATS_PERFETTO_TRACK_EVENT_TRACK_EVENT_H
#define TL_FORMATS_PERFETTO_TRACK_EVENT_TRACK_EVENT_H

#include "parser/packets/lookup.h"
#include "parser/subjects/timeline/track_events.h"
#include "protos/numbers.h"

/* decode.c */
extern const tl_payload_def tl_queued_track_event;

/* Whether an event is of the oldest form, whose time is not its packet's. */
static inline bool tl_track_event_has_own_time(tl_wire event) {
    for (tl_wire_field f; tl_wire_next(&event, &f);)
        if (f.tag == TL_VARINT_TAG(PB_TrackEvent_timestamp_absolute_us) ||
            f.tag == TL_VARINT_TAG(PB_TrackEvent_timestamp_delta_us))
            return true;
    return false;
}

/* burst.c. `previous` was just scanned, and `rest` follows it. If it held a track event, this scans
 * the like packets that `rest` starts with. Returns what is left. */
tl_wire tl_scan_burst(tl_scan *scan, const tl_packet *previous, tl_wire rest);

/* descriptors.c. The track for the slices of a uuid. One that was never described, and so has no
 * `descriptor`, is global. */
tl_track_id tl_uuid_track(tl_import *im, const tl_payload *payload, uint64_t uuid,
                          tl_entry_id descriptor);

/* Once that has made a track, it is the result of the descriptor's entry, which is then not 0. */
static inline int32_t tl_result_of_track(tl_track_id track) { return track + 2; }
static inline tl_track_id tl_track_of_result(int32_t result) { return result - 2; }

/* Adds a reading, as it was written, to the counter of a uuid. */
void tl_uuid_count(tl_import *im, const tl_payload *payload, uint64_t uuid, int64_t ts,
                   double value);

/* A thread's CPU time in microseconds, or its count of instructions, as older events carry them. */
typedef struct {
    bool is_time, is_delta;
    double value;
} tl_thread_reading;

void tl_thread_count(tl_import *im, const tl_payload *payload, tl_writer thread, int64_t ts,
                     tl_thread_reading reading);

/* The host's ids for those that a payload's writer gives. */
tl_writer tl_payload_writer(const tl_payload *payload, int32_t pid, int32_t tid);

/* The thread that writes a payload's sequence, or a uuid's thread or process. */
tl_writer tl_sequence_writer(tl_import *im, const tl_payload *payload);
tl_writer tl_uuid_writer(tl_import *im, const tl_payload *payload, uint64_t uuid);

/* annotations.c. Whether an annotation is one value without a fault, which a pass that wants no
 * args need not look at again. Any thread may ask. */
typedef struct {
    const tl_entry_table *names, *values;
} tl_annotation_tables;

bool tl_annotation_is_plain(const tl_annotation_tables *tables, tl_wire annotation);

/* Adds an event's annotations to a slice, as args that start with "debug.". */
void tl_annotate(tl_import *im, const tl_payload *event, tl_arg_owner owner);

#endif
