/* A whole subject in one file, for tests/import/subject_spec.lua. Each toy_tick event is a row. */
#include "parser/import/import.h"

#include <stdio.h>

typedef struct {
    int64_t ts, ticks;
    tl_utid utid;
} toy_row;

#define TL_ROW toy_row
static const tl_column_def toy_columns[] = {
    TL_TS_COLUMN,
    TL_ID_COLUMN(utid, "The thread that wound the toy"),
    TL_INT_COLUMN(ticks, "", "How often it ticked"),
    {0},
};
#undef TL_ROW

static tl_table_def toy_table = {
    .name = "toy",
    .doc = "Each winding of the toy.",
    .row_size = sizeof(toy_row),
    .columns = toy_columns,
    .sources = "ftrace_event",
};

static void on_toy_tick(tl_import *im, const tl_event *ev) {
    enum { TICKS };
    toy_row *row = tl_import_row(im, &toy_table);
    if (row) *row = (toy_row){ev->ts, tl_event_int(ev, TICKS), im->emitter};
}

/* Lets the spec see which passes build the table. */
static void finish(tl_import *im, void *state) {
    (void)state;
    if (tl_import_wants(im, &toy_table)) fputs("toy was built\n", stderr);
}

static const tl_event_def events[] = {
    {"toy_tick", on_toy_tick, {"ticks"}, "toy", .only_for = "toy"},
    {0},
};

static const tl_recipe recipes[] = {
    {"toy", "toys/toy_tick"},
    {0},
};

tl_subject tl_toy_subject = {
    .name = "toy",
    .tables = TL_TABLES(&toy_table),
    .events = events,
    .recipes = recipes,
    .finish = finish,
};
