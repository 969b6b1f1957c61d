/* What the parts of the trace.dat reader share. */
#ifndef TL_FORMATS_DAT_FILE_H
#define TL_FORMATS_DAT_FILE_H

#include "parser/formats/tracepoint/buffer.h"
#include "parser/formats/tracepoint/tracing.h"
#include "parser/input/inflate.h"

enum { TL_MAX_INSTANCES = 256, TL_LARGEST_PAGE = 1 << 24 };

/* The pages of one CPU of one instance. */
typedef struct {
    int instance, cpu; /* instances count from 0, the top one, in the file's order */
    uint32_t page_size;
    bool compressed;
    uint64_t offset, size; /* as the file claims */
} tl_dat_track;

/* A CPUSTAT option. */
typedef struct {
    int cpu;
    int64_t events;      /* that were read or were still to be read */
    int64_t read;        /* of those, the ones that the recorder took from the kernel */
    int64_t held;        /* the records in the file, or TL_NIL if some are damaged */
    int64_t overwritten; /* the oldest, to make room */
    int64_t refused;     /* the newest, for want of room */
} tl_dat_stats;

/* What the decoder needs. A segment is a run of pages; its queue is their CPU, and its `detail`
 * their track. */
typedef struct {
    tl_input *input, *inflated; /* the second has the compressed tracks' pages */
    tl_tracing *tracing;
    TL_VEC(tl_dat_track) tracks;
    uint32_t multiplier, shift; /* from ticks to nanoseconds, unless the multiplier is 0 */
    int64_t time_offset;
} tl_dat;

/* What only the scan needs. */
typedef struct {
    tl_import *im;
    tl_dat *dat;
    tl_cursor cursor; /* on the file */
    tl_codec codec;
    tl_inflater *inflater;            /* into dat->inflated; NULL if nothing is compressed */
    uint64_t parts[TL_TRACING_PARTS]; /* of version 7: where each one's section is, or 0 */
    TL_VEC(uint64_t) buffers;         /* where each instance's data begins */
    TL_VEC(tl_dat_stats) stats;
    tl_map stats_places; /* by instance and CPU */
    int stats_instance;  /* whose options are being read */
    int cpu_count;       /* of the machine */
    bool counts_ticks, has_stacks;
    tl_dat_track text;  /* where a latency tracer's text is, unless its offset is 0 */
    bool clock_follows; /* its option was empty, so the clocks come after the table of CPUs */
    bool unindexed;     /* the file was cut before it said where its CPUs are */
    tl_buffer_totals totals;
    uint64_t bytes_left; /* tracks cannot hold more than the file, unless they overlap */
    tl_cursor pages;
    const tl_event_def *waking;
    int64_t damages, unknown_records, steps_back;
} tl_dat_scan;

/* Each reads from after the page size, up to the list of tracks. False if nothing can be saved. */
bool tl_dat_read_v6(tl_dat_scan *scan);
bool tl_dat_read_v7(tl_dat_scan *scan);

/* Takes in an option that both versions share, and steps over any that it does not know. */
void tl_dat_read_option(tl_dat_scan *scan, int id, tl_str data);

/* Takes in the kernel's list of clocks, which has brackets around the one in use. */
void tl_dat_read_clock(tl_dat_scan *scan, tl_str text);

/* These fail past a limit. */
bool tl_dat_add_instance(tl_dat_scan *scan, uint64_t offset);
bool tl_dat_add_track(tl_dat_scan *scan, tl_dat_track track);

/* Fails, because the file's description of itself is cut or corrupt in `part`, at `offset`. */
bool tl_dat_unusable(tl_dat_scan *scan, tl_tracing_part part, uint64_t offset);

/* Inflates the block at the cursor: two sizes and the data. `*size` becomes how many bytes at the
 * end of dat->inflated can be trusted. Returns whether that is all that the block promised. */
bool tl_dat_inflate(tl_dat_scan *scan, uint64_t *size);

/* Finds the tracks of a version 7 buffer section that no option describes. */
void tl_dat_find_tracks(tl_dat_scan *scan, uint64_t offset, uint64_t end, bool compressed);

/* Lists a track's segments, and tells the import what it lost. */
void tl_dat_scan_track(tl_dat_scan *scan, size_t index);

/* Hands the file's `text` to the reader of ftrace text, which takes this one's place. */
bool tl_dat_scan_text(tl_dat_scan *scan);

/* The stats of a CPU, or NULL. */
tl_dat_stats *tl_dat_stats_of(const tl_dat_scan *scan, int instance, int cpu);

#endif
