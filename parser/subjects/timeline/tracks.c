/* Finding tracks by their keys, and storing counters. */
#include "parser/subjects/timeline/tracks.h"

#include "parser/import/facts.h"
#include "parser/import/threads.h"

/* A counter whose thread has no process yet gets an id from here down, until the end. */
enum { FIRST_DEFERRED = -2 };

typedef struct tl_tracks {
    tl_pool *keys;     /* a track's id is its key's, less one */
    tl_pool *deferred; /* keys whose `owner` is a utid that stands for its process */
    int32_t readings;
} tl_tracks;

static void destroy(void *block) {
    tl_tracks *tracks = block;
    tl_unref(tracks->keys);
    tl_unref(tracks->deferred);
}

bool tl_tracks_begin(tl_import *im) {
    tl_tracks *tracks = im->tracks = tl_new(im->ctx, sizeof *tracks, destroy);
    return tracks && (tracks->keys = tl_pool_new(im->ctx)) &&
           (tracks->deferred = tl_pool_new(im->ctx));
}

typedef struct {
    const tl_track_def *def;
    int64_t name_and_owner, extra;
} packed_key;

static tl_string_id intern_key(tl_import *im, tl_pool *pool, tl_track_key key) {
    packed_key packed;
    memset(&packed, 0, sizeof packed); /* any padding is hashed too */
    packed.def = key.def;
    packed.name_and_owner = (int64_t)tl_map_key(key.name, key.owner);
    packed.extra = key.extra;
    return tl_pool_intern(im->ctx, pool, (tl_str){(const char *)&packed, sizeof packed});
}

static tl_track_id add_track(tl_import *im, tl_track_key key, tl_scope scope) {
    if (!tl_import_has_tracks(im)) return TL_NO_TRACK;
    size_t id = intern_key(im, im->tracks->keys, key);
    size_t known = im->rows[TL_TABLE_TRACK].len;
    if (id <= known) return (tl_track_id)id - 1;
    tl_track_row *row = id == known + 1 ? tl_import_row(im, TL_TABLE_TRACK) : NULL;
    if (!row) return TL_NO_TRACK;
    *row = (tl_track_row){.name = key.name,
                          .type = tl_import_text(im, tl_str_of(key.def->type)),
                          .unit = tl_import_text(im, tl_str_of(key.def->unit)),
                          .utid = scope == TL_OF_THREAD ? key.owner : TL_NIL32,
                          .upid = scope == TL_OF_PROCESS ? key.owner : TL_NIL32,
                          .cpu = (int16_t)(scope == TL_OF_CPU ? key.owner : TL_NIL16)};
    return (tl_track_id)known;
}

tl_track_id tl_track(tl_import *im, tl_track_key key) { return add_track(im, key, key.def->scope); }

void tl_track_describe(tl_import *im, tl_track_id track, tl_string_id unit,
                       tl_string_id description) {
    if (track < 0) return;
    tl_track_row *row = (tl_track_row *)im->rows[TL_TABLE_TRACK].at + track;
    if (unit) row->unit = unit;
    if (description) row->description = description;
}

tl_track_id tl_track_of_process_of(tl_import *im, const tl_track_def *def, tl_string_id name,
                                   tl_utid utid) {
    if (!tl_import_has_tracks(im)) return TL_NO_TRACK;
    tl_upid upid = tl_thread_row_of(im, utid)->upid;
    if (upid != TL_NIL32) return tl_track(im, (tl_track_key){def, name, upid});
    tl_string_id id = intern_key(im, im->tracks->deferred, (tl_track_key){def, name, utid});
    return id ? FIRST_DEFERRED - (id - 1) : TL_NO_TRACK;
}

int32_t tl_counter_add(tl_import *im, tl_track_id track, int64_t ts, double value) {
    tl_import_reach(im, ts);
    im->fed |= TL_SET(TL_TABLE_COUNTER);
    if (track == TL_NO_TRACK || im->tracks->readings == TL_MAX_ROWS) return -1;
    tl_counter_row *row = tl_import_row(im, TL_TABLE_COUNTER);
    if (row) *row = (tl_counter_row){ts, value, track};
    return im->tracks->readings++;
}

void tl_counter_arg(tl_import *im, int32_t row, const char *key, int64_t value) {
    if (row >= 0 && tl_import_wants(im, TL_TABLE_COUNTER_ARGS))
        tl_entry_int(im, TL_TABLE_COUNTER_ARGS, row, tl_str_of(key), value);
}

static tl_track_id settle(tl_import *im, tl_str deferred) {
    packed_key packed;
    memcpy(&packed, deferred.at, sizeof packed);
    tl_track_key key = {packed.def, (tl_string_id)(packed.name_and_owner >> 32),
                        (tl_utid)packed.name_and_owner};
    tl_upid upid = tl_thread_row_of(im, key.owner)->upid;
    if (upid != TL_NIL32) return tl_track(im, (tl_track_key){key.def, key.name, upid});
    key.extra = -1; /* apart from the process whose upid is this utid */
    return add_track(im, key, TL_OF_THREAD);
}

static void settle_deferred(tl_import *im) {
    size_t count = im->tracks->deferred->strings.len - 1;
    TL_AUTO tl_track_id *settled = count ? tl_array(im->ctx, count, sizeof *settled) : NULL;
    if (!settled) return;
    for (size_t i = 0; i < count; i++)
        settled[i] = settle(im, tl_pool_get(im->tracks->deferred, i + 1));
    tl_counter_row *rows = im->rows[TL_TABLE_COUNTER].at;
    for (size_t i = 0; i < im->rows[TL_TABLE_COUNTER].len; i++)
        if (rows[i].track_id < 0) rows[i].track_id = settled[FIRST_DEFERRED - rows[i].track_id];
}

void tl_tracks_finish(tl_import *im) {
    settle_deferred(im);
    tl_track_row *rows = im->rows[TL_TABLE_TRACK].at;
    for (size_t i = 0; i < im->rows[TL_TABLE_TRACK].len; i++)
        if (rows[i].utid != TL_NIL32) rows[i].upid = tl_thread_row_of(im, rows[i].utid)->upid;
}
