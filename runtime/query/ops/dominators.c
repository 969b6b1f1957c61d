/* Dominators, by Lengauer and Tarjan's algorithm with path compression, in O(m log n) time.
 *
 * The work is on *numbers*: the order in which a depth-first walk from the graph's `top`, number 0,
 * meets the nodes. A dominator has a lower number than what it dominates. */
#include "runtime/query/core/convert.h"
#include "runtime/query/ops/combine.h"
#include "runtime/query/ops/graph.h"
#include "runtime/query/ops/timeline.h"

enum { NONE = TL_NIL32 };

typedef struct {
    int32_t count;      /* of numbers */
    int32_t *number;    /* by node, or NONE */
    int32_t *node;      /* by number, like the rest */
    int32_t *dominator; /* the immediate one; until it is found, the parent in the walk */
} tree;

static void destroy_tree(void *block) {
    tree *t = block;
    tl_unref(t->number);
    tl_unref(t->node);
    tl_unref(t->dominator);
}

static tree *number_nodes(tl_ctx *ctx, const tl_graph *graph) {
    size_t most = (size_t)graph->top + 1;
    TL_AUTO tree *t = tl_new(ctx, sizeof *t, destroy_tree);
    if (!t) return NULL;
    t->number = tl_nil_rows(ctx, most);
    t->node = tl_array(ctx, most, sizeof *t->node);
    t->dominator = tl_array(ctx, most, sizeof *t->dominator);
    TL_AUTO int32_t *next_edge = tl_array(ctx, most, sizeof *next_edge);
    if (!tl_ctx_ok(ctx)) return NULL;

    t->count = 1;
    t->number[graph->top] = 0;
    t->node[0] = graph->top;
    t->dominator[0] = NONE;
    next_edge[0] = graph->starts[graph->top];
    for (int32_t at = 0; at != NONE;) {
        if (next_edge[at] == graph->starts[t->node[at] + 1]) {
            at = t->dominator[at];
            continue;
        }
        int32_t target = graph->targets[next_edge[at]++];
        if (t->number[target] != NONE) continue;
        t->number[target] = t->count;
        t->node[t->count] = target;
        t->dominator[t->count] = at;
        next_edge[t->count] = graph->starts[target];
        at = t->count++;
    }
    return tl_ref(t);
}

typedef struct {
    int32_t semi;     /* its semidominator */
    int32_t ancestor; /* in the forest of those that are done */
    int32_t best;     /* the one with the least `semi` from it up to that ancestor, exclusive */
    int32_t waiting;  /* the first of those whose semidominator it is; once it is done, the next */
} vertex;

typedef struct {
    vertex *vertices;
    int32_t *starts, *sources; /* the edges into each number, but for that from its parent */
    int32_t *path;
} search;

static void destroy_search(void *block) {
    search *s = block;
    tl_unref(s->vertices);
    tl_unref(s->starts);
    tl_unref(s->sources);
    tl_unref(s->path);
}

static bool reverse_edges(tl_ctx *ctx, const tl_graph *graph, const tree *t, search *s) {
    if (!(s->starts = tl_zeros(ctx, (size_t)t->count + 1, sizeof *s->starts))) return false;
    TL_AUTO int32_t *sources = tl_array(ctx, graph->starts[graph->top + 1], sizeof *sources);
    TL_AUTO int32_t *targets = tl_array(ctx, graph->starts[graph->top + 1], sizeof *targets);
    if (!sources || !targets) return false;
    size_t len = 0;
    for (int32_t node = 0; node <= graph->top; node++) {
        int32_t source = t->number[node];
        if (source == NONE) continue;
        for (int32_t edge = graph->starts[node]; edge < graph->starts[node + 1]; edge++) {
            int32_t target = t->number[graph->targets[edge]];
            if (t->dominator[target] == source) continue;
            sources[len] = source;
            targets[len++] = target;
            s->starts[target]++;
        }
    }
    for (int32_t at = 0; at < t->count; at++) s->starts[at + 1] += s->starts[at];
    if (!(s->sources = tl_array(ctx, len, sizeof *s->sources))) return false;
    for (size_t i = 0; i < len; i++) s->sources[--s->starts[targets[i]]] = sources[i];
    return true;
}

