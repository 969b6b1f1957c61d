/* Reading what `traceLua export` adds to a Perfetto trace; see protos/export.proto. */
#ifndef TL_SUBJECTS_EXPORT_EXPORTED_H
#define TL_SUBJECTS_EXPORT_EXPORTED_H

#include "parser/subjects/timeline/tracks.h"
#include "protos/track_event.pb-c.h"

/* The track of a descriptor that has the field `exported`. */
tl_track_id tl_exported_track(tl_import *im, const Pb__TrackDescriptor *descriptor);

#endif
