/* The scan of a Perfetto trace, which meets each packet once, in the file's order. */
#ifndef TL_FORMATS_PERFETTO_SCAN_H
#define TL_FORMATS_PERFETTO_SCAN_H

#include "parser/import/loss.h"
#include "parser/input/inflate.h"
#include "parser/formats/perfetto/perfetto.h"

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
    int32_t stats_rows[2];  /* in `ftrace_stats` by phase, plus one */
    uint32_t stats_session; /* of its latest reading, plus one */

    /* The readings of a recording after the first, until they are added to the rows. */
    bool joins_stats, has_later[2];
    tl_ftrace_stats_row later[2];
} tl_scanned_cpu;

typedef struct {
    tl_loss loss;
    int64_t from, to;
    uint32_t session;
} tl_scanned_gap;

/* Packets lost on a sequence without bundles, between two of its stretches. */
typedef struct {
    uint32_t sequence; /* its index */
    uint32_t before, after;
} tl_scanned_drop;

typedef struct {
    tl_timed_payload payload;
    tl_clock_key clock;
    uint64_t ns;
} tl_waiting_payload;

/* The latest segment of payloads, plus one, and its last payload. */
typedef struct {
    size_t segment, last;
} tl_open_segment;

enum { TL_MAX_BUFFERS = 64 }; /* the last also stands for any after it */

/* The one harmless error in parsing the kernel's pages: some kernels pad a page so. */
enum { TL_ZERO_DATA_LENGTH = 12 };

/* Data sources, for tl_recording_asked and its kin. */
#define TL_SOURCE_FTRACE "linux.ftrace"
#define TL_SOURCE_UNLISTED "linux.ftrace, for events without a message in protos/"
#define TL_SOURCE_ATRACE "linux.ftrace, for atrace"
#define TL_SOURCE_PROFILER "linux.perf"
#define TL_SOURCE_TRACK_EVENT "track_event"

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
    uint64_t sound_packets, unread_packets, foreign_packets;
    const char *unread_name; /* of the first */
    bool has_counter_tracks; /* among those of track events */

    /* Each time that packets go missing, any CPU's bundles may have been among them. */
    uint32_t doubts;
    tl_loss doubt;
    TL_VEC(tl_scanned_drop) drops;
    bool invalid_packets; /* the service left out some that were malformed */
    bool unparsed_pages;  /* the recorder could not read some of the kernel's */
    TL_VEC(tl_scanned_gap) gaps;
    TL_VEC(tl_scanned_cpu) cpus;
    uint32_t ftrace_buffer;
    struct {
        bool wrapped, refused, broken;
        tl_table_set feeds; /* by the config; 0 if it does not tell */
    } buffers[TL_MAX_BUFFERS];
} tl_scan;

static inline tl_session *tl_scan_session(const tl_scan *scan) {
    return &scan->reader->sessions.at[scan->reader->sessions.len - 1];
}

static inline void tl_scan_ran(tl_scan *scan, const char *source) {
    tl_recording_ran(scan->ctx, scan->im->recording, source);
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

/* A sequence says that packets before this one were lost. True if that ends its stretch, and
 * the caller must add the next. */
bool tl_scan_dropped(tl_scan *scan, tl_sequence *sequence);

/* A bundle of that CPU is left out, since its clock is unknown. */
void tl_scan_unplaced_bundle(tl_scan *scan, int cpu);

/* What a bundle says of the time before it. Its times are -1 if it has no events. */
typedef struct {
    int cpu;
    bool lost_events, names_previous;
    bool names_written; /* `previous_ns` is of the last event written, not the last one read */
    uint64_t previous_ns, last_ns;
    int64_t previous_ts, first_ts, last_ts;
} tl_bundle_span;

void tl_scan_span(tl_scan *scan, const tl_bundle_span *span);

/* Turns all that was learnt into rows of `loss`. */
void tl_scan_finish_losses(tl_scan *scan);

/* sessions.c. Adds the losses of recordings that were joined or cut. */
void tl_scan_finish_sessions(tl_scan *scan);

/* Whether the file lacks the end of that recording, though it ends with a whole packet. */
bool tl_scan_is_cut(const tl_scan *scan, const tl_session *session);

/* ftrace_stats.c. Adds up the kernel's counters over the recordings. */
void tl_scan_finish_ftrace_stats(tl_scan *scan);

#endif
