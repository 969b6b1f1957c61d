/* The call stacks that a sequence interns, as rows of `stack_frame`. */
#ifndef TL_PERFETTO_CALLSTACKS_H
#define TL_PERFETTO_CALLSTACKS_H

#include "parser/import/samples.h"
#include "parser/perfetto/lookup.h"

/* Sets a sample's leaf and stack from the bytes of a Callstack, which may be absent. Only for a
 * pass that wants samples. */
void tl_callstack_resolve(tl_import *im, const tl_payload *payload, tl_wire callstack,
                          tl_sample *sample);

#endif
