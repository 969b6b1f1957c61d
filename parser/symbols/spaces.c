/* A space is a treap of the addresses at which the mapping changes. After a fork, parent and child
 * share their nodes, and each copies the ones that it goes on to change. */
#include "parser/symbols/spaces.h"

typedef struct tl_space_node {
    uint64_t address;
    int32_t mapping; /* from `address` up to the next node's */
    int32_t child[2];
} node;

enum { NONE = 0, LOW = 0, HIGH = 1 };

/* A change to one space. After a failure the tree is sound but has lost nodes. */
typedef struct {
    tl_ctx *ctx;
    tl_spaces *spaces;
    int32_t own_nodes;
} edit;

static node *node_at(const edit *e, int32_t id) { return &e->spaces->nodes.at[id]; }

static int32_t add_node(const edit *e, node added) {
    size_t id = TL_MAX(e->spaces->nodes.len, (size_t)NONE + 1);
    if (id == INT32_MAX) tl_fail(e->ctx, TL_NO_MEMORY, "too many memory mappings");
    if (id == INT32_MAX || !TL_RESERVE(e->ctx, &e->spaces->nodes, id + 1)) return NONE;
    e->spaces->nodes.at[id] = added;
    e->spaces->nodes.len = id + 1;
    return (int32_t)id;
}

/* The node `id` with another child: itself, or a copy if it is shared. */
static int32_t with_child(const edit *e, int32_t id, int side, int32_t child) {
    if (node_at(e, id)->child[side] == child) return id;
    if (id < e->own_nodes) id = add_node(e, *node_at(e, id));
    if (id != NONE) node_at(e, id)->child[side] = child;
    return id;
}

/* The nodes below `address` go to parts[LOW], and those above it to parts[HIGH]. */
static void split(const edit *e, int32_t id, uint64_t address, int32_t parts[2]) {
    if (id == NONE || node_at(e, id)->address == address) {
        parts[LOW] = id == NONE ? NONE : node_at(e, id)->child[LOW];
        parts[HIGH] = id == NONE ? NONE : node_at(e, id)->child[HIGH];
        return;
    }
    int toward = node_at(e, id)->address < address ? HIGH : LOW;
    split(e, node_at(e, id)->child[toward], address, parts);
    parts[!toward] = with_child(e, id, toward, parts[!toward]);
}

static uint64_t priority(const edit *e, int32_t id) {
    return tl_hash_int(tl_hash_int(node_at(e, id)->address));
}

static int32_t join(const edit *e, int32_t low, int32_t high) {
    if (low == NONE || high == NONE) return low == NONE ? high : low;
    if (priority(e, low) > priority(e, high))
        return with_child(e, low, HIGH, join(e, node_at(e, low)->child[HIGH], high));
    return with_child(e, high, LOW, join(e, low, node_at(e, high)->child[LOW]));
}

static tl_space *stored_space(tl_ctx *ctx, tl_spaces *spaces, int32_t pid) {
    int32_t id = tl_map_get(&spaces->by_pid, (uint32_t)pid, -1);
    if (id >= 0) return &spaces->spaces.at[id];
    id = (int32_t)spaces->spaces.len;
    if (!TL_PUSH(ctx, &spaces->spaces, (tl_space){0})) return NULL;
    return tl_map_put(ctx, &spaces->by_pid, (uint32_t)pid, id) ? &spaces->spaces.at[id] : NULL;
}

void tl_spaces_map(tl_ctx *ctx, tl_spaces *spaces, int32_t pid, uint64_t start, uint64_t end,
                   int32_t mapping) {
    tl_space *space = start < end ? stored_space(ctx, spaces, pid) : NULL;
    if (!space) return;
    edit e = {ctx, spaces, space->own_nodes};
    int32_t after = tl_space_find(spaces, *space, end), at_start[2], at_end[2];
    split(&e, space->root, start, at_start);
    split(&e, at_start[HIGH], end, at_end);
    int32_t low = join(&e, at_start[LOW], add_node(&e, (node){start, mapping}));
    int32_t high = join(&e, add_node(&e, (node){end, after}), at_end[HIGH]);
    space->root = join(&e, low, high);
    space->version = ++spaces->last_version;
}

void tl_spaces_fork(tl_ctx *ctx, tl_spaces *spaces, int32_t pid, int32_t parent) {
    tl_space *original = stored_space(ctx, spaces, parent);
    if (!original) return;
    original->own_nodes = (int32_t)spaces->nodes.len;
    tl_space shared = *original, *child = stored_space(ctx, spaces, pid);
    if (child) *child = shared;
}

void tl_spaces_clear(tl_ctx *ctx, tl_spaces *spaces, int32_t pid) {
    tl_space *space = stored_space(ctx, spaces, pid);
    if (space) *space = (tl_space){0};
}

tl_space tl_space_of(const tl_spaces *spaces, int32_t pid) {
    int32_t id = tl_map_get(&spaces->by_pid, (uint32_t)pid, -1);
    return id < 0 ? (tl_space){0} : spaces->spaces.at[id];
}

int32_t tl_space_find(const tl_spaces *spaces, tl_space space, uint64_t address) {
    int32_t mapping = TL_UNMAPPED;
    for (int32_t id = space.root; id != NONE;) {
        const node *here = &spaces->nodes.at[id];
        if (here->address <= address) mapping = here->mapping;
        id = here->child[here->address <= address ? HIGH : LOW];
    }
    return mapping;
}

void tl_spaces_free(tl_spaces *spaces) {
    tl_unref(spaces->nodes.at);
    tl_unref(spaces->spaces.at);
    tl_map_free(&spaces->by_pid);
}
