/* Flows: arrows from one slice to another, such as from posting a task to running it. */
#ifndef TL_SUBJECTS_TIMELINE_FLOWS_H
#define TL_SUBJECTS_TIMELINE_FLOWS_H

#include "parser/subjects/timeline/slices.h"

extern tl_table_def tl_flow_table;

/* For a subject that knows both ends. Call it in every pass, or list "flow" in the event's `feeds`.
 */
void tl_flow_add(tl_import *im, tl_slice_id out, tl_slice_id in);

/* What a slice does in a flow that has an id. */
typedef enum {
    TL_FLOW_START,     /* in place of any earlier flow of that id */
    TL_FLOW_STEP,      /* the flow leads here, and goes on from here */
    TL_FLOW_PASS,      /* a step, or a start if there is no such flow */
    TL_FLOW_ARRIVE,    /* it leads here, and may lead to others from where it was */
    TL_FLOW_TERMINATE, /* it leads here, and its id is free again */

    /* A GPU's work has ids of its own. These three may come in any order. */
    TL_FLOW_GPU_SUBMIT, /* the flow leads from here to the work */
    TL_FLOW_GPU_WORK,
    TL_FLOW_GPU_WAIT, /* it leads from the work to here */
} tl_flow_role;

typedef struct {
    uint64_t id;
    tl_string_id name, category; /* part of its identity, in the older kind of flow */
    tl_flow_role role;
} tl_flow_link;

/* Links come in time order. TL_NO_SLICE is counted as a link outside any slice. */
void tl_flow_add_link(tl_import *im, const tl_flow_link *link, tl_slice_id slice);

#endif
