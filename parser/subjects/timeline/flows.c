/* Following each flow's id from slice to slice. */
#include "parser/subjects/timeline/flows.h"

#include "parser/import/facts.h"

extern tl_subject tl_flows_subject;

typedef struct {
    tl_slice_id slice_out, slice_in;
} tl_flow_row;

#define TL_ROW tl_flow_row
static const tl_column_def flow_columns[] = {
    TL_ID_COLUMN(slice_out, "The slice that it leaves"),
    TL_ID_COLUMN(slice_in, "The slice that it enters"),
    {0},
};
#undef TL_ROW

tl_table_def tl_flow_table = {
    .name = "flow",
    .doc = "An arrow between two slices: a step of a program's flow, or a binder call.",
    .row_size = sizeof(tl_flow_row),
    .columns = flow_columns,
    .needs = "slice",
    .sources = "slice",
};

typedef struct {
    tl_map by_id, by_name; /* to the slice that the flow goes on from */
    tl_pool *names;        /* the keys of `by_name` */
    int64_t unstarted, outside;
} flow_state;

static void begin(tl_import *im, void *block) {
    ((flow_state *)block)->names = tl_pool_new(im->ctx);
}

static void destroy(void *block) {
    flow_state *state = block;
    tl_map_free(&state->by_id);
    tl_map_free(&state->by_name);
    tl_unref(state->names);
}

void tl_flow_add(tl_import *im, tl_slice_id out, tl_slice_id in) {
    tl_import_offer(im, &tl_flow_table);
    if (out == TL_NO_SLICE || in == TL_NO_SLICE) return;
    tl_flow_row *row = tl_import_row(im, &tl_flow_table);
    if (row) *row = (tl_flow_row){out, in};
}

/* As in Perfetto, the arrow leaves the slice that began first, even if that named the flow last. */
static void connect(tl_import *im, tl_slice_id from, tl_slice_id to) {
    if (!tl_import_wants(im, &tl_flow_table) || !tl_ctx_ok(im->ctx)) return;
    if (tl_slice_ts(im, from) > tl_slice_ts(im, to))
        tl_flow_add(im, to, from);
    else
        tl_flow_add(im, from, to);
}

void tl_flow_add_link(tl_import *im, const tl_flow_link *link, tl_slice_id slice) {
    tl_import_offer(im, &tl_flow_table);
    if (!tl_import_has_tracks(im)) return;
    flow_state *state = tl_state(im, &tl_flows_subject);
    tl_map *flows = &state->by_id;
    uint64_t key = link->id;
    if (link->name || link->category) {
        uint64_t parts[] = {link->id, tl_map_key(link->name, link->category)};
        flows = &state->by_name;
        key = tl_pool_intern(im->ctx, state->names, (tl_str){(const char *)parts, sizeof parts});
    }
    if (slice == TL_NO_SLICE) {
        state->outside++;
        if (link->role == TL_FLOW_START || link->role == TL_FLOW_TERMINATE)
            tl_map_remove(flows, key);
        return;
    }

    if (link->role != TL_FLOW_START) {
        tl_slice_id from = tl_map_get(flows, key, TL_NO_SLICE);
        if (from != TL_NO_SLICE)
            connect(im, from, slice);
        else if (link->role != TL_FLOW_PASS)
            state->unstarted++;
    }
    if (link->role == TL_FLOW_TERMINATE)
        tl_map_remove(flows, key);
    else if (link->role != TL_FLOW_ARRIVE)
        tl_map_put(im->ctx, flows, key, slice);
}

/* Every trace has flows that started before it, or in a slice that did. */
static void finish(tl_import *im, void *block) {
    const flow_state *state = block;
    if (state->unstarted)
        tl_tally(im, "flow_without_start", TL_INFO, TL_NIL, state->unstarted, TL_HARMLESS);
    if (state->outside)
        tl_tally(im, "flow_no_enclosing_slice", TL_INFO, TL_NIL, state->outside, TL_HARMLESS);
}

static const tl_recipe recipes[] = {
    {"flow", "binder/binder_transaction binder/binder_transaction_received",
     .note = "a program's own flows come with its track events"},
    {0},
};

tl_subject tl_flows_subject = {
    .name = "flows",
    .tables = TL_TABLES(&tl_flow_table),
    .recipes = recipes,
    .state_size = sizeof(flow_state),
    .begin = begin,
    .finish = finish,
    .destroy = destroy,
};
