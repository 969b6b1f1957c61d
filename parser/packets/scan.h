/* The scan of a Perfetto trace, which meets each packet once, in the file's order. */
#ifndef TL_PACKETS_SCAN_H
#define TL_PACKETS_SCAN_H

#include "parser/import/loss.h"
#include "parser/packets/message.h"
#include "parser/packets/packets.h"

/* One writer's packets. */
typedef struct {
    tl_generation generation;
    tl_generation defaults; /* under which its latest TracePacketDefaults are interned, or 0 */
    uint32_t default_clock; /* or 0 */
    uint64_t legacy_us; /* what the next of its track events counts from, in their oldest form */
    uint32_t session;   /* of its latest packet, plus one */
    uint32_t stretch;   /* of its latest packet */
    bool valid;         /* its interned data and defaults are whole */
    bool after_drop;    /* it has had no payload since it lost packets */
    bool has_bundles, reported_setup;
    tl_table_set feeds; /* by its payloads so far */

    /* Most packets are like the one before, so what was looked up for that one is kept. */
    const struct tl_payload_def *last_def;
    tl_table_set last_feeds;
    tl_known_route route;
} tl_sequence;

typedef struct {
    tl_wire bytes;
    uint64_t offset; /* of `bytes`, perhaps with TL_INFLATED */
    uint64_t place;  /* in the file: its own, or that of the compressed packet that holds it */

    /* From its fields. */
    uint32_t sequence_id;
    tl_sequence *sequence;
    int64_t ts; /* in the trace's time; -1 until a snapshot tells how to convert `ns` of `clock` */
    tl_clock_key clock;
    uint64_t ns;
} tl_packet;

typedef struct {
    tl_timed_payload payload;
    tl_clock_key clock;
    uint64_t ns;
} tl_waiting_payload;

typedef struct {
    tl_import *im;
    tl_ctx *ctx;
    tl_packets *packets;
    tl_arena scratch; /* lasts for one packet */

    tl_generation generations;
    int64_t latest_ts;
    TL_VEC(tl_waiting_payload) waiting; /* for a snapshot of their clock */
    uint64_t unread_packets;
    const char *unread_name; /* of the first */
    bool has_counter_tracks; /* among those of track events */

    /* Only the reader uses these. Its own lists of payloads end with NULL. */
    const struct tl_payload_def *const *own_payloads;
    struct tl_perfetto *reader;
    struct tl_file_scan *file;
} tl_scan;

static inline tl_session *tl_scan_session(const tl_scan *scan) {
    return &scan->packets->sessions.at[scan->packets->sessions.len - 1];
}

static inline void tl_scan_ran(tl_scan *scan, const char *source) {
    tl_recording_ran(scan->ctx, scan->im->recording, source);
}

static inline uint64_t tl_packet_offset_of(const tl_packet *packet, const uint8_t *at) {
    return packet->offset + (uint64_t)(at - packet->bytes.at);
}

static inline void tl_scan_add_tables(tl_scan *scan, tl_table_set *set, tl_table_set more) {
    *set = tl_table_set_union(scan->ctx, scan->im->recording->pool, *set, more);
}

#endif
