/* Tracks, and the counters on them. */
#ifndef TL_SUBJECTS_TIMELINE_TRACKS_H
#define TL_SUBJECTS_TIMELINE_TRACKS_H

#include "parser/import/import.h"

typedef enum { TL_GLOBAL, TL_OF_THREAD, TL_OF_PROCESS, TL_OF_CPU } tl_scope;

/* A family of tracks. Its address is part of their identity, so define each once. */
typedef struct {
    const char *type;
    tl_scope scope;
    const char *unit; /* of a counter's values, as columns name units; may be NULL */
} tl_track_def;

/* A track's identity. */
typedef struct {
    const tl_track_def *def;
    tl_string_id name;
    int32_t owner; /* a utid, upid or CPU, by the scope; it only tells global tracks apart */
    int64_t extra; /* tells apart tracks that agree in the rest */
} tl_track_key;

/* What a failure gives, and a pass without tracks. Everything that takes a track ignores it. */
enum { TL_NO_TRACK = -1 };

bool tl_tracks_begin(tl_import *im);
void tl_tracks_finish(tl_import *im);

/* The track of that key, made if it is new. */
tl_track_id tl_track(tl_import *im, tl_track_key key);

/* A track's name is interned only in a pass that has tracks. */
static inline tl_string_id tl_track_text(tl_import *im, tl_str text) {
    return tl_import_has_tracks(im) ? tl_import_text(im, text) : TL_NO_STRING;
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

/* For counters only: the track of the thread's process, which may become known only later. If it
 * never does, the readings go to a track of the thread. `def` is TL_OF_PROCESS. */
tl_track_id tl_track_of_process_of(tl_import *im, const tl_track_def *def, tl_string_id name,
                                   tl_utid utid);

/* Adds a reading, and returns its row's number for tl_counter_arg. */
int32_t tl_counter_add(tl_import *im, tl_track_id track, int64_t ts, double value);
void tl_counter_arg(tl_import *im, int32_t row, const char *key, int64_t value);

#endif
