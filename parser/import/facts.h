/* What a load has to say about itself: counts of what it skipped, metadata and notes. */
#ifndef TL_IMPORT_FACTS_H
#define TL_IMPORT_FACTS_H

#include "parser/import/import.h"

typedef enum { TL_INFO, TL_ERROR, TL_DATA_LOSS } tl_severity;

/* `idx` is a CPU, a buffer or the like, or TL_NIL. */
void tl_stat_add(tl_import *im, const char *name, tl_severity severity, int64_t idx, int64_t count);
void tl_stat_set(tl_import *im, const char *name, tl_severity severity, int64_t idx, int64_t value);

/* A first pass without tracks counts only what its reader says before and after the events, and
 * leaves that with the recording. A later one that has tracks starts from there. */
void tl_stats_resume(tl_import *im);
void tl_stats_finish(tl_import *im);

/* Counts one record that was skipped or defaulted because something is wrong with it. */
void tl_skip(tl_import *im, const char *name);

/* The same from a reader's decode, for `count` records. `name` must outlive the batch. */
void tl_batch_skip(tl_batch *batch, int64_t ts, const char *name, tl_severity severity,
                   int64_t count);

/* Adds a value to one of the tables of entries: metadata, perf_stats, or the args of row `owner`
 * (TL_NIL32 otherwise). The last one of a key stands. An absent text adds nothing. */
void tl_entry_int(tl_import *im, tl_table_id table, int32_t owner, tl_str key, int64_t value);
void tl_entry_real(tl_import *im, tl_table_id table, int32_t owner, tl_str key, double value);
void tl_entry_text(tl_import *im, tl_table_id table, int32_t owner, tl_str key, tl_str text);

void tl_metadata_int(tl_import *im, const char *key, int64_t value);
void tl_metadata_text(tl_import *im, const char *key, tl_str text);

/* A warning for the user that is not about loss. */
void tl_note(tl_import *im, const char *format, ...) TL_PRINTF(2);

#endif
