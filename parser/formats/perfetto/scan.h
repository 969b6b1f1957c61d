/* The reader's own part of the scan: framing, kernel events and losses. */
#ifndef TL_FORMATS_PERFETTO_SCAN_H
#define TL_FORMATS_PERFETTO_SCAN_H

#include "parser/formats/perfetto/perfetto.h"
#include "parser/formats/perfetto/preview.h"
#include "parser/import/loss.h"
#include "parser/input/inflate.h"
#include "parser/packets/payloads.h"
#include "parser/subjects/kernel/ftrace_stats.h"

typedef struct {
    uint32_t queues[TL_BUNDLE_PARTS]; /* 0 until it has a part of that kind */
    int64_t first_ts, last_ts;        /* of its events so far, if `has_events` */
    uint64_t last_ns;                 /* `last_ts` by ftrace's clock */
    uint32_t session;                 /* of its latest bundle, plus one */
    uint32_t packet_losses;           /* the file's, as of its latest bundle */
    bool has_events, in_gap;          /* its next event ends `gap` */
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

enum { TL_MAX_BUFFERS = 64 }; /* the last also stands for any after it */

/* Data sources, for tl_recording_asked and its kin. */
#define TL_SOURCE_FTRACE "linux.ftrace"
#define TL_SOURCE_UNLISTED "linux.ftrace, for events without a message in protos/"
#define TL_SOURCE_ATRACE "linux.ftrace, for atrace"
#define TL_SOURCE_PROFILER "linux.perf"
#define TL_SOURCE_TRACK_EVENT "track_event"

typedef struct tl_file_scan {
    tl_inflater *inflater;
    tl_peeker in_file, in_spool;
    tl_ahead *ahead;             /* may be NULL */
    tl_preview_cursor previewed; /* of the piece that is being scanned; else zeros */
    TL_VEC(tl_sequence) sequences;
    tl_map sequence_index;
    bool suitable_tags[2048]; /* of fields of TracePacket, as far as they were met */
    uint32_t queues;
    atomic_bool met_waking; /* the recording's `has_waking`, for the previews */
    uint64_t valid_packets;

    uint32_t machine;                         /* the one that is read; 0 is the host */
    uint64_t remote_packets, foreign_packets; /* those not of the host, and those passed over */
    uint32_t host_clock;                      /* the host's primary one, or 0 */
    bool synchronized;                        /* the machine's clock was tied to the host's */

    /* Each time that packets go missing, any CPU's bundles may have been among them. */
    uint32_t packet_losses;
    tl_loss latest_packet_loss;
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
} tl_file_scan;

/* frame.c */
tl_recognition tl_perfetto_recognise(tl_str head);
ptrdiff_t tl_perfetto_start(tl_str head); /* after any banner; -1 if that is not plain */
void tl_scan_file(tl_scan *scan);
void tl_scan_compressed(tl_scan *scan, const tl_packet *packet, tl_codec codec, tl_wire bytes);

/* packet.c. False, with nothing done, if the bytes are no packet. */
bool tl_scan_packet(tl_scan *scan, tl_packet *packet);

enum { TL_MAX_PACKET_FIELDS = 256 }; /* real ones have a dozen; this keeps a search linear */

/* Whether a field of TracePacket is undeclared, or has the wire type that it is declared with. */
bool tl_packet_field_suits(const tl_wire_field *field);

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

/* remote.c. The second counts a packet that may be another machine's, and says whether to read it.
 */
void tl_scan_begin_machines(tl_scan *scan);
bool tl_scan_takes_machine(tl_scan *scan, uint32_t id, tl_wire payloads);
void tl_scan_describe_machine(tl_scan *scan, uint32_t id, tl_wire system_info);
void tl_scan_finish_machines(tl_scan *scan);

/* sessions.c. Adds the losses of recordings that were joined or cut. */
void tl_scan_finish_sessions(tl_scan *scan);

/* Whether the file lacks the end of that recording, though it ends with a whole packet. */
bool tl_scan_is_cut(const tl_scan *scan, const tl_session *session);

/* ftrace_stats.c. Adds up the kernel's counters over the recordings. */
void tl_scan_finish_ftrace_stats(tl_scan *scan);

/* Starts another recording, since what each has once has come again. */
void tl_scan_next_session(tl_scan *scan);

/* The packets that the reader takes itself. Each list ends with zeros. */
extern const tl_payload_def tl_service_payloads[], tl_config_payloads[], tl_machine_payloads[],
    tl_remote_payloads[], tl_ftrace_stats_payloads[], tl_sample_payloads[],
    tl_stack_sample_payloads[], tl_track_descriptor_payloads[], tl_track_event_payloads[];

#endif
