/* Stacks are paths in a tree of frames, so those with the same callers share them. The tables show
 * each path at length, as views that hold only a frame's number in a row. */
#include "parser/subjects/profile/stacks.h"

extern tl_subject tl_stacks_subject;

typedef struct {
    int64_t ip, offset;
    int32_t stack_id, depth, code_id, function_id;
    tl_string_id symbol, dso, location;
} stack_frame_row;

#define TL_ROW stack_frame_row
static const tl_column_def stack_frame_columns[] = {
    TL_ID_COLUMN(stack_id, "The stack"),
    TL_INT_COLUMN(depth, "", "0 is the leaf"),
    TL_CODE_COLUMNS,
    {0},
};
#undef TL_ROW

tl_table_def tl_stack_frame_table = {
    .name = "stack_frame",
    .doc = "The frames of each distinct call stack.",
    .row_size = sizeof(stack_frame_row),
    .columns = stack_frame_columns,
    .needs = "sample",
    .sources = "sample",
    .rows_from = "sample",
};

/* What a view stores of each row. */
typedef struct {
    int32_t stack_id, depth, code_id;
} path_row;

#define TL_ROW path_row
static const tl_column_def path_columns[] = {
    TL_ID_COLUMN(stack_id, ""),
    TL_INT_COLUMN(depth, "", ""),
    TL_ID_COLUMN(code_id, ""),
    {0},
};
#undef TL_ROW

static const tl_table_def path_table = {
    .row_size = sizeof(path_row), .columns = path_columns, .packed = true};

/* Node 0 stands for the caller of every outermost frame. */
enum { ROOT = 0 };

typedef struct {
    int32_t parent;
    tl_frame_id frame;
} node;

typedef struct {
    TL_VEC(node) nodes;
    int32_t *children; /* a hash table of nodes by their parent and frame; ROOT is a free slot */
    size_t slots;
    TL_VEC(int32_t) leaves; /* by stack_id */
    tl_map by_hash;         /* of all a stack's frames; those of one hash take the keys after it */
} tree;

static void destroy(void *state) {
    tree *t = state;
    tl_unref(t->nodes.at);
    tl_unref(t->children);
    tl_unref(t->leaves.at);
    tl_map_free(&t->by_hash);
}

static int32_t *slot_of(const tree *t, node wanted) {
    size_t at = tl_hash_int(tl_map_key(wanted.parent, wanted.frame)) >> 32;
    for (;; at++) {
        int32_t *slot = &t->children[at & (t->slots - 1)];
        const node *held = &t->nodes.at[*slot];
        if (*slot == ROOT || (held->parent == wanted.parent && held->frame == wanted.frame))
            return slot;
    }
}

/* Makes room for `more` nodes. */
static bool reserve(tl_ctx *ctx, tree *t, size_t more) {
    if (!TL_EXTEND(ctx, &t->nodes, ROOT + 1)) return false;
    size_t count = t->nodes.len + more;
    if (count > TL_MAX_ROWS / 2) return tl_fail(ctx, TL_NO_MEMORY, "too many distinct stacks");
    if (!TL_RESERVE(ctx, &t->nodes, count)) return false;
    if (count < t->slots / 4 * 3) return true;

    size_t slots = 1024;
    while (slots / 4 * 3 <= count) slots *= 2;
    tl_unref(t->children);
    t->children = tl_zeros(ctx, slots, sizeof *t->children);
    t->slots = t->children ? slots : 0;
    if (!t->children) return false;
    for (size_t id = ROOT + 1; id < t->nodes.len; id++) *slot_of(t, t->nodes.at[id]) = (int32_t)id;
    return true;
}

static bool add_stack(tl_ctx *ctx, tree *t, const tl_frame_id *frames, size_t count) {
    if (!reserve(ctx, t, count)) return false;
    int32_t parent = ROOT;
    for (size_t depth = count; depth > 0; depth--) {
        node child = {parent, frames[depth - 1]};
        int32_t *slot = slot_of(t, child);
        if (*slot == ROOT) {
            *slot = (int32_t)t->nodes.len;
            t->nodes.at[t->nodes.len++] = child;
        }
        parent = *slot;
    }
    return TL_PUSH(ctx, &t->leaves, parent);
}

static bool is_path(const tree *t, int32_t at, const tl_frame_id *frames, size_t count) {
    for (size_t depth = 0; depth < count; depth++) {
        if (at == ROOT || t->nodes.at[at].frame != frames[depth]) return false;
        at = t->nodes.at[at].parent;
    }
    return at == ROOT;
}

int32_t tl_stack_intern(tl_import *im, const tl_frame_id *frames, size_t count) {
    if (!count || !tl_stacks_wanted(im)) return TL_NIL32;
    tree *t = tl_state(im, &tl_stacks_subject);
    uint64_t key = tl_hash_bytes(frames, count * sizeof *frames);
    for (int32_t id; (id = tl_map_get(&t->by_hash, key, -1)) >= 0; key++)
        if (is_path(t, t->leaves.at[id], frames, count)) return id;
    int32_t id = (int32_t)t->leaves.len;
    if (!add_stack(im->ctx, t, frames, count)) return TL_NIL32;
    return tl_map_put(im->ctx, &t->by_hash, key, id) ? id : TL_NIL32;
}

static void list_frames(tl_import *im, const tree *t) {
    tl_rows paths = tl_rows_of(&path_table);
    for (size_t stack = 0; stack < t->leaves.len && tl_ctx_ok(im->ctx); stack++) {
        int32_t depth = 0;
        for (int32_t at = t->leaves.at[stack]; at != ROOT; at = t->nodes.at[at].parent) {
            path_row *row = tl_rows_append(im->ctx, &paths);
            if (row) *row = (path_row){(int32_t)stack, depth++, t->nodes.at[at].frame};
        }
    }
    tl_frames_view(im, &tl_stack_frame_table, &paths, tl_named_frames(im));
    tl_rows_free(&paths);
}

static void finish(tl_import *im, void *state) {
    tree *t = state;
    tl_unref(t->children);
    t->children = NULL;
    if (tl_import_wants(im, &tl_stack_frame_table)) list_frames(im, t);
}

static const tl_recipe recipes[] = {
    {"stack_frame", TL_SAMPLING},
    {0},
};

tl_subject tl_stacks_subject = {
    .name = "stacks",
    .tables = TL_TABLES(&tl_stack_frame_table),
    .recipes = recipes,
    .state_size = sizeof(tree),
    .finish = finish,
    .destroy = destroy,
};
