/* Markers in the style of atrace, whether they were written as text or as a driver's event. */
#ifndef TL_SUBJECTS_KERNEL_MARKERS_H
#define TL_SUBJECTS_KERNEL_MARKERS_H

#include "parser/import/import.h"
#include "parser/subjects/kernel/marker_text.h"

/* The emitter of `ev` wrote it. */
void tl_marker_import(tl_import *im, const tl_event *ev, const tl_marker *marker);

/* For the `mentions` of an event that does nothing else. */
tl_mention tl_marker_mention(const tl_marker *marker);

#endif
