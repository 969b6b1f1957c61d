/* Status, coverage and warnings, from the rows of `loss`. */
#include "parser/trace/quality.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_WARNINGS = 12 }; /* of loss; the table has the rest */

typedef struct {
    tl_cell ts, dur, cpu, events;
    tl_str layer, reason, affects;
    size_t row;
} gap;

static void destroy(void *block) {
    tl_quality *quality = block;
    TL_EACH (warning, &quality->warnings) tl_unref(*warning);
    tl_unref(quality->warnings.at);
}

static bool was_said(const tl_quality *quality, const char *sentence) {
    size_t first = quality->warnings.len - TL_MIN(quality->warnings.len, MOST_WARNINGS);
    for (size_t i = first; i < quality->warnings.len; i++)
        if (strcmp(quality->warnings.at[i], sentence) == 0) return true;
    return false;
}

/* Takes over the reference to `sentence`. One loss has a row for each table that it harms. */
static void warn(tl_ctx *ctx, tl_quality *quality, char *sentence) {
    if (!sentence) return;
    if (was_said(quality, sentence) || !TL_PUSH(ctx, &quality->warnings, sentence))
        tl_unref(sentence);
}

static tl_cell cell_at(const tl_table *table, const char *name, size_t row) {
    return tl_column_get(tl_table_column(table, name), row);
}

static tl_str text_at(const tl_table *table, const char *name, size_t row) {
    const tl_column *column = tl_table_column(table, name);
    tl_cell id = tl_column_get(column, row);
    return id == TL_NIL ? TL_STR("") : tl_pool_get(column->kind.pool, id);
}

static bool is_damage(const gap *g) { return tl_str_equal(g->layer, TL_STR("file")); }

/* Gaps of all CPUs, then each CPU's; each of those in time order. */
static int by_cpu_and_time(const void *left, const void *right) {
    const gap *a = left, *b = right;
    if (a->cpu != b->cpu) return a->cpu == TL_NIL || (b->cpu != TL_NIL && a->cpu < b->cpu) ? -1 : 1;
    if (a->ts != b->ts) return a->ts < b->ts ? -1 : 1;
    return a->row < b->row ? -1 : 1;
}

/* The same, but those that affect one table stand together, after those that affect all. */
static int by_table_cpu_and_time(const void *left, const void *right) {
    int order = strcmp(((const gap *)left)->affects.at, ((const gap *)right)->affects.at);
    return order ? order : by_cpu_and_time(left, right);
}

static gap *read_gaps(tl_ctx *ctx, const tl_table *loss) {
    gap *gaps = tl_array(ctx, loss->len, sizeof *gaps);
    if (!gaps) return NULL;
    for (size_t row = 0; row < loss->len; row++) {
        tl_cell dur = cell_at(loss, "dur", row);
        gaps[row] = (gap){cell_at(loss, "ts", row),      dur == TL_NIL ? 0 : dur,
                          cell_at(loss, "cpu", row),     cell_at(loss, "events", row),
                          text_at(loss, "layer", row),   text_at(loss, "reason", row),
                          text_at(loss, "affects", row), row};
    }
    qsort(gaps, loss->len, sizeof *gaps, by_cpu_and_time);
    return gaps;
}

/* The time within the trace that two lists of gaps, each in time order, cover together. */
static double union_time(const tl_trace *trace, const gap *a, size_t a_len, const gap *b,
                         size_t b_len) {
    double time = 0;
    int64_t reached = trace->start_ts;
    while (a_len || b_len) {
        const gap *next;
        if (!b_len || (a_len && a->ts <= b->ts)) {
            next = a++;
            a_len--;
        } else {
            next = b++;
            b_len--;
        }
        int64_t from = TL_MAX(next->ts, reached), to;
        if (__builtin_add_overflow(next->ts, next->dur, &to) || to > trace->end_ts)
            to = trace->end_ts;
        if (to <= from) continue;
        time += (double)((uint64_t)to - (uint64_t)from);
        reached = to;
    }
    return time;
}

static size_t same_cpu(const gap *gaps, size_t len, tl_cell cpu) {
    size_t count = 0;
    while (count < len && gaps[count].cpu == cpu) count++;
    return count;
}

static double coverage(const tl_trace *trace, const gap *gaps, size_t len) {
    for (size_t i = 0; i < len; i++)
        if (gaps[i].ts == TL_NIL) return NAN;
    if (!len) return 1;
    if (trace->end_ts <= trace->start_ts) return NAN;
    double span = (double)((uint64_t)trace->end_ts - (uint64_t)trace->start_ts);
    int cpus = TL_MAX(trace->cpu_count, 1);
    size_t shared = same_cpu(gaps, len, TL_NIL);
    double on_all = union_time(trace, gaps, shared, NULL, 0), lost = on_all * cpus;
    for (size_t at = shared, count; at < len; at += count) {
        count = same_cpu(gaps + at, len - at, gaps[at].cpu);
        lost += union_time(trace, gaps, shared, gaps + at, count) - on_all;
    }
    return fmax(0, 1 - lost / (span * cpus));
}

