/* Rows of samples. Each stores the number of its frame, and the table shows that frame's names. */
#include "parser/subjects/profile/samples.h"

extern tl_subject tl_samples_subject;

typedef struct {
    int64_t ts, period, ip, offset, addr;
    tl_utid utid;
    tl_string_id event, symbol, dso, location, comm;
    int32_t stack_id, code_id, function_id;
    int16_t cpu;
    int8_t unfinished;
} sample_row;

#define TL_ROW sample_row
#define FIRST_COLUMNS                                                                              \
    TL_TS_COLUMN, TL_ID_COLUMN(cpu, "Where, if recorded"),                                         \
        TL_ID_COLUMN(utid, "The thread; nil for a dying task"),                                    \
        TL_TEXT_COLUMN(event, "What was sampled, such as `cycles`"),                               \
        TL_INT_COLUMN(period, "", "How many of those it stands for")
#define LAST_COLUMNS                                                                               \
    TL_ID_COLUMN(stack_id, "Its rows in `stack_frame`"),                                           \
        TL_FLAG_COLUMN(unfinished, "Its stack could not be followed to the outermost frame"),      \
        TL_INT_COLUMN(addr, "address", "The data's address, if recorded"),                         \
        TL_TEXT_COLUMN(comm,                                                                       \
                       "The thread's name at the time, if recorded; `thread_name` is its last"),   \
        TL_CODE_ID_COLUMN

static const tl_column_def sample_columns[] = {
    FIRST_COLUMNS,
    TL_CODE_COLUMNS,
    LAST_COLUMNS,
    TL_FUNCTION_COLUMN,
    TL_LAZY_COLUMN("file", TL_STRING, "", "sample_line",
                   "Its source file, if there is debug information"),
    TL_LAZY_COLUMN("line", TL_INT, "id", "sample_line", "Its line there, inside any inlined calls"),
    {0},
};
static const tl_column_def stored_columns[] = {FIRST_COLUMNS, LAST_COLUMNS, {0}};
#undef TL_ROW

tl_table_def tl_sample_table = {
    .name = "sample",
    .doc = "Every perf sample, tracepoints included.",
    .row_size = sizeof(sample_row),
    .columns = sample_columns,
    .needs = "code",
};

static const tl_table_def stored_table = {
    .row_size = sizeof(sample_row), .columns = stored_columns, .packed = true};

typedef struct {
    tl_rows rows;
} samples;

static void begin(tl_import *im, void *state) {
    (void)im;
    ((samples *)state)->rows = tl_rows_of(&stored_table);
}

static void destroy(void *state) { tl_rows_free(&((samples *)state)->rows); }

void tl_sample_add(tl_import *im, const tl_sample *sample) {
    tl_import_reach(im, sample->ts);
    if (sample->cpu != TL_NIL16) im->cpus[sample->cpu].traced = true;
    tl_import_offer(im, &tl_sample_table);
    if (!tl_import_wants(im, &tl_sample_table)) return;
    samples *s = tl_state(im, &tl_samples_subject);
    sample_row *row = tl_rows_append(im->ctx, &s->rows);
    if (!row) return;
    *row = (sample_row){.ts = sample->ts,
                        .period = sample->period,
                        .addr = sample->has_addr ? sample->addr : TL_NIL,
                        .utid = sample->utid,
                        .event = sample->event,
                        .comm = sample->comm,
                        .stack_id = sample->stack_id,
                        .code_id = sample->leaf,
                        .cpu = sample->cpu,
                        .unfinished = sample->unfinished};
}

static void finish(tl_import *im, void *state) {
    samples *s = state;
    if (!tl_import_wants(im, &tl_sample_table)) return;
    tl_pool *pool = im->recording->pool;
    TL_AUTO tl_table *code = tl_rows_table(im->ctx, tl_import_rows(im, &tl_code_table), pool, NULL);
    tl_table *view = code ? tl_frames_view(im->ctx, pool, &tl_sample_table, &s->rows, code) : NULL;
    if (!view) return;
    view->source = &tl_sample_table;
    view->source_rows = tl_column_row_numbers(im->ctx, view->len);
    tl_import_rows(im, &tl_sample_table)->view = view;
}

static const tl_recipe recipes[] = {
    {"sample", TL_SAMPLING},
    {0},
};

tl_subject tl_samples_subject = {
    .name = "samples",
    .tables = TL_TABLES(&tl_sample_table),
    .recipes = recipes,
    .state_size = sizeof(samples),
    .begin = begin,
    .finish = finish,
    .destroy = destroy,
};
