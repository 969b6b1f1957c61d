/* A track event as a decoding thread hands it to the importer. What nearly every event has is read
 * and looked up by then. Of the rest it only says what there is to find in its bytes. */
#ifndef TL_FORMATS_PERFETTO_TRACK_EVENT_DECODED_H
#define TL_FORMATS_PERFETTO_TRACK_EVENT_DECODED_H

#include "parser/packets/lookup.h"

enum { TL_TYPE_BEGIN = 1, TL_TYPE_END, TL_TYPE_INSTANT, TL_TYPE_COUNTER };

/* What the events of one run of payloads share. */
typedef struct {
    const tl_packets *packets;
    tl_timed_payload timed;                 /* without a time or position */
    const Pb__TrackEventDefaults *defaults; /* never NULL */
    int64_t started;                        /* its recording */
    int32_t run_before_loss;                /* as in tl_track_event */
    tl_entry_id descriptor;                 /* of the default track */
} tl_event_run;

enum {
    TL_HAS_OWN_UUID = 1 << 0,
    TL_HAS_NAME_IID = 1 << 1,
    TL_HAS_NAME_TEXT = 1 << 2,
    TL_HAS_ONE_CATEGORY_IID = 1 << 3,
    TL_HAS_CATEGORY_LIST = 1 << 4, /* any other way to give them */
    TL_HAS_EXTRA_COUNTERS = 1 << 5,
    TL_HAS_ANNOTATIONS = 1 << 6,
    TL_HAS_INTRICATE_ANNOTATIONS = 1 << 7, /* some are nested or faulty */
    TL_HAS_DOUBLE_VALUE = 1 << 8,
    TL_HAS_FLOWS = 1 << 9,
    TL_HAS_THREAD_COUNTERS = 1 << 10, /* in their older form */
    TL_HAS_CALLSTACK = 1 << 11,
};

typedef struct {
    const tl_event_run *run;
    tl_wire bytes;
    const Pb__LegacyEvent *legacy; /* or NULL */
    uint64_t uuid;                 /* its own, or its sequence's default */
    uint64_t value;                /* of a counter, as it was written */
    tl_entry_id descriptor, name, category;
    uint16_t has;
    uint8_t type;
} tl_decoded_event;

/* events.c. Imports a tl_decoded_event. */
tl_record_fn tl_import_track_event;

/* Nearly every event begins or ends a slice on its sequence's default track. These two do what
 * tl_import_track_event would for such an event, in a third of the steps. The first takes a
 * tl_decoded_event that has nothing but TL_PLAIN_FIELDS, and the second only the tl_event_run. */
tl_record_fn tl_import_plain_begin, tl_import_plain_end;

enum { TL_PLAIN_FIELDS = TL_HAS_NAME_IID | TL_HAS_ONE_CATEGORY_IID | TL_HAS_ANNOTATIONS };

#endif
