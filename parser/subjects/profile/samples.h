/* The tables `sample` and `stack_frame`, for any format that has samples. */
#ifndef TL_SUBJECTS_PROFILE_SAMPLES_H
#define TL_SUBJECTS_PROFILE_SAMPLES_H

#include "parser/import/import.h"

typedef struct {
    tl_string_id dso, build_id, status;
} tl_dso_row;

extern tl_table_def tl_dso_table;

extern tl_table_def tl_stack_frame_table;

extern tl_table_def tl_sample_table;

/* An address, and what is known of it. Made by tl_frame_of. */
typedef struct {
    int64_t ip;
    int64_t offset; /* in the file `dso`, or TL_NIL */
    tl_string_id symbol, dso, location;
} tl_frame;

/* Any of the four may be nil. A frame without a symbol costs a formatted string, so keep it. */
tl_frame tl_frame_of(tl_import *im, int64_t ip, tl_string_id symbol, tl_string_id dso,
                     int64_t offset);

typedef struct {
    int64_t ts, period;
    tl_utid utid; /* or TL_NIL32 */
    int16_t cpu;  /* below TL_MAX_CPUS, or TL_NIL16 */
    tl_string_id event;
    tl_frame leaf;
    int32_t stack_id; /* or TL_NIL32 */
} tl_sample;

/* Whether this pass builds the tables, which go together. If not, a sample needs no more than its
 * time and CPU. */
static inline bool tl_samples_wanted(const tl_import *im) {
    return tl_import_wants(im, &tl_sample_table);
}

/* To be called in every pass, since a sample widens the trace's bounds. */
void tl_sample_add(tl_import *im, const tl_sample *sample);

/* The id of the stack of these frames, leaf first. Equal stacks share one, and ids count from 0 in
 * the order of first sight. TL_NIL32 for no frames, and in a pass that wants no samples. */
int32_t tl_stack_intern(tl_import *im, const tl_frame *frames, size_t count);

#endif
