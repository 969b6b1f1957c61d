/* One pass of a recording's events through the subjects.
 *
 * The first pass builds the small tables. Any other is built on first use, by running the same pass
 * again with its rows switched on. So whatever creates a thread or a process, or moves the bounds,
 * must happen in every pass. Tracks are much of the work and have no bearing on those, so only a
 * pass that wants `track` has any; it also counts the stats, and whatever creates a track or counts
 * a stat must happen in it whether or not rows are wanted.
 *
 * Handlers return no status. A failure stands in the context and ends the pass after the current
 * block; until then rows are NULL and ids fall back to harmless ones. */
#ifndef TL_IMPORT_IMPORT_H
#define TL_IMPORT_IMPORT_H

#include "parser/base/limits.h"
#include "parser/base/map.h"
#include "parser/import/recording.h"
#include "parser/import/sift.h"
#include "parser/import/subject.h"
#include "parser/model/known_tables.h"
#include "parser/model/rows.h"

/* What a pass has of one table. */
typedef struct {
    tl_rows rows;
    bool wanted;
    bool offered; /* it got a row, or would have if it were wanted */
} tl_import_table;

/* What every subject relies on about a CPU. */
typedef struct {
    bool traced; /* it has kernel events or samples, or lost some */
} tl_cpu;

/* State that a reader keeps for the length of a pass. A subject declares its own. */
typedef struct {
    size_t size;
    void (*finish)(tl_import *im, void *state); /* after the subjects'; may be NULL */
    void (*destroy)(void *state);               /* as for tl_new */
} tl_module;

typedef struct {
    const tl_module *module;
    void *state;
} tl_module_state;

struct tl_import {
    tl_ctx *ctx;
    tl_recording *recording;
    const tl_load_options *first;     /* NULL in a replay */
    void (*watch)(double share_done); /* of a replay; may be NULL */
    tl_table_set wanted;
    int64_t horizon;         /* as in the options; 0 in a replay */
    tl_import_table *tables; /* by their index */
    void **states;           /* by their subjects' */
    TL_VEC(tl_module_state) modules;
    bool has_tracks;
    bool stores_events; /* it builds `ftrace_event` */
    bool counts;        /* stats are kept */
    tl_drops drops;

    int64_t start_ts, end_ts; /* so far; start is above end until something has a time */
    int64_t aside_start_ts, aside_end_ts;
    bool scheduled;          /* some CPU was seen to switch threads */
    tl_utid emitter;         /* of the event being handled */
    tl_met_mentions *met;    /* NULL unless this pass sifts */
    const tl_sieve *sieve;   /* of the block under way, if it was sifted */
    uint32_t unsifted_until; /* up to this place in that block, every event is imported */
    tl_cpu cpus[TL_MAX_CPUS];
};

/* Reference-counted. It builds `wanted`, which must outlive it and hold all that those need, and
 * always `process` and `thread`. */
tl_import *tl_import_new(tl_ctx *ctx, tl_recording *recording, const tl_load_options *first,
                         tl_table_set wanted);

/* Imports every event and completes the rows. */
bool tl_import_run(tl_import *im);

/* Says that a tid or pid no longer leads where it did, or that a mention of it had no effect. Later
 * mentions of it then count anew; see sift.h. */
void tl_import_id_changes(tl_import *im, int64_t id);

/* Whether `ts` lies after the window that the user asked for. A table that `ends_at_horizon` may
 * then go without a row that starts there, if that changes no earlier row. The start of the trace
 * can only move back, so the start so far errs on the safe side. */
static inline bool tl_import_is_past_horizon(const tl_import *im, int64_t ts) {
    return TL_UNLIKELY(im->horizon) && ts - im->start_ts > im->horizon;
}

/* Tells the user how far a scan has come. */
void tl_import_scanned(tl_import *im, uint64_t offset);

static inline void *tl_state(const tl_import *im, const tl_subject *subject) {
    return im->states[subject->index];
}

static inline bool tl_import_wants(const tl_import *im, tl_table_id table) {
    return im->tables[table->index].wanted;
}

static inline bool tl_import_has_tracks(const tl_import *im) { return im->has_tracks; }

static inline tl_rows *tl_import_rows(const tl_import *im, tl_table_id table) {
    return &im->tables[table->index].rows;
}

static inline size_t tl_import_len(const tl_import *im, tl_table_id table) {
    return tl_import_rows(im, table)->len;
}

/* The rows so far of a table that is not packed. */
static inline void *tl_import_array(const tl_import *im, tl_table_id table) {
    return tl_import_rows(im, table)->structs;
}

/* Has trace:has() say that the table was recorded. */
static inline void tl_import_offer(tl_import *im, tl_table_id table) {
    im->tables[table->index].offered = true;
}

/* Offers a row, and appends it for the caller to fill; earlier ones may move. NULL if this pass
 * does not build the table, and on failure. */
static inline void *tl_import_row(tl_import *im, tl_table_id table) {
    tl_import_table *own = &im->tables[table->index];
    own->offered = true;
    return own->wanted ? tl_rows_append(im->ctx, &own->rows) : NULL;
}

static inline tl_string_id tl_import_text(tl_import *im, tl_str text) {
    return tl_pool_intern(im->ctx, im->recording->pool, text);
}

/* Formats and interns. */
tl_string_id tl_import_format(tl_import *im, const char *format, ...) TL_PRINTF(2);

/* Makes the trace's bounds reach `ts`. Kernel events and counters do so by themselves. */
static inline void tl_import_reach(tl_import *im, int64_t ts) {
    if (ts < im->start_ts) im->start_ts = ts;
    if (ts > im->end_ts) im->end_ts = ts;
}

/* The same for data that is only recorded beside the scheduler's. If any CPU was seen to switch, it
 * is left out: the last thread on each would seem to run on until a late reading of the battery. */
static inline void tl_import_reach_aside(tl_import *im, int64_t ts) {
    if (ts < im->aside_start_ts) im->aside_start_ts = ts;
    if (ts > im->aside_end_ts) im->aside_end_ts = ts;
}

/* The CPUs that have events or samples, or lost some. */
int tl_import_cpu_count(const tl_import *im);

static inline bool tl_cpu_is_traced(const tl_cpu *cpu) { return cpu->traced; }

/* A module's state: zeros at first, and NULL on failure. Modules finish in the order of their first
 * use. */
void *tl_import_state(tl_import *im, const tl_module *module);

#endif
