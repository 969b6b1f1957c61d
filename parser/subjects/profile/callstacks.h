/* The call stacks that a sequence of Perfetto's packets interns, as frames and stacks. */
#ifndef TL_SUBJECTS_PROFILE_CALLSTACKS_H
#define TL_SUBJECTS_PROFILE_CALLSTACKS_H

#include "parser/packets/lookup.h"
#include "parser/subjects/profile/stacks.h"

typedef struct {
    tl_frame_id leaf; /* the innermost frame that is not inlined; an unknown one without a stack */
    int32_t id;       /* or TL_NIL32 */
} tl_callstack;

/* TL_NO_ENTRY if the payload's sequence has no such Callstack. */
tl_entry_id tl_callstack_entry(const tl_payload *payload, uint64_t iid);

/* The stack of that entry, which may be TL_NO_ENTRY, named by the trace's symbols and deobfuscation
 * maps. `upid` is the process that it was taken in, or -1. Only for a pass that wants stacks. */
tl_callstack tl_callstack_of(tl_import *im, const tl_payload *payload, tl_entry_id entry,
                             tl_upid upid);

/* The two fields by which a message may give a stack: an InlineCallstack, and a Callstack's iid. */
typedef struct {
    uint32_t in_place, iid;
    tl_table_set harmed; /* by a stack that is malformed or not in the trace */
} tl_stack_fields;

/* The stack in the payload's own bytes. It is for every pass, and gives no ids in one that does not
 * want stacks. `pid` is 0 if it is not known. */
tl_callstack tl_callstack_in(tl_import *im, const tl_payload *payload, tl_stack_fields fields,
                             int64_t pid);

#endif
