/* Slices: a stack on each track, and lanes for those that overlap without nesting. */
#ifndef TL_SUBJECTS_TIMELINE_SLICES_H
#define TL_SUBJECTS_TIMELINE_SLICES_H

#include "parser/subjects/timeline/tracks.h"

typedef int32_t tl_slice_id;
enum { TL_NO_SLICE = -1 }; /* everything that takes a slice ignores it */

typedef struct {
    tl_string_id name, category; /* from tl_slice_text or tl_slice_format */
    const void *tag;             /* lets an end ask for this kind of slice; may be NULL */
    const char *kind; /* static; the column of that name, where NULL stands for "marker" */
} tl_slice;

/* A name is interned only in a pass that builds the rows. */
static inline tl_string_id tl_slice_text(tl_import *im, tl_str text) {
    return tl_import_wants(im, &tl_slice_table) ? tl_import_text(im, text) : TL_NO_STRING;
}

/* The same for static text, which is quicker. */
static inline tl_string_id tl_slice_literal(tl_import *im, const char *text) {
    if (!tl_import_wants(im, &tl_slice_table)) return TL_NO_STRING;
    return tl_pool_literal(im->ctx, im->recording->pool, text);
}

#define tl_slice_format(im, ...)                                                                   \
    (tl_import_wants(im, &tl_slice_table) ? tl_import_format(im, __VA_ARGS__) : TL_NO_STRING)

/* The one track that all of a thread's own slices share. */
tl_track_id tl_thread_track(tl_import *im, tl_utid utid);

enum { TL_SLICE_OPEN = -1 };

/* For the two below. It takes a pointer, since copying a struct just after its members were stored
 * stalls the processor. */
tl_slice_id tl_slice_push(tl_import *im, tl_track_id track, int64_t ts, int64_t end,
                          const tl_slice *slice);

static inline tl_slice_id tl_slice_begin(tl_import *im, tl_track_id track, int64_t ts,
                                         tl_slice slice) {
    return tl_slice_push(im, track, ts, TL_SLICE_OPEN, &slice);
}

static inline tl_slice_id tl_slice_instant(tl_import *im, tl_track_id track, int64_t ts,
                                           tl_slice slice) {
    return tl_slice_push(im, track, ts, ts, &slice);
}

/* A slice whose length is known at its start. It fits unless it would outlast another such slice
 * around it; if it is added all the same, it is cut short and counted. */
bool tl_slice_fits(tl_import *im, tl_track_id track, int64_t ts, int64_t dur);
tl_slice_id tl_slice_complete(tl_import *im, tl_track_id track, int64_t ts, int64_t dur,
                              tl_slice slice);

/* For a subject that holds slices back at `ts`, to order them. `release` is called once, before any
 * slice begins or ends at a later time. */
void tl_slices_await(tl_import *im, int64_t ts, void (*release)(tl_import *im));

/* The innermost slice that has not ended before `ts`. */
tl_slice_id tl_slice_around(const tl_import *im, tl_track_id track, int64_t ts);

/* The innermost open slice with that tag or, for NULL, of any kind. */
tl_slice_id tl_slice_find(const tl_import *im, tl_track_id track, const void *tag);

/* Ends that slice. Its open children are cut to its end by the track's next later event. */
tl_slice_id tl_slice_end(tl_import *im, tl_track_id track, int64_t ts, const void *tag);

/* The same, but the innermost of that name goes first, if the name is given and one is open. */
tl_slice_id tl_slice_end_named(tl_import *im, tl_track_id track, int64_t ts, const void *tag,
                               tl_string_id name);

/* If the track's innermost slice is open and has that tag, it is over by `ts` though its end was
 * not seen. Its row stays `open`, and reaches `ts`. */
void tl_slice_abandon(tl_import *im, tl_track_id track, int64_t ts, const void *tag);

/* If the innermost slice of `from` is open and has that tag, and `to` holds no slice at `ts`, the
 * slice is put on `to` as if it had begun there. False if it stays. */
bool tl_slice_move(tl_import *im, tl_track_id from, tl_track_id to, int64_t ts, const void *tag);

/* For a pass that builds the rows. */
int64_t tl_slice_ts(const tl_import *im, tl_slice_id slice);

/* These four are for after the last event, in a pass that builds the rows. */
int64_t tl_slice_dur(const tl_import *im, tl_slice_id slice);
bool tl_slice_is_open(const tl_import *im, tl_slice_id slice);
void tl_slice_flag_lossy(tl_import *im, tl_slice_id slice);
void tl_slice_flag_open(tl_import *im, tl_slice_id slice);

/* For a slice that has a row. */
void tl_slice_set_kind(tl_import *im, tl_slice_id slice, tl_string_id kind);

/* Whether args are being built; those below do nothing otherwise. */
static inline bool tl_slice_args_wanted(const tl_import *im) {
    return tl_import_wants(im, &tl_slice_args_table);
}

void tl_slice_arg(tl_import *im, tl_slice_id slice, const char *key, int64_t value);
void tl_slice_arg_text(tl_import *im, tl_slice_id slice, const char *key, tl_str text);

/* Asynchronous slices are keyed by a cookie, and spread over tracks that differ only in `extra`:
 * the one that holds the cookie, else the first idle one, else a new one. A begin whose cookie is
 * open nests inside it if `nest` is set, and otherwise adds nothing. */
tl_slice_id tl_async_begin(tl_import *im, tl_track_key lanes, int64_t cookie, bool nest, int64_t ts,
                           tl_slice slice);
tl_slice_id tl_async_end(tl_import *im, tl_track_key lanes, int64_t cookie, int64_t ts);
tl_slice_id tl_async_end_named(tl_import *im, tl_track_key lanes, int64_t cookie, int64_t ts,
                               tl_string_id name);
tl_slice_id tl_async_instant(tl_import *im, tl_track_key lanes, int64_t ts, tl_slice slice);

/* A slice of known length, on the first lane that is free from `ts` on. That time need not be the
 * current event's. Such lanes take no slices with cookies. */
tl_slice_id tl_async_complete(tl_import *im, tl_track_key lanes, int64_t ts, int64_t dur,
                              tl_slice slice);

#endif
