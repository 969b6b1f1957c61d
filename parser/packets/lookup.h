/* What a payload refers to, for the importers' thread: interned entries, descriptors and its
 * sequence's defaults. Each is unpacked or interned once in a pass, however often it is used. */
#ifndef TL_PACKETS_LOOKUP_H
#define TL_PACKETS_LOOKUP_H

#include "parser/packets/payloads.h"
#include "protos/trace.pb-c.h"

/* The entry `iid` of InternedData's field `number`; `at` is NULL if there is none. */
static inline tl_wire tl_payload_entry(const tl_payload *payload, uint32_t number, uint64_t iid) {
    return tl_interned_entry(&payload->packets->interned, payload->timed->generation, number, iid);
}

/* Keeps a descriptor for the whole of the current recording; the first of an id stands. `number` is
 * the field of TracePacket that it came in. */
static inline bool tl_scan_descriptor(tl_scan *scan, uint32_t number, uint64_t id, tl_wire bytes) {
    return tl_interned_put(scan->ctx, &scan->packets->interned, tl_scan_session(scan)->descriptors,
                           number, id, bytes);
}

static inline tl_wire tl_payload_descriptor(const tl_payload *payload, uint32_t number,
                                            uint64_t id) {
    return tl_interned_entry(&payload->packets->interned, tl_payload_session(payload)->descriptors,
                             number, id);
}

/* An entry or descriptor unpacked, and a note of what was made of it. It lasts for the pass. */
typedef struct {
    const void *message;
    void *note; /* zeros at first */
} tl_known;

/* Both members are NULL if the entry is absent or malformed, and on failure. An entry is always
 * asked for with the same type and size. */
tl_known tl_lookup(tl_import *im, tl_wire entry, const ProtobufCMessageDescriptor *type,
                   size_t note_size);

/* A quicker note: one number for the entry, which is 0 at first and lasts for the pass. NULL for
 * TL_NO_ENTRY, and on failure. */
int32_t *tl_entry_result(tl_import *im, const tl_packets *packets, tl_entry_id entry);

/* All of those, by entry; that of TL_NO_ENTRY stays 0. NULL on failure. */
int32_t *tl_entry_results(tl_import *im, const tl_packets *packets);

/* An InternedString, or TL_NO_STRING. */
tl_string_id tl_entry_string(tl_import *im, const tl_packets *packets, tl_entry_id entry);
tl_string_id tl_payload_string(tl_import *im, const tl_payload *payload, uint32_t number,
                               uint64_t iid);

/* Never NULL: without defaults, no field is set. */
const Pb__TracePacketDefaults *tl_payload_defaults(tl_import *im, const tl_payload *payload);

#endif
