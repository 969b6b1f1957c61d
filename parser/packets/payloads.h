/* The payloads that protobuf-c unpacks. A new one is a message in protos/, a function, and a row in
 * its subject's list. */
#ifndef TL_PACKETS_PAYLOADS_H
#define TL_PACKETS_PAYLOADS_H

#include "parser/packets/scan.h"

typedef struct {
    const tl_packets *packets;
    const tl_timed_payload *timed;
    const void *message;
    tl_wire bytes; /* from which it was unpacked */
} tl_payload;

static inline const tl_stretch *tl_payload_stretch(const tl_payload *payload) {
    return &payload->packets->stretches.at[payload->timed->stretch];
}

static inline const tl_session *tl_payload_session(const tl_payload *payload) {
    return &payload->packets->sessions.at[tl_payload_stretch(payload)->session];
}

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): rows read best in this order */
typedef struct tl_payload_def {
    uint32_t number; /* in TracePacket */
    /* One of these: in the scan only, or in each pass at the packet's time, with a tl_payload. */
    void (*at_once)(tl_scan *scan, const tl_packet *packet, const void *message);
    tl_record_fn *in_time;

    /* Or this, which gets the bytes in the scan and queues what it likes. False if they are
     * malformed. */
    bool (*in_scan)(tl_scan *scan, const tl_packet *packet, tl_wire bytes);
    const ProtobufCMessageDescriptor *part; /* what `in_time` gets, if not the whole payload */

    /* In place of `in_time`, for payloads that come by the million. It reads a run of them in
     * place, on a decoding thread, and adds records of its own. */
    void (*decode)(const tl_packets *packets, tl_payload_cursor cursor, tl_batch *batch);

    /* Recording it changes nothing of what the kernel's events give: it has no bearing on their
     * order, and its time is for tl_import_reach_aside, unless it only `describes`. */
    bool aside, describes;

    /* The tables that are harmed if such packets are lost. Only a listed row has them. */
    tl_table_set feeds;
} tl_payload_def;

/* Acts on a field of TracePacket's `payload`, queues it, or counts it as unread. False if it is
 * malformed. */
bool tl_scan_payload(tl_scan *scan, const tl_packet *packet, const tl_wire_field *field);

/* The tables that packets with that field of TracePacket feed. */
tl_table_set tl_scan_feeds(const tl_scan *scan, uint32_t number);

/* Counts a packet that is left out, since what its sequence had interned is lost. */
void tl_scan_stateless(tl_scan *scan, const tl_packet *packet);

/* Queues `bytes`, which lie in the packet, for `def` to import at the packet's time. */
void tl_scan_queue(tl_scan *scan, const tl_packet *packet, const tl_payload_def *def,
                   tl_wire bytes);

/* Extends the times of a payload's stretch and recording, as queueing it does. */
void tl_scan_see_time(tl_packets *packets, const tl_timed_payload *payload);

/* The same packet at another time, for a part of it that has its own: `count` times `unit`
 * nanoseconds of a shared clock. */
tl_packet tl_scan_retimed(tl_scan *scan, const tl_packet *packet, uint32_t clock, uint64_t count,
                          uint64_t unit);

/* Which field of a message holds its own time, by which clock, and in how many nanoseconds. */
typedef struct {
    uint32_t field, clock;
    uint64_t unit;
} tl_stamp;

/* Queues a part at its own time or, if it has none, at the packet's. */
void tl_scan_queue_stamped(tl_scan *scan, const tl_packet *packet, const tl_payload_def *def,
                           tl_wire bytes, tl_stamp stamp);

/* Queues those whose clock was still unknown when they were met. */
void tl_scan_finish_payloads(tl_scan *scan);

/* `bytes` are the segment's. */
void tl_decode_payloads(const tl_packets *packets, const tl_segment *segment, const uint8_t *bytes,
                        tl_batch *batch);

#endif
