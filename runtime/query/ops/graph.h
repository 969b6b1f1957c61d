/* The operators on a directed graph, such as a heap's objects and references. None recurses. */
#ifndef TL_QUERY_GRAPH_H
#define TL_QUERY_GRAPH_H

#include "runtime/query/ops/query.h"

/* `nodes` and `roots` have a column `id`, and the columns `from` and `to` of `edges` hold such ids.
 * An edge or a root that names no node is ignored. */
typedef struct {
    tl_table *nodes, *edges, *roots;
    const char *from, *to;
} tl_graph_tables;

/* The reachable nodes, with `dominator_id`, `retained_NAME` for each of `sums` and, if there are
 * keys, `outermost`. */
tl_table *tl_query_dominators(tl_ctx *ctx, const tl_graph_tables *tables, tl_names sums,
                              tl_names by);

/* The nodes on a shortest path to each of `targets`, with the edges that lead to them. */
tl_table *tl_query_shortest_paths(tl_ctx *ctx, const tl_graph_tables *tables,
                                  const tl_table *targets);

/* The rest is for those two. */

/* Nodes are known by their rows. One more node, `top`, comes after them and leads to each root. */
typedef struct {
    int32_t top;
    int32_t *starts;  /* where each node's edges start in the next two, and then the end */
    int32_t *targets; /* in the order of the rows of `edges` */
    int32_t *rows;    /* of `edges`, or TL_NIL32 from `top`; NULL unless they were asked for */
} tl_graph;

/* Reference-counted. */
tl_graph *tl_graph_new(tl_ctx *ctx, const tl_graph_tables *tables, bool with_rows);

/* A block with the node that each cell of a column names, or TL_NIL32. */
int32_t *tl_graph_nodes_in(tl_ctx *ctx, const tl_table *nodes, const tl_table *table,
                           const char *column);

/* A column of the ids of these rows of `table`. */
tl_column *tl_graph_ids(tl_ctx *ctx, const tl_table *table, int32_t *rows, size_t len);

#endif
