/* A graph's edges laid out by node, and its shortest paths. */
#include "runtime/query/ops/graph.h"

#include "runtime/query/core/convert.h"
#include "runtime/query/ops/combine.h"
#include "runtime/query/ops/ids.h"
#include "runtime/query/ops/timeline.h"

static void destroy_graph(void *block) {
    tl_graph *graph = block;
    tl_unref(graph->starts);
    tl_unref(graph->targets);
    tl_unref(graph->rows);
}

int32_t *tl_graph_nodes_in(tl_ctx *ctx, const tl_table *nodes, const tl_table *table,
                           const char *column) {
    TL_AUTO tl_column *own = tl_query_integers(ctx, nodes, "id");
    TL_AUTO tl_column *ids = own ? tl_query_integers(ctx, table, column) : NULL;
    return ids ? tl_rows_with_ids(ctx, ids, nodes) : NULL;
}

tl_column *tl_graph_ids(tl_ctx *ctx, const tl_table *table, int32_t *rows, size_t len) {
    TL_AUTO tl_column *index = tl_column_of_rows(ctx, rows, len);
    TL_AUTO tl_column *ids =
        index ? tl_column_view(ctx, tl_table_column(table, "id"), index) : NULL;
    return ids ? tl_column_with_unit(ctx, ids, "id") : NULL;
}

/* `starts` holds each node's end, and so becomes its start as its edges are put in backwards. */
static void put_edge(tl_graph *graph, int32_t from, int32_t to, int32_t row) {
    if (from == TL_NIL32 || to == TL_NIL32) return;
    int32_t place = --graph->starts[from];
    graph->targets[place] = to;
    if (graph->rows) graph->rows[place] = row;
}

tl_graph *tl_graph_new(tl_ctx *ctx, const tl_graph_tables *tables, bool with_rows) {
    const tl_table *nodes = tables->nodes;
    size_t edge_count = tables->edges->len, root_count = tables->roots->len;
    if (!tl_check_rows(ctx, nodes->len + 2) || !tl_check_rows(ctx, edge_count + root_count))
        return NULL;
    TL_AUTO int32_t *from = tl_graph_nodes_in(ctx, nodes, tables->edges, tables->from);
    TL_AUTO int32_t *to = from ? tl_graph_nodes_in(ctx, nodes, tables->edges, tables->to) : NULL;
    TL_AUTO int32_t *roots = to ? tl_graph_nodes_in(ctx, nodes, tables->roots, "id") : NULL;
    TL_AUTO tl_graph *graph = roots ? tl_new(ctx, sizeof *graph, destroy_graph) : NULL;
    if (!graph || !(graph->starts = tl_zeros(ctx, nodes->len + 2, sizeof *graph->starts)))
        return NULL;
    graph->top = (int32_t)nodes->len;

    for (size_t edge = 0; edge < edge_count; edge++)
        if (from[edge] != TL_NIL32 && to[edge] != TL_NIL32) graph->starts[from[edge]]++;
    for (size_t root = 0; root < root_count; root++)
        if (roots[root] != TL_NIL32) graph->starts[graph->top]++;
    for (int32_t node = 0; node <= graph->top; node++)
        graph->starts[node + 1] += graph->starts[node];

    size_t kept = (size_t)graph->starts[graph->top + 1];
    if (!(graph->targets = tl_array(ctx, kept, sizeof *graph->targets))) return NULL;
    if (with_rows && !(graph->rows = tl_array(ctx, kept, sizeof *graph->rows))) return NULL;
    for (size_t edge = edge_count; edge-- > 0;)
        put_edge(graph, from[edge], to[edge], (int32_t)edge);
    for (size_t root = root_count; root-- > 0;) put_edge(graph, graph->top, roots[root], TL_NIL32);
    return tl_ref(graph);
}

typedef struct {
    int32_t *parent, *edge; /* by node: how it was first reached; a parent of TL_NIL32 is never */

    /* The result, by its row. */
    TL_VEC(int32_t) nodes;
    TL_VEC(int32_t) edges;
    TL_VEC(int32_t) targets;
    TL_VEC(tl_cell) distances;
} paths;

static void destroy_paths(void *block) {
    paths *found = block;
    tl_unref(found->parent);
    tl_unref(found->edge);
    tl_unref(found->nodes.at);
    tl_unref(found->edges.at);
    tl_unref(found->targets.at);
    tl_unref(found->distances.at);
}

/* Breadth first. */
static bool search(tl_ctx *ctx, const tl_graph *graph, paths *found) {
    size_t count = (size_t)graph->top + 1;
    found->parent = tl_nil_rows(ctx, count);
    found->edge = tl_array(ctx, count, sizeof *found->edge);
    TL_AUTO int32_t *queue = tl_array(ctx, count, sizeof *queue);
    if (!tl_ctx_ok(ctx)) return false;
    queue[0] = graph->top;
    for (size_t next = 0, len = 1; next < len; next++) {
        int32_t node = queue[next];
        for (int32_t at = graph->starts[node]; at < graph->starts[node + 1]; at++) {
            int32_t target = graph->targets[at];
            if (found->parent[target] != TL_NIL32) continue;
            found->parent[target] = node;
            found->edge[target] = graph->rows[at];
            queue[len++] = target;
        }
    }
    return true;
}

static bool add_path(tl_ctx *ctx, paths *found, int32_t top, int32_t target) {
    if (target == TL_NIL32 || found->parent[target] == TL_NIL32) return true;
    size_t first = found->nodes.len, end = first;
    for (int32_t node = target; node != top; node = found->parent[node]) end++;
    if (!tl_ctx_ok(ctx) || !tl_check_rows(ctx, end) || !TL_EXTEND(ctx, &found->nodes, end) ||
        !TL_EXTEND(ctx, &found->edges, end) || !TL_EXTEND(ctx, &found->targets, end) ||
        !TL_EXTEND(ctx, &found->distances, end))
        return false;
    for (int32_t node = target; node != top; node = found->parent[node]) {
        end--;
        found->nodes.at[end] = node;
        found->edges.at[end] = found->edge[node];
        found->targets.at[end] = target;
        found->distances.at[end] = (tl_cell)(end - first);
    }
    return true;
}

tl_table *tl_query_shortest_paths(tl_ctx *ctx, const tl_graph_tables *tables,
                                  const tl_table *targets) {
    TL_AUTO tl_graph *graph = tl_graph_new(ctx, tables, true);
    TL_AUTO int32_t *ends = graph ? tl_graph_nodes_in(ctx, tables->nodes, targets, "id") : NULL;
    TL_AUTO paths *found = ends ? tl_new(ctx, sizeof *found, destroy_paths) : NULL;
    if (!found || !search(ctx, graph, found)) return NULL;
    for (size_t row = 0; row < targets->len; row++)
        if (!add_path(ctx, found, graph->top, ends[row])) return NULL;

    size_t len = found->nodes.len;
    TL_AUTO tl_table *result = tl_combine_left(ctx, tables->nodes, found->nodes.at, len);
    const char *ends_of_edge[] = {tables->from, tables->to};
    tl_sides sides = {.left = tables->nodes, .right = tables->edges, .prefix = "edge_"};
    bool ok = result &&
              tl_query_add(ctx, result, "target_id",
                           tl_graph_ids(ctx, tables->nodes, found->targets.at, len)) &&
              tl_query_add(ctx, result, "distance",
                           tl_column_of_cells(ctx, (tl_kind){TL_INT}, found->distances.at, len)) &&
              tl_combine_right(ctx, result, &sides, found->edges.at, (tl_names){ends_of_edge, 2});
    return ok ? tl_ref(result) : NULL;
}
