/* A reference-counted trace: bounds, and tables that a provider makes on first use. A loaded file,
 * a window of another trace and a spec's fixture differ only in their provider. */
#ifndef TL_TRACE_TRACE_H
#define TL_TRACE_TRACE_H

#include "parser/model/known_tables.h"

/* Tables come back as new references that belong to no trace, so that a trace may keep them. */
typedef struct {
    tl_table *(*table)(tl_ctx *ctx, tl_trace *trace, tl_table_id id);
    tl_table *(*events)(tl_ctx *ctx, tl_trace *trace, const char *name);
    bool (*has)(const tl_trace *trace, const char *table_or_event);
    /* The names that `events` knows, from 0 until NULL; one may repeat. */
    const char *(*event_name)(const tl_trace *trace, size_t index);
    /* Rows of `loss`, among them all that affect `tables`. NULL if only `table` gives those. */
    tl_table *(*loss)(tl_ctx *ctx, tl_trace *trace, tl_table_set tables);
    /* A table that is at hand and is right about every row which starts by `ts`, as a borrowed
     * reference; or NULL. This may be NULL too. */
    tl_table *(*beginning)(const tl_trace *trace, tl_table_id id, int64_t ts);
    /* Another machine's trace, which this one keeps. NULL if the provider has no file. */
    tl_trace *(*machine)(tl_ctx *ctx, tl_trace *trace, uint32_t id);
} tl_provider;

struct tl_trace {
    const char *format;       /* "perfetto", "text", "trace.dat", "perf", ...; static */
    int64_t start_ts, end_ts; /* both 0 if nothing in it has a time */
    int cpu_count;            /* the CPUs that coverage is a share of; 0 without kernel events */
    bool absolute;   /* its times are shown as they were recorded, and not from its start */
    tl_trace *whole; /* of a window: the trace, itself no window, whose ids it has */
    tl_trace *base;  /* of a trace that adds rows to another: that one, which `state` keeps alive */

    const tl_provider *provider;
    void *state; /* the provider's; a block, released with the trace */

    /* Of a loaded trace: its machine, and the traces of others that were asked of it. */
    uint32_t machine;
    TL_VEC(tl_trace *) others;

    tl_table *names; /* the columns that are looked up by utid and upid */

    /* Of a trace that is no window: the tables and events that scripts have read, and those that
     * they have asked `has` about, in it or in its windows. Either may be NULL. */
    tl_pool *read, *asked;

    void **window_indexes; /* blocks, by a table's index: where windows find its rows */

    tl_table *tables[]; /* those made so far, by their index */
};

/* Takes its own reference to `state`. The caller fills in the rest. */
tl_trace *tl_trace_new(tl_ctx *ctx, const tl_provider *provider, void *state);

/* The whole of a window; any other trace is its own. */
static inline tl_trace *tl_trace_root(tl_trace *trace) {
    return trace && trace->whole ? trace->whole : trace;
}

/* The trace that gave out the utids and upids which this one uses. It is no window, and has no
 * added rows. */
static inline tl_trace *tl_trace_origin(tl_trace *trace) {
    tl_trace *root = tl_trace_root(trace);
    return root && root->base ? root->base : root;
}

/* A table that belongs to the trace. What the trace keeps is not charged to the context's budget,
 * unless the trace is a window. */
tl_table *tl_trace_table(tl_ctx *ctx, tl_trace *trace, tl_table_id id);

/* The same for a caller that will drop the rows which start after `ts`, so they may be missing. */
tl_table *tl_trace_table_until(tl_ctx *ctx, tl_trace *trace, tl_table_id id, int64_t ts);

/* The kernel events of one name: ts, cpu, utid and a column for each field. A name that the trace
 * does not know gives those three and no rows. */
tl_table *tl_trace_events(tl_ctx *ctx, tl_trace *trace, const char *name);

/* The rows of `loss` that affect any of `tables`, or all tables. Unlike the whole table, they need
 * no pass but those that build `tables`. */
tl_table *tl_trace_losses(tl_ctx *ctx, tl_trace *trace, tl_table_set tables);

/* Whether the table or event was recorded; see recording.h for the evidence. */
bool tl_trace_has(const tl_trace *trace, const char *table_or_event);

/* The names that a table with utid or upid has without storing them; ends with NULL. */
extern const char *const tl_looked_up_names[];

/* Whether tl_trace_column would find `name`. */
bool tl_trace_has_column(const tl_table *table, const char *name);

/* A stored or looked-up column, as a new reference. An unknown name is TL_MISUSE. */
tl_column *tl_trace_column(tl_ctx *ctx, const tl_table *table, const char *name);

#endif
