/* The call stacks that a sequence interns, as rows of `stack_frame`. */
#ifndef TL_FORMATS_PERFETTO_CALLSTACKS_H
#define TL_FORMATS_PERFETTO_CALLSTACKS_H

#include "parser/packets/lookup.h"
#include "parser/subjects/profile/samples.h"

/* Sets a sample's leaf and stack from the bytes of a Callstack, which may be absent. Only for a
 * pass that wants stacks. */
void tl_callstack_resolve(tl_import *im, const tl_payload *payload, tl_wire callstack,
                          tl_sample *sample);

#endif