/* How far a CPU's counters of lost events grew, by `ftrace_stats`; 0 without both readings. */
static double counted_loss(const tl_table *stats, tl_cell cpu) {
    static const char *const counters[] = {"overrun", "commit_overrun", "dropped_events"};
    double lost = 0;
    int readings = 0;
    for (size_t row = 0; stats && row < stats->len; row++) {
        if (cell_at(stats, "cpu", row) != cpu) continue;
        double sign = tl_str_equal(text_at(stats, "phase", row), TL_STR("start")) ? -1 : 1;
        for (size_t i = 0; i < TL_COUNT(counters); i++) {
            tl_cell count = cell_at(stats, counters[i], row);
            if (count != TL_NIL) lost += sign * (double)count;
        }
        readings++;
    }
    return readings == 2 ? lost : 0;
}

/* A gap often has no count of its own, while the kernel has one for all of a CPU's. */
static void spell_count(char *out, size_t size, const gap *gaps, size_t len, double counted) {
    double events = 0;
    bool exact = true;
    for (const gap *g = gaps; g < gaps + len; g++) {
        if (g->events != TL_NIL) events += (double)g->events;
        exact &= g->events != TL_NIL || (counted > 0 && tl_str_equal(g->layer, TL_STR("kernel")));
    }
    events = fmax(events, counted);
    if (events > 0)
        snprintf(out, size, "%s%.0f event%s", exact ? "" : "at least ", events,
                 events == 1 ? "" : "s");
}

static void spell_time(char *out, size_t size, double ns) {
    static const char *const units[] = {"ns", "\u00b5s", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 999.5 && unit + 1 < TL_COUNT(units); unit++) ns /= 1000;
    int decimals = 2;
    if (ns >= 9.995) decimals = 1;
    if (ns >= 99.95 || unit == 0) decimals = 0;
    snprintf(out, size, "%.*f %s", decimals, ns, units[unit]);
}

/* One sentence for all that a CPU lost. */
static char *cpu_warning(tl_ctx *ctx, const gap *gaps, size_t len, const tl_table *stats) {
    double ns = 0;
    size_t placed = 0;
    for (size_t i = 0; i < len; i++) {
        placed += gaps[i].ts != TL_NIL;
        ns += (double)gaps[i].dur;
    }
    char count[64] = "events", time[32], when[96] = "at an unknown time";
    spell_count(count, sizeof count, gaps, len, counted_loss(stats, gaps->cpu));
    spell_time(time, sizeof time, ns);
    if (placed == 1) snprintf(when, sizeof when, "in a gap of %s", time);
    if (placed > 1) snprintf(when, sizeof when, "in %zu gaps, %s in all", placed, time);
    return tl_format(ctx, "CPU %" PRId64 " lost %s %s: %.*s", gaps->cpu, count, when,
                     TL_STR_ARGS(gaps->reason));
}

static size_t same_cpu_and_table(const gap *gaps, size_t len) {
    size_t count = same_cpu(gaps, len, gaps->cpu);
    while (!tl_str_equal(gaps[count - 1].affects, gaps->affects)) count--;
    return count;
}

/* Reorders the gaps. */
static void warn_of_loss(tl_ctx *ctx, tl_quality *quality, gap *gaps, size_t len,
                         const tl_table *stats) {
    qsort(gaps, len, sizeof *gaps, by_table_cpu_and_time);
    size_t at = 0;
    while (at < len && quality->warnings.len < MOST_WARNINGS) {
        const gap *first = &gaps[at];
        if (first->cpu == TL_NIL) {
            warn(ctx, quality, tl_format(ctx, "%.*s", TL_STR_ARGS(first->reason)));
            at++;
        } else {
            size_t count = same_cpu_and_table(first, len - at);
            /* The kernel's counts are of the losses that affect all. */
            warn(ctx, quality, cpu_warning(ctx, first, count, first->affects.len ? NULL : stats));
            at += count;
        }
    }
    if (at < len) warn(ctx, quality, tl_format(ctx, "%zu more losses are in trace.loss", len - at));
}

tl_quality *tl_trace_quality(tl_ctx *ctx, tl_trace *trace, tl_table_set tables) {
    TL_AUTO tl_table *loss = tl_trace_losses(ctx, trace, tables);
    TL_AUTO tl_table *notes = tl_trace_table(ctx, tl_trace_root(trace), &tl_notes_table);
    TL_AUTO tl_quality *quality = tl_new(ctx, sizeof *quality, destroy);
    TL_AUTO gap *gaps = loss ? read_gaps(ctx, loss) : NULL;
    if (!notes || !quality || !gaps) return NULL;

    quality->status = loss->len ? "lossy" : "complete";
    for (size_t i = 0; i < loss->len; i++)
        if (is_damage(&gaps[i])) quality->status = "damaged";
    quality->coverage = coverage(trace, gaps, loss->len);
    /* The kernel's counts are of the whole recording, so they say nothing of a window. */
    TL_AUTO tl_table *stats =
        trace->whole ? NULL : tl_trace_table(ctx, trace, &tl_ftrace_stats_table);
    warn_of_loss(ctx, quality, gaps, loss->len, stats);
    for (size_t row = 0; row < notes->len; row++)
        warn(ctx, quality, tl_format(ctx, "%.*s", TL_STR_ARGS(text_at(notes, "text", row))));
    return tl_ctx_ok(ctx) ? tl_ref(quality) : NULL;
}
