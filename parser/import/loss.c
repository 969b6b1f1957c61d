/* Recording losses, and finding the rows that they touch. */
#include "parser/import/loss.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define TL_ROW tl_loss_row
static const tl_column_def loss_columns[] = {
    TL_INT_COLUMN(ts, "ts", "Start of the gap; nil if the loss cannot be placed"),
    TL_INT_COLUMN(dur, "ns", "Its length; 0 if it cannot be placed"),
    TL_ID_COLUMN(cpu, "Nil for all"),
    TL_TEXT_COLUMN(layer,
                   "`kernel` (its buffers), `buffer` (the recorder's), `file` (damage) or `import` "
                   "(input that traceLua could not use)"),
    TL_TEXT_COLUMN(reason, "What happened, and for damage at which byte"),
    TL_INT_COLUMN(events, "", "How many were lost; nil if unknown"),
    TL_TEXT_COLUMN(affects, "The table that it harms, along with those built from it; nil for all"),
    {0},
};
#undef TL_ROW

tl_table_def tl_loss_table = {
    .name = "loss",
    .doc = "Where data is missing, and why.",
    .row_size = sizeof(tl_loss_row),
    .columns = loss_columns,
    .needs = "track", /* only that pass meets every drop */
    .window = {.keeps_unplaced = true},
    .always_recorded = true,
};

static const char *const layers[] = {"kernel", "buffer", "file", "import"};

static tl_loss_row *loss_rows(const tl_import *im) { return tl_import_array(im, &tl_loss_table); }

static void add_row(tl_import *im, tl_loss loss, tl_string_id affects, int64_t from, int64_t to) {
    tl_loss_row *row = tl_import_row(im, &tl_loss_table);
    if (!row) return;
    if (loss.cpu >= 0 && loss.cpu < TL_MAX_CPUS) im->cpus[loss.cpu].traced = true;
    if (from != TL_NIL) from = TL_MIN(TL_MAX(from, 0), TL_MAX_TS);
    *row = (tl_loss_row){.ts = from,
                         .dur = from == TL_NIL || to < from ? 0 : TL_MIN(to, TL_MAX_TS) - from,
                         .events = loss.events,
                         .layer = tl_import_text(im, tl_str_of(layers[loss.layer])),
                         .reason = tl_import_text(im, tl_str_of(loss.reason)),
                         .affects = affects,
                         .cpu = (int16_t)loss.cpu,
                         .flags_no_rows = loss.flags_no_rows};
}

void tl_loss_add(tl_import *im, tl_loss loss, int64_t from, int64_t to) {
    if (!loss.affects || tl_table_set_is_all(loss.affects)) {
        add_row(im, loss, TL_NO_STRING, from, to);
        return;
    }
    assert(tl_table_set_is_valid(loss.affects));
    TL_EACH_TABLE_IN (table, loss.affects)
        add_row(im, loss, tl_import_text(im, tl_str_of(table->name)), from, to);
}

bool tl_loss_affects(const tl_recording *recording, const tl_loss_row *row, tl_table_set tables) {
    if (row->affects == TL_NO_STRING) return true;
    tl_table_id harmed = tl_schema_find(tl_pool_get(recording->pool, row->affects).at);
    return harmed && tl_tables_are_made_of(tables, harmed);
}

static void add_damage(tl_import *im, int64_t ts, const void *message) {
    tl_loss_add(im, (tl_loss){TL_LAYER_FILE, TL_ALL_CPUS, TL_NIL, message}, ts, ts);
}

enum { LONGEST_MESSAGE = 400 };

void tl_damage(tl_import *im, int64_t ts, const char *format, ...) {
    char message[LONGEST_MESSAGE];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    add_damage(im, ts, message);
}

void tl_batch_damage(tl_batch *batch, int64_t ts, const char *format, ...) {
    char message[LONGEST_MESSAGE];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    size_t size = strlen(message) + 1;
    char *copy = tl_batch_record(batch, ts, add_damage, size);
    if (copy) memcpy(copy, message, size);
}

const char *tl_first_damage(const tl_import *im) {
    const tl_pool *pool = im->recording->pool;
    tl_string_id file = tl_pool_find(pool, tl_str_of(layers[TL_LAYER_FILE]));
    for (size_t i = 0; file && i < tl_import_len(im, &tl_loss_table); i++)
        if (loss_rows(im)[i].layer == file) return tl_pool_get(pool, loss_rows(im)[i].reason).at;
    return NULL;
}

void tl_loss_clip(tl_import *im) {
    for (size_t i = 0; i < tl_import_len(im, &tl_loss_table); i++) {
        tl_loss_row *row = &loss_rows(im)[i];
        if (row->ts == TL_NIL) continue;
        int64_t end = TL_MIN(row->ts + row->dur, im->end_ts);
        row->ts = TL_MIN(TL_MAX(row->ts, im->start_ts), im->end_ts);
        row->dur = TL_MAX(end - row->ts, 0);
    }
}

void tl_loss_finish(tl_import *im) {
    size_t len = tl_import_len(im, &tl_loss_table);
    tl_loss_clip(im);
    tl_unref(im->recording->loss);
    im->recording->loss_len = 0;
    im->recording->loss = tl_array(im->ctx, len, sizeof(tl_loss_row));
    if (!im->recording->loss || !len) return;
    memcpy(im->recording->loss, loss_rows(im), len * sizeof(tl_loss_row));
    im->recording->loss_len = len;
}

