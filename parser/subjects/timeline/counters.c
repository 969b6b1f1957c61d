/* Storing the readings of counters. */
#include "parser/subjects/timeline/counters.h"

#include "parser/import/facts.h"
#include "parser/import/memo.h"
#include "parser/import/threads.h"

extern tl_subject tl_counters_subject;

static tl_table_def tl_counter_args_table = {
    .name = "counter_args",
    .doc = "The args of counter readings.",
    .row_size = sizeof(tl_entry_row),
    .columns = tl_entry_columns,
    .built = TL_ONLY_IF_ASKED,
    .needs = "track",
    .sources = "counter",
    .rows_from = "counter",
    .packed = true,
    .hidden = true,
};

typedef struct {
    int64_t ts;
    double value;
    tl_track_id track_id;
} tl_counter_row;

#define TL_ROW tl_counter_row
static const tl_column_def counter_columns[] = {
    TL_TS_COLUMN,
    TL_TRACK_COLUMN("name", TL_STRING, "", "name", "The track's name"),
    TL_COLUMN(value, TL_NUMBER, "", "The reading; an integer if it is whole"),
    TL_TRACK_COLUMN("unit", TL_STRING, "", "unit", "The track's unit"),
    TL_ID_COLUMN(track_id, "Its track"),
    TL_TRACK_SCOPE_COLUMNS,
    {0},
};
#undef TL_ROW

tl_table_def tl_counter_table = {
    .name = "counter",
    .doc = "Every reading of every counter.",
    .row_size = sizeof(tl_counter_row),
    .columns = counter_columns,
    .needs = "track",
    .sources = "ftrace_event track",
    .window = {.carried_by = "track_id"},
    .packed = true,
    .args = &tl_counter_args_table,
};

/* A counter whose thread has no process yet gets an id from here down, until the end. */
enum { FIRST_DEFERRED = -2 };

typedef struct {
    tl_track_keys deferred; /* keys whose `owner` is a utid that stands for its process */
    int32_t readings;
} counter_set;

static void destroy(void *state) { tl_track_keys_free(&((counter_set *)state)->deferred); }

static counter_set *counters_of(const tl_import *im) { return tl_state(im, &tl_counters_subject); }

tl_track_id tl_track_of_process_of(tl_import *im, const tl_track_def *def, tl_string_id name,
                                   tl_utid utid) {
    if (!tl_import_has_tracks(im)) return TL_NO_TRACK;
    tl_upid upid = tl_thread_row_of(im, utid)->upid;
    if (upid != TL_NIL32) return tl_track(im, (tl_track_key){def, name, upid});
    int32_t number =
        tl_track_keys_number(im->ctx, &counters_of(im)->deferred, (tl_track_key){def, name, utid});
    return number >= 0 ? FIRST_DEFERRED - number : TL_NO_TRACK;
}

int32_t tl_counter_add(tl_import *im, tl_track_id track, int64_t ts, double value) {
    tl_import_reach(im, ts);
    tl_import_offer(im, &tl_counter_table);
    if (track == TL_NO_TRACK || counters_of(im)->readings == TL_MAX_ROWS) return -1;
    tl_counter_row *row = tl_import_row(im, &tl_counter_table);
    if (row) *row = (tl_counter_row){ts, value, track};
    return counters_of(im)->readings++;
}

void tl_counter_arg(tl_import *im, int32_t row, const char *key, int64_t value) {
    if (row >= 0 && tl_import_wants(im, &tl_counter_args_table))
        tl_entry_int(im, &tl_counter_args_table, row, tl_str_of(key), value);
}

void tl_counter_arg_text(tl_import *im, int32_t row, const char *key, tl_str text) {
    if (row >= 0 && tl_import_wants(im, &tl_counter_args_table))
        tl_entry_text(im, &tl_counter_args_table, row, tl_str_of(key), text);
}

void tl_counter_add_change(tl_import *im, tl_track_id track, int64_t polled_ts, int64_t ts,
                           int64_t value) {
    static tl_memo_kind last_value, last_ts; /* by track */
    tl_import_offer(im, &tl_counter_table);
    if (track == TL_NO_TRACK) return;
    int64_t old = tl_memo_swap(im, (tl_memo_key){&last_value, track}, value);
    if (old == value) return;
    int64_t old_ts = tl_memo_swap(im, (tl_memo_key){&last_ts, track}, ts);
    if (old != TL_NIL && old_ts < polled_ts) tl_counter_add(im, track, polled_ts, (double)old);
    tl_counter_add(im, track, ts, (double)value);
}

static tl_track_id settle(tl_import *im, tl_track_key key) {
    tl_upid upid = tl_thread_row_of(im, key.owner)->upid;
    if (upid != TL_NIL32) return tl_track(im, (tl_track_key){key.def, key.name, upid});
    key.extra = -1; /* apart from the process whose upid is this utid */
    return tl_track_scoped(im, &key, TL_OF_THREAD);
}

static void finish(tl_import *im, void *state) {
    const tl_track_keys *deferred = &((const counter_set *)state)->deferred;
    size_t count = deferred->keys.len;
    TL_AUTO tl_track_id *settled = count ? tl_array(im->ctx, count, sizeof *settled) : NULL;
    if (!settled) return;
    for (size_t i = 0; i < count; i++) settled[i] = settle(im, deferred->keys.at[i]);

    tl_rows *rows = tl_import_rows(im, &tl_counter_table);
    const size_t track_id = offsetof(tl_counter_row, track_id);
    tl_cell tracks[TL_CHUNK_ROWS], least, greatest;
    for (size_t first = 0; first < rows->len; first += TL_CHUNK_ROWS) {
        if (tl_rows_range(rows, track_id, first, &least, &greatest) && least >= 0) continue;
        size_t len = tl_rows_read(rows, track_id, first, tracks);
        for (size_t i = 0; i < len; i++)
            if (tracks[i] < 0) tracks[i] = settled[FIRST_DEFERRED - tracks[i]];
        tl_rows_write(im->ctx, rows, track_id, first, tracks);
    }
}

static const tl_recipe recipes[] = {
    {"counter",
     "ftrace/print "
     "power/cpu_frequency",
     .config = {TL_SYS_STATS_CONFIG("meminfo_period_ms: 250")}},
    {0},
};

tl_subject tl_counters_subject = {
    .name = "counters",
    .tables = TL_TABLES(&tl_counter_table, &tl_counter_args_table),
    .recipes = recipes,
    .state_size = sizeof(counter_set),
    .finish = finish,
    .destroy = destroy,
};
