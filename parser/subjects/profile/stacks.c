/* Stacks are paths in a tree of frames, so those with the same callers share them. The tree is two
 * hidden tables, from which stack_frames.c makes those that scripts see. */
#include "parser/subjects/profile/stacks.h"

extern tl_subject tl_stacks_subject;

typedef struct {
    int32_t parent;
    tl_frame_id frame;
} node;

#define TL_ROW node
static const tl_column_def node_columns[] = {
    TL_ID_COLUMN(parent, ""), TL_ID_COLUMN(frame, ""), {0}};
#undef TL_ROW

tl_table_def tl_stack_node_table = {
    .name = "stack_node",
    .doc = "A frame, under the node of its caller.",
    .row_size = sizeof(node),
    .columns = node_columns,
    .built = TL_ONLY_IF_ASKED,
    .needs = "stack",
    .rows_from = "sample stack_frame",
    .hidden = true,
};

typedef struct {
    int32_t leaf;
} stack_row;

#define TL_ROW stack_row
static const tl_column_def stack_columns[] = {TL_ID_COLUMN(leaf, ""), {0}};
#undef TL_ROW

tl_table_def tl_stack_table = {
    .name = "stack",
    .doc = "The innermost node of each stack, by its stack_id.",
    .row_size = sizeof(stack_row),
    .columns = stack_columns,
    .built = TL_ONLY_IF_ASKED,
    .needs = "stack_node",
    .rows_from = "sample stack_frame",
    .hidden = true,
};

typedef struct {
    tl_rows *nodes, *stacks;
    tl_map branches; /* the nodes that are not right after their parent, by that and their frame */
    tl_map by_hash;  /* of all a stack's frames; those of one hash take the keys after it */
} tree;

static void begin(tl_import *im, void *state) {
    tree *t = state;
    t->nodes = tl_import_rows(im, &tl_stack_node_table);
    t->stacks = tl_import_rows(im, &tl_stack_table);
}

static void destroy(void *state) {
    tree *t = state;
    tl_map_free(&t->branches);
    tl_map_free(&t->by_hash);
}

static node node_at(const tree *t, int32_t id) { return ((const node *)t->nodes->structs)[id]; }

static bool add_node(tl_ctx *ctx, tree *t, node added) {
    node *row = tl_rows_append(ctx, t->nodes);
    if (row) *row = added;
    return row != NULL;
}

/* TL_ROOT_NODE if there is none. */
static int32_t child_of(const tree *t, int32_t parent, tl_frame_id frame) {
    int32_t next = parent + 1;
    if ((size_t)next < t->nodes->len && node_at(t, next).parent == parent &&
        node_at(t, next).frame == frame)
        return next;
    return tl_map_get(&t->branches, tl_map_key(parent, frame), TL_ROOT_NODE);
}

/* What a stack adds to the tree is one run of nodes, so only the first has to go in the map. */
static bool add_stack(tl_ctx *ctx, tree *t, const tl_frame_id *frames, size_t count) {
    if (!t->nodes->len && !add_node(ctx, t, (node){TL_NIL32, TL_NIL32})) return false;
    int32_t parent = TL_ROOT_NODE;
    for (; count > 0; count--) {
        int32_t child = child_of(t, parent, frames[count - 1]);
        if (child == TL_ROOT_NODE) break;
        parent = child;
    }
    for (; count > 0; count--) {
        int32_t id = (int32_t)t->nodes->len;
        if (!add_node(ctx, t, (node){parent, frames[count - 1]})) return false;
        uint64_t key = tl_map_key(parent, frames[count - 1]);
        if (id != parent + 1 && !tl_map_put(ctx, &t->branches, key, id)) return false;
        parent = id;
    }
    stack_row *row = tl_rows_append(ctx, t->stacks);
    if (row) row->leaf = parent;
    return row != NULL;
}

static bool has_frames(const tree *t, int32_t stack, const tl_frame_id *frames, size_t count) {
    int32_t at = ((const stack_row *)t->stacks->structs)[stack].leaf;
    for (size_t depth = 0; depth < count; depth++) {
        if (at == TL_ROOT_NODE || node_at(t, at).frame != frames[depth]) return false;
        at = node_at(t, at).parent;
    }
    return at == TL_ROOT_NODE;
}

int32_t tl_stack_intern(tl_import *im, const tl_frame_id *frames, size_t count) {
    if (!count || !tl_stacks_wanted(im)) return TL_NIL32;
    tree *t = tl_state(im, &tl_stacks_subject);
    uint64_t key = tl_hash_bytes(frames, count * sizeof *frames);
    for (int32_t id; (id = tl_map_get(&t->by_hash, key, -1)) >= 0; key++)
        if (has_frames(t, id, frames, count)) return id;
    int32_t id = (int32_t)t->stacks->len;
    if (!add_stack(im->ctx, t, frames, count)) return TL_NIL32;
    return tl_map_put(im->ctx, &t->by_hash, key, id) ? id : TL_NIL32;
}

tl_subject tl_stacks_subject = {
    .name = "stacks",
    .tables = TL_TABLES(&tl_stack_table, &tl_stack_node_table),
    .state_size = sizeof(tree),
    .begin = begin,
    .destroy = destroy,
};
