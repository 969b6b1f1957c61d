/* What a load has to say about itself: counts of what it skipped, metadata and notes. */
#ifndef TL_IMPORT_FACTS_H
#define TL_IMPORT_FACTS_H

#include "parser/import/import.h"

/* A named integer, double or string: an arg of row `owner`, or an entry of a dictionary. */
typedef struct {
    int64_t integer;
    tl_cell real;
    int32_t owner;
    tl_string_id key, text;
} tl_entry_row;

extern const tl_column_def tl_entry_columns[];

typedef enum { TL_INFO, TL_ERROR, TL_DATA_LOSS } tl_severity;

/* What skipping some input does to the tables. Every count says so, with one of the two macros.
 *
 * A harmful count is also a row of `loss` for each table, of layer `import`, and a warning. Those
 * of one harm become one row, from the first to the last. `what` is the start of the warning, such
 * as "Track events were dropped because no clock could place them"; the count is put after it. Name
 * the public table that is harmed first: those built from it follow. */
typedef struct {
    tl_table_set tables;
    const char *what; /* static */
} tl_harm;

#define TL_HARMS(tables, what) ((tl_harm){(tables), (what)})
/* Nothing is missing from any table, or the caller adds the row of `loss` itself. */
#define TL_HARMLESS ((tl_harm){NULL, NULL})

/* Adds to a stat, or sets it. `idx` is a CPU, a buffer or the like, or TL_NIL. The harm has no
 * place in time, and a count of 0 does none. */
void tl_tally(tl_import *im, const char *name, tl_severity severity, int64_t idx, int64_t count,
              tl_harm harm);
void tl_tally_set(tl_import *im, const char *name, tl_severity severity, int64_t idx, int64_t value,
                  tl_harm harm);

/* Counts one record at `ts`, or TL_NIL, that was skipped because something is wrong with it. */
void tl_discard(tl_import *im, int64_t ts, const char *name, tl_harm harm);

/* The same for `count` records, and then from a reader's decode. `name` must outlive the batch. */
void tl_discard_many(tl_import *im, int64_t ts, const char *name, tl_severity severity,
                     int64_t count, tl_harm harm);
void tl_batch_discard(tl_batch *batch, int64_t ts, const char *name, tl_severity severity,
                      int64_t count, tl_harm harm);

/* A first pass without tracks counts only what its reader says before and after the events, and
 * leaves that with the recording. A later one that has tracks starts from there. */
void tl_stats_resume(tl_import *im);
void tl_stats_finish(tl_import *im);

/* Adds a value to one of the tables of entries: metadata, perf_stats, or the args of row `owner`
 * (TL_NIL32 otherwise). The last one of a key stands. An absent text adds nothing. */
void tl_entry_int(tl_import *im, tl_table_id table, int32_t owner, tl_str key, int64_t value);
void tl_entry_text(tl_import *im, tl_table_id table, int32_t owner, tl_str key, tl_str text);

void tl_metadata_int(tl_import *im, const char *key, int64_t value);
void tl_metadata_text(tl_import *im, const char *key, tl_str text);

/* A warning for the user that is not about loss. */
void tl_note(tl_import *im, const char *format, ...) TL_PRINTF(2);

#endif
