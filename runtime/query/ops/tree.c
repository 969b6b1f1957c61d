/* Walks from slice to slice: `ancestors` and `descendants` along parent_id, and `following` and
 * `preceding` along flows.
 *
 * The links are those of the whole trace, so that a slice which a window leaves out does not cut
 * the tree. The rows that come back are the window's. */
#include "parser/subjects/timeline/flows.h"
#include "runtime/query/core/convert.h"
#include "runtime/query/ops/combine.h"
#include "runtime/query/ops/ids.h"
#include "runtime/query/ops/timeline.h"

enum { NO_ROW = TL_NIL32 };

/* Each block has an entry for each row of the whole trace's slices. */
typedef struct {
    size_t len;
    int32_t *parent;
    int32_t *first_child, *next_sibling; /* only for a walk down */
    int32_t *shown;                      /* its row in the window; NULL without a window */

    /* Only for a walk along flows, which are in a list for each slice that they lead from. */
    int32_t *first_flow;
    int32_t *next_flow, *target; /* by flow */
    int32_t *reached_by;         /* the latest row of the input that led to it */
    int32_t *queue;              /* one longer */
} tree;

/* The result so far: a row of the slices, and the row of the input that led to it. */
typedef struct {
    TL_VEC(int32_t) slices;
    TL_VEC(int32_t) origins;
} found;

static void destroy_tree(void *block) {
    tree *links = block;
    tl_unref(links->parent);
    tl_unref(links->first_child);
    tl_unref(links->next_sibling);
    tl_unref(links->shown);
    tl_unref(links->first_flow);
    tl_unref(links->next_flow);
    tl_unref(links->target);
    tl_unref(links->reached_by);
    tl_unref(links->queue);
}

static void destroy_found(void *block) {
    found *rows = block;
    tl_unref(rows->slices.at);
    tl_unref(rows->origins.at);
}

static bool link_children(tl_ctx *ctx, tree *links) {
    links->first_child = tl_nil_rows(ctx, links->len);
    links->next_sibling = tl_nil_rows(ctx, links->len);
    if (!links->first_child || !links->next_sibling) return false;
    for (size_t row = links->len; row-- > 0;) {
        int32_t parent = links->parent[row];
        if (parent == NO_ROW) continue;
        links->next_sibling[row] = links->first_child[parent];
        links->first_child[parent] = (int32_t)row;
    }
    return true;
}

static bool add_row(tl_ctx *ctx, const tree *links, found *rows, int32_t slice, int32_t origin) {
    if (links->shown) slice = links->shown[slice];
    if (slice == NO_ROW) return tl_ctx_ok(ctx);
    return tl_ctx_ok(ctx) && tl_check_rows(ctx, rows->slices.len + 1) &&
           TL_PUSH(ctx, &rows->slices, slice) && TL_PUSH(ctx, &rows->origins, origin);
}

/* Only a trace that a script wrote out can have one. */
static bool fail_cycle(tl_ctx *ctx) {
    return tl_fail(ctx, TL_MISUSE, "by its parent_id, a slice lies inside itself");
}

static bool walk_up(tl_ctx *ctx, const tree *links, found *rows, int32_t start, int32_t origin) {
    size_t steps = 0;
    for (int32_t row = links->parent[start]; row != NO_ROW; row = links->parent[row]) {
        if (++steps >= links->len) return fail_cycle(ctx);
        if (!add_row(ctx, links, rows, row, origin)) return false;
    }
    return true;
}

/* Depth first, so each slice comes before its children. */
static bool walk_down(tl_ctx *ctx, const tree *links, found *rows, int32_t start, int32_t origin) {
    int32_t row = links->first_child[start];
    while (row != NO_ROW) {
        if (row == start) return fail_cycle(ctx);
        if (!add_row(ctx, links, rows, row, origin)) return false;
        if (links->first_child[row] != NO_ROW) {
            row = links->first_child[row];
            continue;
        }
        while (row != start && links->next_sibling[row] == NO_ROW) row = links->parent[row];
        if (row == start) break;
        row = links->next_sibling[row];
    }
    return true;
}

/* Breadth first, so the nearest come first. */
static bool walk_flows(tl_ctx *ctx, const tree *links, found *rows, int32_t start, int32_t origin) {
    links->queue[0] = start;
    for (size_t next = 0, len = 1; next < len; next++) {
        int32_t flow = links->first_flow[links->queue[next]];
        for (; flow != NO_ROW; flow = links->next_flow[flow]) {
            int32_t row = links->target[flow];
            if (links->reached_by[row] == origin) continue;
            links->reached_by[row] = origin;
            links->queue[len++] = row;
            if (!add_row(ctx, links, rows, row, origin)) return false;
        }
    }
    return true;
}

