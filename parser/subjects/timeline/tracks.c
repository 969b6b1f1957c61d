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

typedef struct {
    tl_pool *keys; /* a track's id is its key's, less one */
} track_set;

static void begin(tl_import *im, void *state) { ((track_set *)state)->keys = tl_pool_new(im->ctx); }

static void destroy(void *state) { tl_unref(((track_set *)state)->keys); }

typedef struct {
    const tl_track_def *def;
    int64_t name_and_owner, extra;
} packed_key;

tl_string_id tl_track_key_intern(tl_import *im, tl_pool *keys, tl_track_key key) {
    packed_key packed;
    memset(&packed, 0, sizeof packed); /* any padding is hashed too */
    packed.def = key.def;
    packed.name_and_owner = (int64_t)tl_map_key(key.name, key.owner);
    packed.extra = key.extra;
    return tl_pool_intern(im->ctx, keys, (tl_str){(const char *)&packed, sizeof packed});
}

tl_track_key tl_track_key_of(const tl_pool *keys, tl_string_id id) {
    packed_key packed;
    memcpy(&packed, tl_pool_get(keys, id).at, sizeof packed);
    tl_string_id name = (tl_string_id)(packed.name_and_owner >> 32);
    return (tl_track_key){packed.def, name, (int32_t)packed.name_and_owner, packed.extra};
}

tl_track_id tl_track_scoped(tl_import *im, tl_track_key key, tl_scope scope) {
    if (!tl_import_has_tracks(im)) return TL_NO_TRACK;
    const track_set *tracks = tl_state(im, &tl_tracks_subject);
    size_t id = tl_track_key_intern(im, tracks->keys, key);
    size_t known = tl_import_len(im, &tl_track_table);
    if (id <= known) return (tl_track_id)id - 1;
    tl_track_row *row = id == known + 1 ? tl_import_row(im, &tl_track_table) : NULL;
    if (!row) return TL_NO_TRACK;
    *row = (tl_track_row){.name = key.name,
                          .type = tl_import_text(im, tl_str_of(key.def->type)),
                          .unit = tl_import_text(im, tl_str_of(key.def->unit)),
                          .utid = scope == TL_OF_THREAD ? key.owner : TL_NIL32,
                          .upid = scope == TL_OF_PROCESS ? key.owner : TL_NIL32,
                          .cpu = (int16_t)(scope == TL_OF_CPU ? key.owner : TL_NIL16)};
    return (tl_track_id)known;
}

tl_track_id tl_track(tl_import *im, tl_track_key key) {
    return tl_track_scoped(im, key, key.def->scope);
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
    .state_size = sizeof(track_set),
    .begin = begin,
    .finish = finish,
    .destroy = destroy,
};
