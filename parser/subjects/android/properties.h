/* The tracks of the device's state, which system properties start and markers go on with. */
#ifndef TL_SUBJECTS_ANDROID_PROPERTIES_H
#define TL_SUBJECTS_ANDROID_PROPERTIES_H

#include "parser/subjects/timeline/tracks.h"

extern const tl_track_def tl_device_counter, tl_device_state;

#endif
