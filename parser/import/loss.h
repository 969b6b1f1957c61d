/* The `loss` table, and the `lossy` flag that it puts on other rows. */
#ifndef TL_IMPORT_LOSS_H
#define TL_IMPORT_LOSS_H

#include "parser/import/import.h"

typedef struct tl_loss_row {
    int64_t ts, dur, events;
    tl_string_id layer, reason, affects;
    int16_t cpu;
    bool flags_no_rows; /* no column: rows are not `lossy` merely for overlapping it */
} tl_loss_row;

typedef enum { TL_LAYER_KERNEL, TL_LAYER_BUFFER, TL_LAYER_FILE, TL_LAYER_IMPORT } tl_layer;

enum { TL_ALL_CPUS = TL_NIL16 };

/* `reason` is shown as a warning: after "CPU 1 lost 5 events in a gap of 2 s: " for a loss of one
 * CPU, and as it stands for one of all. */
typedef struct {
    tl_layer layer;
    int cpu;        /* or TL_ALL_CPUS */
    int64_t events; /* or TL_NIL */
    const char *reason;
    tl_table_set affects; /* public tables, each of which gets a row; NULL for all */
    bool flags_no_rows;   /* the caller sets `lossy` on the few rows that it touches */
} tl_loss;

/* A loss in [from, to), which is later cut to the trace's bounds, so 0 and TL_MAX_TS stand for its
 * start and end. `from` is TL_NIL for one that cannot be placed. Only the first pass keeps it, so
 * it must not depend on which tables are wanted; a drop that does is told to tl_discard. */
void tl_loss_add(tl_import *im, tl_loss loss, int64_t from, int64_t to);

/* Bytes that we could not use, which make the trace `damaged`. The message says what and where: by
 * byte offset, or by line. `ts` is about when they were written, or TL_NIL. */
void tl_damage(tl_import *im, int64_t ts, const char *format, ...) TL_PRINTF(3);

/* The same from a reader's decode. */
void tl_batch_damage(tl_batch *batch, int64_t ts, const char *format, ...) TL_PRINTF(3);

/* The reason of the first damage, or NULL. */
const char *tl_first_damage(const tl_import *im);

/* Whether a row of the recording's `loss` harms any of `tables`. */
bool tl_loss_affects(const tl_recording *recording, const tl_loss_row *row, tl_table_set tables);

/* Cuts the rows so far to the trace's bounds. */
void tl_loss_clip(tl_import *im);

/* Ends the open gaps, and gives the table to the recording, in place of any earlier one. */
void tl_loss_finish(tl_import *im);

/* An index of the gaps that affect a table, once they are finished. NULL if it has none, and on
 * failure. */
typedef struct tl_gaps tl_gaps;
tl_gaps *tl_gaps_new(tl_import *im, tl_table_id table);

/* Whether [ts, ts + dur) overlaps a gap of `cpu`; of any CPU, for TL_ALL_CPUS. */
bool tl_gaps_overlap(tl_gaps *gaps, int cpu, int64_t ts, int64_t dur);

/* Sets `lossy` on each row of the table that overlaps a gap of the `cpu` that it stores, if any. */
void tl_gaps_flag_rows(tl_import *im, tl_gaps *gaps, tl_table_id table);

#endif
