/* One pass of a recording's events through the importers.
 *
 * The first pass builds the small tables; a large one is built on first use by running the same
 * pass again with its rows switched on. So whatever creates a thread or a process, or moves the
 * bounds, must happen in every pass. Tracks are much of the work and have no bearing on those, so
 * only a pass that wants `track` has any; it also counts the stats, and whatever creates a track or
 * counts a stat must happen in it whether or not rows are wanted.
 *
 * Importers return no status. A failure stands in the context and ends the pass after the current
 * block; until then rows are NULL and ids fall back to harmless ones. */
#ifndef TL_IMPORT_IMPORT_H
#define TL_IMPORT_IMPORT_H

#include "parser/base/limits.h"
#include "parser/base/map.h"
#include "parser/import/recording.h"

typedef struct {
    void *at;
    size_t len, cap, row_size;
} tl_rows;

/* What the importers remember of a CPU. */
typedef struct {
    int64_t last_ts;  /* of its latest kernel event, or TL_NIL */
    int32_t open_gap; /* the row of `loss` that its next event ends, or -1 */
    bool sampled;
    bool lost;         /* a row of `loss` names it */
    bool has_switched; /* the members below are known */
    int32_t running_tid, running_priority;
    tl_utid running;
    int64_t switch_ts;  /* of its latest switch */
    int32_t state_row;  /* one more than that switch's `Running` row of thread_state, or 0 */
    int32_t sched_row;  /* or -1 */
    int64_t kernel_khz; /* its frequency, if the kernel told of that last; or 0 */
} tl_cpu;

/* State that a subject keeps for the length of a pass. */
typedef struct {
    size_t size;
    void (*finish)(tl_import *im, void *state); /* after the last event; may be NULL */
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
    tl_table_set fed; /* the tables that got a row, or would have */
    tl_rows rows[TL_TABLES];
    bool counts; /* stats are kept */

    int64_t start_ts, end_ts; /* so far; start is above end until something has a time */
    int64_t aside_start_ts, aside_end_ts;
    tl_utid emitter; /* of the event being handled */
    tl_cpu cpus[TL_MAX_CPUS];

    /* Most events need these, so they are not looked up as modules. */
    struct tl_threads *threads;
    struct tl_tracks *tracks;
    struct tl_slices *slices;
    tl_map state_names;             /* from a packed state to its string */
    tl_string_id letter_names[128]; /* the same, for the states of one letter */
    tl_string_id running_name;
    TL_VEC(tl_module_state) modules;
    tl_drops drops;
};

/* Reference-counted. `wanted` may name any tables; process and thread are always built. */
tl_import *tl_import_new(tl_ctx *ctx, tl_recording *recording, const tl_load_options *first,
                         tl_table_set wanted);

/* Imports every event and completes the rows. */
bool tl_import_run(tl_import *im);

/* Tells the user how far a scan has come. */
void tl_import_scanned(tl_import *im, uint64_t offset);

static inline bool tl_import_wants(const tl_import *im, tl_table_id id) {
    return im->wanted & TL_SET(id);
}

static inline bool tl_import_has_tracks(const tl_import *im) {
    return tl_import_wants(im, TL_TABLE_TRACK);
}

bool tl_import_grow(tl_import *im, tl_rows *rows);

/* Appends a row for the caller to fill; earlier ones may move. NULL if this pass does not build the
 * table, and on failure. Either way trace:has() will say that the table was recorded. */
static inline void *tl_import_row(tl_import *im, tl_table_id id) {
    tl_rows *rows = &im->rows[id];
    im->fed |= TL_SET(id);
    if (!tl_import_wants(im, id) || (rows->len == rows->cap && !tl_import_grow(im, rows)))
        return NULL;
    return (char *)rows->at + rows->len++ * rows->row_size;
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

/* A module's state: zeros at first, and NULL on failure. Modules finish in the order of their first
 * use, after threads, gaps, slices and counters are complete. */
void *tl_import_state(tl_import *im, const tl_module *module);

#endif
