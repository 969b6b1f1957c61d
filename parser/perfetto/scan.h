/* The scan of a Perfetto trace, which meets each packet once, in the file's order. */
#ifndef TL_PERFETTO_SCAN_H
#define TL_PERFETTO_SCAN_H

#include "parser/import/loss.h"
#include "parser/input/inflate.h"
#include "parser/perfetto/perfetto.h"

/* One writer's packets. */
typedef struct {
    tl_generation generation;
    tl_generation defaults; /* under which its latest TracePacketDefaults are interned, or 0 */
    uint32_t default_clock; /* or 0 */
    uint64_t legacy_us; /* what the next of its track events counts from, in their oldest form */
    uint32_t session;   /* of its latest packet, plus one */
    uint32_t stretch;   /* of its latest packet */
    bool valid;         /* its interned data and defaults are whole */
    bool has_bundles, reported_setup;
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
    uint32_t queues[TL_PACKETS]; /* 0 until it has a segment of that kind */
    int64_t first_ts, last_ts;   /* of its events so far, if `has_events` */
    uint64_t last_ns;            /* `last_ts` by ftrace's clock */
    uint32_t session;            /* of its latest bundle, plus one */
    uint32_t doubts;             /* those that its bundles have settled */
    bool has_events, in_gap;     /* its next event ends `gap` */
    tl_loss gap;
    int32_t stats_rows[2]; /* in `ftrace_stats` by phase, plus one */
} tl_scanned_cpu;

typedef struct {
    tl_loss loss;
    int64_t from, to;
    uint32_t session;
} tl_scanned_gap;

typedef struct {
    tl_timed_payload payload;
    tl_clock_key clock;
    uint64_t ns;
} tl_waiting_payload;

/* The latest segment of payloads, plus one, and its last payload. */
typedef struct {
    size_t segment, last;
} tl_open_segment;

enum { TL_MAX_BUFFERS = 64 };

typedef struct {
    tl_import *im;
    tl_ctx *ctx;
    tl_perfetto *reader;
    tl_arena scratch; /* lasts for one packet */
    tl_inflater *inflater;
    tl_peeker in_file, in_spool;

    TL_VEC(tl_sequence) sequences;
    tl_map sequence_index;
    tl_generation generations;
    int64_t latest_ts;
    uint32_t queues;
    tl_open_segment open_segments[2];   /* by whether their payloads are aside */
    TL_VEC(tl_waiting_payload) waiting; /* for a snapshot of their clock */
    uint64_t sound_packets, unread_packets;
    const char *unread_name; /* of the first */

    /* Each time that packets go missing, any CPU's bundles may have been among them. */
    uint32_t doubts;
    tl_loss doubt;
    uint64_t dropped_runs; /* of packets, on sequences without bundles */
    bool unparsed_pages;   /* the recorder could not read some of the kernel's */
    TL_VEC(tl_scanned_gap) gaps;
    TL_VEC(tl_scanned_cpu) cpus;
    uint32_t ftrace_buffer;
    struct {
        bool wrapped, refused, broken;
    } buffers[TL_MAX_BUFFERS];
} tl_scan;

static inline tl_session *tl_scan_session(const tl_scan *scan) {
    return &scan->reader->sessions.at[scan->reader->sessions.len - 1];
}

static inline uint64_t tl_packet_offset_of(const tl_packet *packet, const uint8_t *at) {
    return packet->offset + (uint64_t)(at - packet->bytes.at);
}

/* frame.c */
tl_recognition tl_perfetto_recognise(tl_str head);
ptrdiff_t tl_perfetto_start(tl_str head); /* after any banner; -1 if that is not plain */
void tl_scan_file(tl_scan *scan);
void tl_scan_compressed(tl_scan *scan, const tl_packet *packet, tl_codec codec, tl_wire bytes);

/* packet.c. The packet's fields are known to go to its end. */
void tl_scan_packet(tl_scan *scan, tl_packet *packet);

/* bundle.c. False if it is malformed. */
bool tl_scan_bundle(tl_scan *scan, const tl_packet *packet, tl_wire bytes);

/* losses.c. NULL on failure; `cpu` is below TL_MAX_CPUS. */
tl_scanned_cpu *tl_scan_cpu(tl_scan *scan, uint64_t cpu);

/* Reports bytes that could not be used. */
void tl_scan_damage(tl_scan *scan, const char *format, ...) TL_PRINTF(2);

/* A sequence says that packets before this one were lost. */
void tl_scan_dropped(tl_scan *scan, const tl_sequence *sequence);

/* What a bundle says of the time before it. Its times are -1 if it has no events. */
typedef struct {
    int cpu;
    bool lost_events, names_previous;
    uint64_t previous_ns, last_ns;
    int64_t previous_ts, first_ts, last_ts;
} tl_bundle_span;

void tl_scan_span(tl_scan *scan, const tl_bundle_span *span);

/* Turns all that was learnt into rows of `loss`. */
void tl_scan_finish_losses(tl_scan *scan);

#endif
