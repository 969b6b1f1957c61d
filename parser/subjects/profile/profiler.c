/* The tables `perf_events` and `perf_records`, and trace.perf_stats. */
#include "parser/subjects/profile/profiler.h"

#include "parser/import/facts.h"
#include "parser/subjects/profile/stacks.h"

#define TL_ROW tl_perf_event_row
static const tl_column_def perf_events_columns[] = {
    TL_TEXT_COLUMN(event, "Its name, as in `sample`"),
    TL_INT_COLUMN(frequency, "Hz", "The samples a second that were asked for"),
    TL_INT_COLUMN(period, "", "Or else the events from one sample to the next"),
    TL_INT_COLUMN(nr_lost_samples, "", "Its part of `perf_stats.total_lost_samples`"),
    TL_INT_COLUMN(nr_dropped_samples, "", "Its part of `perf_stats.total_dropped_samples`"),
    {0},
};
#undef TL_ROW

tl_table_def tl_perf_events_table = {
    .name = "perf_events",
    .doc = "Each event that perf recorded, even one without samples.",
    .row_size = sizeof(tl_perf_event_row),
    .columns = perf_events_columns,
    .built = TL_WITH_THE_LOAD,
};

static void destroy(void *seen) { tl_map_free(seen); }

void tl_perf_event_seen(tl_import *im, tl_string_id event) {
    static const tl_module module = {sizeof(tl_map), NULL, destroy};
    if (!tl_import_wants(im, &tl_perf_events_table)) return;
    tl_map *seen = tl_import_state(im, &module);
    if (!seen || tl_map_get(seen, event, false) || !tl_map_put(im->ctx, seen, event, true)) return;
    tl_perf_event_row *row = tl_import_row(im, &tl_perf_events_table);
    if (row) *row = (tl_perf_event_row){TL_NIL, TL_NIL, TL_NIL, TL_NIL, event};
}

#define TL_ROW tl_perf_record_row
static const tl_column_def perf_records_columns[] = {
    TL_TEXT_COLUMN(type, "perf's name without `PERF_RECORD_`"),
    TL_INT_COLUMN(count, "", "How many there are"),
    {0},
};
#undef TL_ROW

tl_table_def tl_perf_records_table = {
    .name = "perf_records",
    .doc = "How many records of each type a perf.data file holds.",
    .row_size = sizeof(tl_perf_record_row),
    .columns = perf_records_columns,
    .built = TL_WITH_THE_LOAD,
};

tl_table_def tl_perf_stats_table = {
    .name = "perf_stats",
    .doc = "perf's own accounting.",
    .row_size = sizeof(tl_entry_row),
    .columns = tl_entry_columns,
    .built = TL_WITH_THE_LOAD,
    .hidden = true,
};

static const tl_recipe recipes[] = {
    {"perf_events", .perf = TL_PERF_SAMPLING},
    {"perf_records", .perf = TL_PERF_SAMPLING},
    {0},
};

tl_subject tl_profiler_subject = {
    .name = "profiler",
    .tables = TL_TABLES(&tl_perf_events_table, &tl_perf_records_table, &tl_perf_stats_table),
    .recipes = recipes,
};
