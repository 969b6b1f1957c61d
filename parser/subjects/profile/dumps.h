/* Unwinding a copy of a thread's stack, by the mappings of its time and the files on this machine.
 */
#ifndef TL_SUBJECTS_PROFILE_DUMPS_H
#define TL_SUBJECTS_PROFILE_DUMPS_H

#include "parser/subjects/profile/mappings.h"
#include "parser/symbols/unwind.h"

/* Appends the frames, innermost first. As in perf, a caller's `ip` is its return address less one,
 * which lies within the call. Returns whether the outermost frame was reached. */
bool tl_dump_unwind(tl_import *im, tl_space space, tl_unwinder *unwinder, tl_frame_list *frames);

/* Whether the function at `pc` still has its return address in the link register. */
bool tl_dump_returns_by_register(tl_import *im, tl_space space, const tl_architecture *architecture,
                                 uint64_t pc);

#endif
