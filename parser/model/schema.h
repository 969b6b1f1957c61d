/* The tables of a trace: their names, columns, units and documentation. The manual's reference and
 * help() are generated from this. */
#ifndef TL_MODEL_SCHEMA_H
#define TL_MODEL_SCHEMA_H

#include "parser/model/table.h"

typedef enum {
    TL_TABLE_PROCESS,
    TL_TABLE_THREAD,
    TL_TABLE_CPU,
    TL_TABLE_CPU_FREQUENCIES,
    TL_TABLE_SCHED,
    TL_TABLE_THREAD_STATE,
    TL_TABLE_WAKEUP,
    TL_TABLE_TRACK,
    TL_TABLE_SLICE,
    TL_TABLE_COUNTER,
    TL_TABLE_BINDER,
    TL_TABLE_MEMORY,
    TL_TABLE_KILL,
    TL_TABLE_SUSPEND,
    TL_TABLE_CPU_TIMES,
    TL_TABLE_TIME_IN_STATE,
    TL_TABLE_FTRACE_STATS,
    TL_TABLE_LOSS,
    TL_TABLE_STATS,
    TL_TABLE_FTRACE_EVENT,
    TL_TABLE_SAMPLE,
    TL_TABLE_STACK_FRAME,
    TL_TABLE_DSO,
    TL_TABLE_PERF_EVENTS,
    TL_TABLE_PERF_RECORDS,
    TL_TABLE_FRAME,
    TL_TABLE_LOG,
    TL_TABLE_PACKAGE,

    /* Scripts see the rest only through trace.metadata, trace.perf_stats, warnings and :args(). */
    TL_PUBLIC_TABLES,
    TL_TABLE_METADATA = TL_PUBLIC_TABLES,
    TL_TABLE_PERF_STATS,
    TL_TABLE_NOTES,
    TL_TABLE_SLICE_ARGS,
    TL_TABLE_COUNTER_ARGS,
    TL_TABLES,
} tl_table_id;

typedef uint64_t tl_table_set;
#define TL_SET(id) ((tl_table_set)1 << (id))
#define TL_EVERY_TABLE (~(tl_table_set)0)

typedef struct {
    const char *name;
    tl_type type;
    const char *unit, *doc;
    size_t offset, width; /* in the row's struct. No width: the row's number, or `of_track` */
    const char *of_track; /* the column of `track` that it shows, by the row's track_id */
} tl_column_def;

typedef struct {
    const char *name, *doc;
    size_t row_size;
    const tl_column_def *columns; /* up to one without a name */
} tl_table_def;

extern const tl_table_def tl_schema[TL_TABLES];

/* The id of the public table of that name, or -1. */
int tl_schema_find(const char *name);

/* `tables` and those that they are built from: a loss that affects any of these harms them. */
tl_table_set tl_schema_sources(tl_table_set tables);

/* The table over a block of `len` rows, which may be NULL if there are none. `tracks` is needed for
 * `slice` and `counter`. The result belongs to no trace. */
tl_table *tl_schema_table(tl_ctx *ctx, tl_table_id id, void *rows, size_t len, tl_pool *pool,
                          const tl_table *tracks);

#endif
