/* The payloads that protobuf-c unpacks. A new one is a message in protos/, a function, and a row in
 * its subject's list. */
#ifndef TL_PERFETTO_PAYLOADS_H
#define TL_PERFETTO_PAYLOADS_H

#include "parser/perfetto/scan.h"

typedef struct {
    const tl_perfetto *reader;
    tl_generation generation;
    const void *message;
} tl_payload;

typedef struct tl_payload_def {
    uint32_t number; /* in TracePacket */
    /* One of these: in the scan only, or in each pass at the packet's time, with a tl_payload. */
    void (*at_once)(tl_scan *scan, const tl_packet *packet, const void *message);
    tl_record_fn *in_time;
} tl_payload_def;

/* Each ends with zeros. */
extern const tl_payload_def tl_service_payloads[], tl_config_payloads[], tl_machine_payloads[],
    tl_ftrace_stats_payloads[], tl_sys_stats_payloads[], tl_process_payloads[];

/* Acts on a field of TracePacket's `payload`, queues it, or counts it as unread. False if it is
 * malformed. */
bool tl_scan_payload(tl_scan *scan, const tl_packet *packet, const tl_wire_field *field);

/* Queues those whose clock was still unknown when they were met. */
void tl_scan_finish_payloads(tl_scan *scan);

/* `bytes` are the segment's. */
void tl_decode_payloads(const tl_perfetto *reader, const tl_segment *segment, const uint8_t *bytes,
                        tl_batch *batch);

/* Starts another recording, since what each has once has come again. */
void tl_scan_next_session(tl_scan *scan);

#endif