static bool link_flows(tl_ctx *ctx, tree *links, const tl_table *whole, bool forwards) {
    TL_AUTO tl_table *flows = tl_trace_table(ctx, whole->trace, &tl_flow_table);
    if (!flows) return false;
    tl_column *out = tl_table_column(flows, "slice_out"), *in = tl_table_column(flows, "slice_in");
    TL_AUTO int32_t *source = tl_rows_with_ids(ctx, forwards ? out : in, whole);
    links->target = tl_rows_with_ids(ctx, forwards ? in : out, whole);
    links->next_flow = tl_nil_rows(ctx, flows->len);
    links->first_flow = tl_nil_rows(ctx, links->len);
    links->reached_by = tl_nil_rows(ctx, links->len);
    links->queue = tl_array(ctx, links->len + 1, sizeof *links->queue);
    if (!tl_ctx_ok(ctx)) return false;
    for (size_t flow = flows->len; flow-- > 0;) {
        if (source[flow] == NO_ROW || links->target[flow] == NO_ROW) continue;
        links->next_flow[flow] = links->first_flow[source[flow]];
        links->first_flow[source[flow]] = (int32_t)flow;
    }
    return true;
}

static tl_table *result_of(tl_ctx *ctx, tl_table *slices, tl_column *ids, const found *rows) {
    TL_AUTO tl_table *result = tl_combine_left(ctx, slices, rows->slices.at, rows->slices.len);
    TL_AUTO tl_column *origins = tl_column_of_rows(ctx, rows->origins.at, rows->origins.len);
    TL_AUTO tl_column *origin_ids = origins ? tl_column_view(ctx, ids, origins) : NULL;
    if (!result || !origin_ids) return NULL;
    if (!tl_query_add(ctx, result, "origin_id", tl_column_with_unit(ctx, origin_ids, "id")))
        return NULL;
    return tl_ref(result);
}

static tree *tree_of(tl_ctx *ctx, const tl_table *whole, const tl_table *slices,
                     tl_relation relation) {
    TL_AUTO tree *links = tl_new(ctx, sizeof *links, destroy_tree);
    if (!links) return NULL;
    links->len = whole->len;
    if (relation == TL_FOLLOWING || relation == TL_PRECEDING) {
        if (!link_flows(ctx, links, whole, relation == TL_FOLLOWING)) return NULL;
    } else {
        links->parent = tl_rows_with_ids(ctx, tl_table_column(whole, "parent_id"), whole);
        if (!links->parent) return NULL;
        if (relation == TL_DESCENDANTS && !link_children(ctx, links)) return NULL;
    }
    if (slices->trace != whole->trace)
        links->shown = tl_rows_with_ids(ctx, tl_table_column(whole, "id"), slices);
    return tl_ctx_ok(ctx) ? tl_ref(links) : NULL;
}

static const struct {
    const char *name;
    bool (*walk)(tl_ctx *ctx, const tree *links, found *rows, int32_t start, int32_t origin);
} relations[] = {
    [TL_ANCESTORS] = {"ancestors", walk_up},
    [TL_DESCENDANTS] = {"descendants", walk_down},
    [TL_FOLLOWING] = {"following", walk_flows},
    [TL_PRECEDING] = {"preceding", walk_flows},
};

tl_table *tl_query_relatives(tl_ctx *ctx, const tl_table *table, tl_relation relation) {
    if (!table->trace || !tl_table_column(table, "id")) {
        tl_fail(ctx, TL_MISUSE, "%s needs rows of trace.slice, with their column 'id'",
                relations[relation].name);
        return NULL;
    }
    TL_AUTO tl_column *ids = tl_query_integers(ctx, table, "id");
    if (!ids) return NULL;
    TL_AUTO tl_table *slices = tl_trace_table(ctx, table->trace, &tl_slice_table);
    TL_AUTO tl_table *whole = tl_trace_table(ctx, tl_trace_root(table->trace), &tl_slice_table);
    if (!slices || !whole) return NULL;
    TL_AUTO tree *links = tree_of(ctx, whole, slices, relation);
    TL_AUTO int32_t *starts = tl_rows_with_ids(ctx, ids, whole);
    TL_AUTO found *rows = tl_new(ctx, sizeof *rows, destroy_found);
    if (!links || !starts || !rows) return NULL;
    if (!TL_RESERVE(ctx, &rows->slices, 1) || !TL_RESERVE(ctx, &rows->origins, 1)) return NULL;

    for (size_t i = 0; i < table->len; i++) {
        if (starts[i] == NO_ROW) continue;
        if (!relations[relation].walk(ctx, links, rows, starts[i], (int32_t)i)) return NULL;
    }
    return result_of(ctx, slices, ids, rows);
}
