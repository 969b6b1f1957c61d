/* Slices that are made straight from kernel events. */
#ifndef TL_SUBJECTS_TIMELINE_EVENT_SLICES_H
#define TL_SUBJECTS_TIMELINE_EVENT_SLICES_H

#include "parser/subjects/timeline/slices.h"

/* The handler's fields from slot `first` on become args, under their own names after `prefix`. */
void tl_slice_field_args(tl_import *im, tl_slice_id slice, const tl_event *ev, int first,
                         const char *prefix);

/* A piece of the kernel's work on the emitter's own track. An end finds its begin by the address of
 * the static `name`, so it never ends a program's marker. */
tl_slice_id tl_work_begin(tl_import *im, const tl_event *ev, const char *name, const char *kind);
tl_slice_id tl_work_end(tl_import *im, const tl_event *ev, const char *name);

#endif
