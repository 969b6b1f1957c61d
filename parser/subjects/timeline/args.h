/* The args of track events, whose values nest. A member's arg is named `outer.inner`, and an
 * element's `outer[0]`. */
#ifndef TL_SUBJECTS_TIMELINE_ARGS_H
#define TL_SUBJECTS_TIMELINE_ARGS_H

#include "parser/import/facts.h"
#include "parser/subjects/timeline/slices.h"

enum { TL_MAX_ARG_DEPTH = 32, TL_MAX_ARG_KEY = 256 }; /* a longer key is cut */

typedef TL_VEC(tl_entry_row) tl_held_args;

/* A slice, or the list where its args wait while it has no id. */
typedef struct {
    tl_slice_id slice;
    tl_held_args *held;
} tl_arg_owner;

/* Unless the args are `wanted`, the functions below do nothing but count the depth. */
typedef struct {
    tl_import *im;
    tl_arg_owner owner;
    bool wanted;
    char key[TL_MAX_ARG_KEY];
} tl_args;

/* A value's place: the length of its key, and how many values enclose it. It stays valid while only
 * places inside it are made. A reader goes no deeper than TL_MAX_ARG_DEPTH. */
typedef struct {
    size_t len;
    int depth;
} tl_arg_path;

/* Returns the place of `root`, which every key starts with. */
tl_arg_path tl_args_begin(tl_args *args, tl_import *im, tl_arg_owner owner, tl_str root);

tl_arg_path tl_args_member(tl_args *args, tl_arg_path outer, tl_str name);
tl_arg_path tl_args_element(tl_args *args, tl_arg_path outer, size_t index);

void tl_args_int(tl_args *args, tl_arg_path path, int64_t value);
void tl_args_real(tl_args *args, tl_arg_path path, double value);
void tl_args_text(tl_args *args, tl_arg_path path, tl_str value);
void tl_args_string(tl_args *args, tl_arg_path path, tl_string_id value);

#endif