/* Of the vertices from `start` up to the root of its tree in the forest, exclusive, the one with
 * the least semidominator. Those from `done` on are in the forest, and `start` is one of them. */
static int32_t least_above(const search *s, int32_t start, int32_t done) {
    vertex *v = s->vertices;
    size_t len = 0;
    for (int32_t at = start; v[at].ancestor >= done; at = v[at].ancestor) s->path[len++] = at;
    while (len > 0) {
        vertex *below = &v[s->path[--len]];
        const vertex *above = &v[below->ancestor];
        if (v[above->best].semi < v[below->best].semi) below->best = above->best;
        below->ancestor = above->ancestor;
    }
    return v[start].best;
}

static void settle(const search *s, tree *t, int32_t at) {
    vertex *v = s->vertices;
    int32_t parent = t->dominator[at], semi = parent;
    for (int32_t edge = s->starts[at]; edge < s->starts[at + 1]; edge++) {
        int32_t source = s->sources[edge];
        if (source > at) source = v[least_above(s, source, at + 1)].semi;
        semi = TL_MIN(semi, source);
    }
    v[at] = (vertex){.semi = semi, .ancestor = parent, .best = at, .waiting = v[semi].waiting};
    v[semi].waiting = at;

    /* Each gets its dominator, or else a vertex that has the same one. */
    for (int32_t each = v[parent].waiting; each != NONE; each = v[each].waiting) {
        int32_t least = least_above(s, each, at);
        t->dominator[each] = v[least].semi < parent ? least : parent;
    }
    v[parent].waiting = NONE;
}

static bool find_dominators(tl_ctx *ctx, const tl_graph *graph, tree *t) {
    TL_AUTO search *s = tl_new(ctx, sizeof *s, destroy_search);
    if (!s || !reverse_edges(ctx, graph, t, s)) return false;
    s->vertices = tl_array(ctx, t->count, sizeof *s->vertices);
    s->path = tl_array(ctx, t->count, sizeof *s->path);
    if (!tl_ctx_ok(ctx)) return false;
    for (int32_t at = 0; at < t->count; at++) s->vertices[at].waiting = NONE;
    for (int32_t at = t->count - 1; at > 0; at--) {
        if (at % TL_BLOCK == 0 && !tl_ctx_ok(ctx)) return false;
        settle(s, t, at);
    }
    for (int32_t at = 1; at < t->count; at++)
        if (t->dominator[at] != s->vertices[at].semi)
            t->dominator[at] = t->dominator[t->dominator[at]];
    return true;
}

static tree *tree_of(tl_ctx *ctx, const tl_graph_tables *tables) {
    TL_AUTO tl_graph *graph = tl_graph_new(ctx, tables, false);
    TL_AUTO tree *t = graph ? number_nodes(ctx, graph) : NULL;
    return t && find_dominators(ctx, graph, t) ? tl_ref(t) : NULL;
}

/* --- The columns. Each has a row for every node, of which the reachable are taken at the end. ---
 */

static tl_column *dominator_ids(tl_ctx *ctx, const tree *t, const tl_table *nodes) {
    TL_AUTO int32_t *rows = tl_nil_rows(ctx, nodes->len);
    if (!rows) return NULL;
    for (size_t row = 0; row < nodes->len; row++) {
        int32_t at = t->number[row];
        if (at != NONE && t->dominator[at] != 0) rows[row] = t->node[t->dominator[at]];
    }
    return tl_graph_ids(ctx, nodes, rows, nodes->len);
}

static tl_column *retained(tl_ctx *ctx, const tree *t, const tl_table *nodes, const char *name) {
    TL_AUTO tl_column *own = tl_query_integers(ctx, nodes, name);
    TL_AUTO tl_cell *cells = own ? tl_column_cells(ctx, own) : NULL;
    TL_AUTO tl_cell *sums = cells ? tl_zeros(ctx, t->count, sizeof *sums) : NULL;
    if (!sums) return NULL;
    for (size_t row = 0; row < nodes->len; row++)
        if (t->number[row] != NONE && cells[row] != TL_NIL) sums[t->number[row]] = cells[row];
    for (int32_t at = t->count - 1; at > 0; at--) {
        if (t->dominator[at] == 0 || sums[at] == 0) continue;
        tl_cell *sum = &sums[t->dominator[at]];
        if (__builtin_add_overflow(*sum, sums[at], sum) || *sum == TL_NIL) {
            tl_fail(ctx, TL_MISUSE, "the sum of '%s' does not fit in 64 bits", name);
            return NULL;
        }
    }
    for (size_t row = 0; row < nodes->len; row++)
        if (t->number[row] != NONE) cells[row] = sums[t->number[row]];
    tl_kind kind = own->kind;
    kind.type = TL_INT;
    TL_AUTO tl_column *wide = tl_column_of_cells(ctx, kind, cells, nodes->len);
    return wide ? tl_column_pack(ctx, wide) : NULL;
}

