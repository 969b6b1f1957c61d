/* Counters: readings on tracks. */
#ifndef TL_SUBJECTS_TIMELINE_COUNTERS_H
#define TL_SUBJECTS_TIMELINE_COUNTERS_H

#include "parser/subjects/timeline/tracks.h"

extern tl_table_def tl_counter_table;

/* For counters only: the track of the thread's process, which may become known only later. If it
 * never does, the readings go to a track of the thread. `def` is TL_OF_PROCESS. */
tl_track_id tl_track_of_process_of(tl_import *im, const tl_track_def *def, tl_string_id name,
                                   tl_utid utid);

/* Adds a reading, and returns its row's number for tl_counter_arg. */
int32_t tl_counter_add(tl_import *im, tl_track_id track, int64_t ts, double value);
void tl_counter_arg(tl_import *im, int32_t row, const char *key, int64_t value);

#endif
