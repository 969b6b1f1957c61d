/* Track events: the slices and counters that programs write through Perfetto's SDK. */
#ifndef TL_FORMATS_PERFETTO_TRACK_EVENT_TRACK_EVENT_H
#define TL_FORMATS_PERFETTO_TRACK_EVENT_TRACK_EVENT_H

#include "parser/packets/lookup.h"
#include "parser/subjects/timeline/track_events.h"

/* descriptors.c. The track for the slices of a uuid. One that was never described is global. */
tl_track_id tl_uuid_track(tl_import *im, const tl_payload *payload, uint64_t uuid);

/* Adds a reading, as it was written, to the counter of a uuid. */
void tl_uuid_count(tl_import *im, const tl_payload *payload, uint64_t uuid, int64_t ts,
                   double value);

/* The host's ids for those that a payload's writer gives. */
tl_writer tl_payload_writer(const tl_payload *payload, int32_t pid, int32_t tid);

/* The thread that writes a payload's sequence, or a uuid's thread or process. */
tl_writer tl_sequence_writer(tl_import *im, const tl_payload *payload);
tl_writer tl_uuid_writer(tl_import *im, const tl_payload *payload, uint64_t uuid);

/* annotations.c. Adds an event's annotations to a slice, as args that start with "debug.". */
void tl_annotate(tl_import *im, const tl_payload *event, tl_arg_owner owner);

#endif
