/* Counters: readings on tracks. */
#ifndef TL_SUBJECTS_TIMELINE_COUNTERS_H
#define TL_SUBJECTS_TIMELINE_COUNTERS_H

#include "parser/subjects/timeline/tracks.h"

/* For counters only: the track of the thread's process, which may become known only later. If it
 * never does, the readings go to a track of the thread. `def` is TL_OF_PROCESS. */
tl_track_id tl_track_of_process_of(tl_import *im, const tl_track_def *def, tl_string_id name,
                                   tl_utid utid);

/* Adds a reading, and returns its row's number for tl_counter_arg. */
int32_t tl_counter_add(tl_import *im, tl_track_id track, int64_t ts, double value);
void tl_counter_arg(tl_import *im, int32_t row, const char *key, int64_t value);
void tl_counter_arg_text(tl_import *im, int32_t row, const char *key, tl_str text);

/* For a total that is polled and seldom changes, of which only the ends of each flat stretch are
 * kept. A new value adds its reading, and before it the old value as of the poll before, at
 * `polled_ts`; that row stands after later ones of other tracks. It is only for data that is
 * recorded aside, as the trace's bounds do not reach it in every pass. */
void tl_counter_add_change(tl_import *im, tl_track_id track, int64_t polled_ts, int64_t ts,
                           int64_t value);

#endif