/* Each gap is listed twice: under its CPU, and under ANY_CPU. */
enum { ANY_CPU = TL_MAX_CPUS };

typedef struct {
    int cpu;
    int64_t from, reach; /* the latest end of this gap and the earlier ones of its CPU */
} span;

struct tl_gaps {
    /* For each CPU and for any: where the last search found no gap. Rows come in time order. */
    struct {
        int64_t from, to;
    } clear[ANY_CPU + 1];
    size_t len;
    span spans[];
};

static int by_cpu_and_start(const void *left, const void *right) {
    const span *a = left, *b = right;
    return a->cpu != b->cpu ? a->cpu - b->cpu : (a->from > b->from) - (a->from < b->from);
}

tl_gaps *tl_gaps_new(tl_import *im, tl_table_id table) {
    const tl_recording *recording = im->recording;
    TL_AUTO tl_gaps *gaps =
        tl_zeros(im->ctx, 1, sizeof *gaps + 2 * recording->loss_len * sizeof(span));
    if (!gaps) return NULL;
    for (size_t i = 0; i < recording->loss_len; i++) {
        const tl_loss_row *row = &recording->loss[i];
        if (!row->dur || row->flags_no_rows) continue;
        if (!tl_loss_affects(recording, row, table->name)) continue;
        gaps->spans[gaps->len++] = (span){row->cpu, row->ts, row->ts + row->dur};
        gaps->spans[gaps->len++] = (span){ANY_CPU, row->ts, row->ts + row->dur};
    }
    qsort(gaps->spans, gaps->len, sizeof(span), by_cpu_and_start);
    for (span *s = gaps->spans + 1; s < gaps->spans + gaps->len; s++)
        if (s->cpu == s[-1].cpu) s->reach = TL_MAX(s->reach, s[-1].reach);
    return gaps->len ? tl_ref(gaps) : NULL;
}

/* Narrows [*from, *to) to the time without gaps of `cpu` that reaches `end`; it may be empty. */
static void narrow(const tl_gaps *gaps, int cpu, int64_t end, int64_t *from, int64_t *to) {
    size_t low = 0, high = gaps->len; /* to the first that is not this CPU's from before `end` */
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (by_cpu_and_start(&gaps->spans[middle], &(span){cpu, end}) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const span *next = &gaps->spans[low];
    if (low > 0 && next[-1].cpu == cpu) *from = TL_MAX(*from, next[-1].reach);
    if (low < gaps->len && next->cpu == cpu) *to = TL_MIN(*to, next->from);
}

bool tl_gaps_overlap(tl_gaps *gaps, int cpu, int64_t ts, int64_t dur) {
    if (cpu == TL_ALL_CPUS) cpu = ANY_CPU;
    int64_t *from = &gaps->clear[cpu].from, *to = &gaps->clear[cpu].to;
    if (ts >= *from && ts + dur <= *to) return false;
    *from = INT64_MIN;
    *to = INT64_MAX;
    narrow(gaps, cpu, ts + dur, from, to);
    if (cpu != ANY_CPU) narrow(gaps, TL_ALL_CPUS, ts + dur, from, to);
    return ts < *from;
}

/* By the bounds on the block's `ts` and `dur`, which are the members at those offsets. */
static bool may_touch(tl_gaps *gaps, const tl_rows *rows, size_t ts, size_t dur, size_t first) {
    tl_cell earliest, latest, shortest, longest;
    if (!tl_rows_range(rows, ts, first, &earliest, &latest)) return true;
    tl_rows_range(rows, dur, first, &shortest, &longest);
    return tl_gaps_overlap(gaps, TL_ALL_CPUS, earliest, latest - earliest + longest);
}

void tl_gaps_flag_rows(tl_import *im, tl_gaps *gaps, tl_table_id table) {
    tl_rows *rows = tl_import_rows(im, table);
    const size_t ts_at = tl_column_def_named(table, "ts")->offset;
    const size_t dur_at = tl_column_def_named(table, "dur")->offset;
    const tl_column_def *lossy = tl_column_def_named(table, "lossy");
    const tl_column_def *cpu_column = tl_column_def_named(table, "cpu");
    tl_cell ts[TL_CHUNK_ROWS], dur[TL_CHUNK_ROWS];
    for (size_t first = 0; first < rows->len; first += TL_CHUNK_ROWS) {
        if (!may_touch(gaps, rows, ts_at, dur_at, first)) continue;
        tl_rows_read(rows, ts_at, first, ts);
        size_t count = tl_rows_read(rows, dur_at, first, dur);
        /* A few long rows bring most blocks here. The others lie where no CPU has a gap. */
        int64_t from = INT64_MIN, to = INT64_MAX;
        narrow(gaps, ANY_CPU, ts[0] + 1, &from, &to);
        for (size_t i = 0; i < count; i++) {
            if (ts[i] >= from && ts[i] + dur[i] <= to) continue;
            tl_cell cpu = TL_NIL;
            if (cpu_column && cpu_column->width) cpu = tl_rows_cell(rows, first + i, cpu_column);
            if (tl_gaps_overlap(gaps, cpu == TL_NIL ? TL_ALL_CPUS : (int)cpu, ts[i], dur[i]))
                tl_rows_set_cell(im->ctx, rows, first + i, lossy, true);
        }
    }
}

static const tl_recipe recipes[] = {
    {"loss"},
    {0},
};

tl_subject tl_loss_subject = {
    .name = "loss",
    .tables = TL_TABLES(&tl_loss_table),
    .recipes = recipes,
};
