/* A file that has been scanned and can be imported any number of times, and the readers that do it.
 *
 * A reader works in two steps. Its *scan* goes through the file once: it lists the segments, learns
 * whatever governs their events, and gives the first import the facts that have no place in time
 * (metadata, damage, counters of loss). The stream then calls its *decode* for each segment, in
 * every pass. */
#ifndef TL_IMPORT_RECORDING_H
#define TL_IMPORT_RECORDING_H

#include "parser/import/options.h"
#include "parser/stream/catalog.h"
#include "parser/stream/stream.h"

typedef struct {
    const char *source;
    tl_string_id name; /* in the recording's pool */
} tl_request;

typedef TL_VEC(struct tl_drop) tl_drops;

typedef struct tl_recording {
    tl_input *input;          /* already freed of gzip or zstd around the whole file */
    char *path;               /* of that file; empty for an input that has none */
    struct timespec modified; /* likewise; zero for a pipe */
    char *symfs, *kallsyms;
    int threads;

    /* The scan fills these. `stream.reader` is a block, which is released with the recording. */
    tl_stream stream;
    tl_catalog catalog;
    bool has_waking;  /* a sched_waking is in the file, so sched_wakeup changes no state */
    bool is_untimed;  /* it has no times, and an event's ts only gives its order */
    char machine[16]; /* uname's, such as "aarch64", which decides the names of system calls */
    /* Runs after the last event of the first import, to place what the scan knew; may be NULL. */
    void (*finish)(tl_import *im);

    tl_pool *pool; /* of every table's strings; the importers' thread's */
    tl_pool *recorded_events;
    bool *recorded_tables; /* by their index */
    TL_VEC(tl_request) requests;
    tl_pool *ran, *failed;    /* names of sources; and of sources and events */
    struct tl_loss_row *loss; /* the first import's, for the later ones */
    size_t loss_len;
    tl_drops drops; /* further losses, which later passes add to; see import/drops.h */
    bool all_drops_known;
    struct tl_stat_row *stats; /* likewise, if it left them unfinished */
    size_t stats_len;
} tl_recording;

typedef enum { TL_NOT_MINE, TL_PERHAPS_MINE, TL_MINE } tl_recognition;

typedef struct {
    const char *format; /* trace.format */
    /* `head` is the first 256 KiB or all there is, followed by TL_SLACK readable bytes. */
    tl_recognition (*recognise)(tl_str head);
    /* Fails if there is nothing to save. */
    bool (*scan)(tl_import *im);
} tl_reader;

/* Reference-counted. */
tl_recording *tl_recording_new(tl_ctx *ctx, const tl_load_options *options);

/* What `has` answers for a table or event that is never seen. It was recorded if it was asked of a
 * source that ran, and neither it nor the source failed. What always fires, such as sched_switch,
 * must be seen all the same. `source` is any static name, such as "ftrace" or "atrace". These may
 * be called in any order, from the scan until the reader's `finish`. */
void tl_recording_asked(tl_ctx *ctx, tl_recording *recording, const char *source,
                        tl_str table_or_event);
void tl_recording_ran(tl_ctx *ctx, tl_recording *recording, const char *source);
void tl_recording_failed(tl_ctx *ctx, tl_recording *recording, tl_str source_or_event);

/* The user's word that a table or event was recorded. It does not outweigh the trace's own. */
void tl_recording_vouch(tl_ctx *ctx, tl_recording *recording, tl_str table_or_event);

/* Weighs those, after the first pass has met every event. */
void tl_recording_settle(tl_ctx *ctx, tl_recording *recording);

/* Notes that a table or event was recorded even if nothing comes of it, on evidence that the caller
 * has already weighed. */
void tl_recording_expect(tl_ctx *ctx, tl_recording *recording, tl_str table_or_event);

/* The same for tables alone. */
void tl_recording_mark(tl_recording *recording, tl_table_set tables);

bool tl_recording_has_any(const tl_recording *recording, tl_table_set tables);

#endif
