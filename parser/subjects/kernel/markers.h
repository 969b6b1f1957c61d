/* Markers in the style of atrace, whether they were written as text or as a driver's event. */
#ifndef TL_SUBJECTS_KERNEL_MARKERS_H
#define TL_SUBJECTS_KERNEL_MARKERS_H

#include "parser/import/import.h"

typedef struct {
    char kind;
    int32_t tgid;
    tl_str name, track;
    int64_t value; /* a counter's, or the cookie */
} tl_marker;

/* The emitter of `ev` wrote it. */
void tl_marker_import(tl_import *im, const tl_event *ev, const tl_marker *marker);

#endif
