/* Finding tracks by their keys. */
#include "parser/subjects/timeline/tracks.h"

#include "parser/import/threads.h"

extern tl_subject tl_tracks_subject;

#define TL_ROW tl_track_row
static const tl_column_def track_columns[] = {
    TL_ROW_NUMBER_COLUMN("id", "Names the track"),
    TL_TEXT_COLUMN(name, "Neither unique nor always present"),
    TL_TEXT_COLUMN(type, "What it holds, such as `thread_execution` or `cpu_frequency`"),
    TL_TEXT_COLUMN(unit, "Of a counter's values"),
    TL_TEXT_COLUMN(description, "What the recorder says of it"),
    TL_ID_COLUMN(utid, "Its thread"),
    TL_ID_COLUMN(upid, "Its process, or its thread's"),
    TL_ID_COLUMN(cpu, "Its CPU"),
    {0},
};
#undef TL_ROW

tl_table_def tl_track_table = {
    .name = "track",
    .doc = "The timelines that slices and counters lie on.",
    .row_size = sizeof(tl_track_row),
    .columns = track_columns,
    .needs = "stats", /* the pass with tracks is the one that counts */
    .sources = "ftrace_event",
    .only_by_events = true,
    .recorded_with = "slice counter",
    .rows_from = "ftrace_event", /* an end without its start makes a track, and no slice */
};

static void destroy(void *state) { tl_track_keys_free(state); }

TL_APART static tl_track_id add_track(tl_import *im, const tl_track_key *key, tl_scope scope) {
    tl_track_row *row = tl_import_row(im, &tl_track_table);
    if (!row) return TL_NO_TRACK;
    *row = (tl_track_row){.name = key->name,
                          .type = tl_import_text(im, tl_str_of(key->def->type)),
                          .unit = tl_import_text(im, tl_str_of(key->def->unit)),
                          .utid = scope == TL_OF_THREAD ? key->owner : TL_NIL32,
                          .upid = scope == TL_OF_PROCESS ? key->owner : TL_NIL32,
                          .cpu = (int16_t)(scope == TL_OF_CPU ? key->owner : TL_NIL16)};
    return (tl_track_id)tl_import_len(im, &tl_track_table) - 1;
}

/* A track's id is its key's number, unless a failure has left a key without its row. */
tl_track_id tl_track_scoped(tl_import *im, const tl_track_key *key, tl_scope scope) {
    if (!tl_import_has_tracks(im)) return TL_NO_TRACK;
    tl_track_id id = tl_track_keys_number(im->ctx, tl_state(im, &tl_tracks_subject), *key);
    tl_track_id known = (tl_track_id)tl_import_len(im, &tl_track_table);
    if (id < known) return id;
    return id == known ? add_track(im, key, scope) : TL_NO_TRACK;
}

void tl_track_describe(tl_import *im, tl_track_id track, tl_string_id unit,
                       tl_string_id description) {
    if (track < 0) return;
    tl_track_row *row = (tl_track_row *)tl_import_array(im, &tl_track_table) + track;
    if (unit) row->unit = unit;
    if (description) row->description = description;
}

static void finish(tl_import *im, void *state) {
    (void)state;
    tl_track_row *rows = tl_import_array(im, &tl_track_table);
    for (size_t i = 0; i < tl_import_len(im, &tl_track_table); i++)
        if (rows[i].utid != TL_NIL32) rows[i].upid = tl_thread_row_of(im, rows[i].utid)->upid;
}

static const tl_recipe recipes[] = {
    {"track", "ftrace/print", .atrace = "am wm gfx view", .config = {{"track_event"}}},
    {0},
};

tl_subject tl_tracks_subject = {
    .name = "tracks",
    .tables = TL_TABLES(&tl_track_table),
    .recipes = recipes,
    .state_size = sizeof(tl_track_keys),
    .finish = finish,
    .destroy = destroy,
};
