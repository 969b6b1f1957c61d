/* Slices that are made straight from kernel events. */
#include "parser/subjects/timeline/event_slices.h"

#include <stdio.h>

void tl_slice_field_args(tl_import *im, tl_slice_id slice, const tl_event *ev, int first,
                         const char *prefix) {
    if (!tl_slice_args_wanted(im)) return;
    const char *const *names = ev->type->def->fields;
    for (int slot = first; slot < TL_HANDLER_FIELDS && names[slot]; slot++) {
        char key[64];
        snprintf(key, sizeof key, "%s%s", prefix, names[slot]);
        if (tl_event_str(ev, slot).at)
            tl_slice_arg_text(im, slice, key, tl_event_str(ev, slot));
        else if (tl_event_has(ev, slot))
            tl_slice_arg(im, slice, key, tl_event_int(ev, slot));
    }
}

tl_slice_id tl_work_begin(tl_import *im, const tl_event *ev, const char *name, const char *kind) {
    tl_slice slice = {tl_slice_text(im, tl_str_of(name)), .tag = name, .kind = kind};
    return tl_slice_begin(im, tl_thread_track(im, im->emitter), ev->ts, slice);
}

tl_slice_id tl_work_end(tl_import *im, const tl_event *ev, const char *name) {
    return tl_slice_end(im, tl_thread_track(im, im->emitter), ev->ts, name);
}