/* Walks the tree of dominators, with a count in `open` of how many of each group it is under. */
static void walk_tree(const tree *t, const int32_t *group, int32_t *first_child,
                      int32_t *next_sibling, int32_t *open, int8_t *is_outermost) {
    for (int32_t at = t->count - 1; at > 0; at--) {
        next_sibling[at] = first_child[t->dominator[at]];
        first_child[t->dominator[at]] = at;
    }
    for (int32_t at = first_child[0]; at != NONE;) {
        is_outermost[at] = (int8_t)(open[group[at]]++ == 0);
        if (first_child[at] != NONE) {
            at = first_child[at];
            continue;
        }
        for (; at != 0; at = t->dominator[at]) {
            open[group[at]]--;
            if (next_sibling[at] != NONE) break;
        }
        at = at == 0 ? NONE : next_sibling[at];
    }
}

static tl_column *outermost(tl_ctx *ctx, const tree *t, const tl_table *nodes, tl_names by) {
    TL_AUTO tl_groups *groups = tl_groups_of(ctx, nodes, by);
    if (!groups) return NULL;
    TL_AUTO int32_t *group = tl_array(ctx, t->count, sizeof *group);
    TL_AUTO int32_t *first_child = tl_nil_rows(ctx, t->count);
    TL_AUTO int32_t *next_sibling = tl_array(ctx, t->count, sizeof *next_sibling);
    TL_AUTO int32_t *open = tl_zeros(ctx, groups->count, sizeof *open);
    TL_AUTO int8_t *by_number = tl_zeros(ctx, t->count, sizeof *by_number);
    TL_AUTO int8_t *by_row = tl_zeros(ctx, nodes->len, sizeof *by_row);
    if (!tl_ctx_ok(ctx)) return NULL;
    for (size_t row = 0; row < nodes->len; row++)
        if (t->number[row] != NONE) group[t->number[row]] = groups->of_row[row];
    walk_tree(t, group, first_child, next_sibling, open, by_number);
    for (size_t row = 0; row < nodes->len; row++)
        if (t->number[row] != NONE) by_row[row] = by_number[t->number[row]];
    return tl_column_wrap(ctx, (tl_kind){TL_BOOL}, nodes->len, by_row, 0, 1, 1);
}

tl_table *tl_query_dominators(tl_ctx *ctx, const tl_graph_tables *tables, tl_names sums,
                              tl_names by) {
    const tl_table *nodes = tables->nodes;
    TL_AUTO tree *t = tree_of(ctx, tables);
    TL_AUTO tl_table *all = t ? tl_table_copy(ctx, nodes) : NULL;
    if (!all || !tl_query_add(ctx, all, "dominator_id", dominator_ids(ctx, t, nodes))) return NULL;
    for (size_t i = 0; i < sums.len; i++) {
        TL_AUTO char *name = tl_format(ctx, "retained_%s", sums.at[i]);
        if (!name || !tl_query_add(ctx, all, name, retained(ctx, t, nodes, sums.at[i])))
            return NULL;
    }
    if (by.len && !tl_query_add(ctx, all, "outermost", outermost(ctx, t, nodes, by))) return NULL;

    TL_AUTO int32_t *rows = tl_array(ctx, (size_t)t->count - 1, sizeof *rows);
    if (!rows) return NULL;
    size_t len = 0;
    for (size_t row = 0; row < nodes->len; row++)
        if (t->number[row] != NONE) rows[len++] = (int32_t)row;
    return tl_query_take(ctx, all, rows, len);
}
