/* Tracks, which hold slices or the readings of a counter. */
#ifndef TL_SUBJECTS_TIMELINE_TRACKS_H
#define TL_SUBJECTS_TIMELINE_TRACKS_H

#include "parser/import/import.h"
#include "parser/subjects/timeline/track_keys.h"

typedef struct {
    tl_string_id name, type, unit, description;
    tl_utid utid;
    tl_upid upid;
    int16_t cpu;
} tl_track_row;

/* What a failure gives, and a pass without tracks. Everything that takes a track ignores it. */
enum { TL_NO_TRACK = -1 };

/* As tl_track, for a track whose scope is not that of its family. */
tl_track_id tl_track_scoped(tl_import *im, const tl_track_key *key, tl_scope scope);

/* The track of that key, made if it is new. */
static inline tl_track_id tl_track(tl_import *im, tl_track_key key) {
    return tl_track_scoped(im, &key, key.def->scope);
}

/* A track's name is interned only in a pass that has tracks. */
static inline tl_string_id tl_track_text(tl_import *im, tl_str text) {
    return tl_import_has_tracks(im) ? tl_import_text(im, text) : TL_NO_STRING;
}

/* The same for static text, which is quicker. */
static inline tl_string_id tl_track_literal(tl_import *im, const char *text) {
    if (!tl_import_has_tracks(im)) return TL_NO_STRING;
    return tl_pool_literal(im->ctx, im->recording->pool, text);
}

static inline tl_string_id tl_track_join(tl_import *im, tl_str first, tl_str second, tl_str third) {
    if (!tl_import_has_tracks(im)) return TL_NO_STRING;
    return tl_pool_join(im->ctx, im->recording->pool, first, second, third);
}

#define tl_track_format(im, ...)                                                                   \
    (tl_import_has_tracks(im) ? tl_import_format(im, __VA_ARGS__) : TL_NO_STRING)

static inline tl_track_id tl_track_named(tl_import *im, const tl_track_def *def, tl_str name,
                                         int32_t owner) {
    return tl_track(im, (tl_track_key){def, tl_track_text(im, name), owner});
}

/* Sets what the recorder says of a track; TL_NO_STRING changes nothing. */
void tl_track_describe(tl_import *im, tl_track_id track, tl_string_id unit,
                       tl_string_id description);

/* The columns of a table whose rows lie on tracks. */
#define TL_TRACK_SCOPE_COLUMNS                                                                     \
    TL_TRACK_COLUMN("utid", TL_INT, "id", "utid", "The track's thread"),                           \
        TL_TRACK_COLUMN("upid", TL_INT, "id", "upid", "The track's process, or its thread's"),     \
        TL_TRACK_COLUMN("cpu", TL_INT, "id", "cpu", "The track's CPU")

#endif
