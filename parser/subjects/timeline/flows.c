/* Following each flow's id from slice to slice. */
#include "parser/subjects/timeline/flows.h"

#include "parser/import/facts.h"
#include "parser/import/memo.h"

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
    .doc = "An arrow between two slices: a step of a program's flow, a binder call, or work handed "
           "to a device.",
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

static tl_memo_kind gpu_work; /* its slice, by its id */
static tl_memo_kind early_counts,
    early_links; /* slices that named it first, by id, role and place */

static void connect_gpu(tl_import *im, tl_flow_role role, int64_t other, int64_t work) {
    if (role == TL_FLOW_GPU_SUBMIT)
        tl_flow_add(im, (tl_slice_id)other, (tl_slice_id)work);
    else
        tl_flow_add(im, (tl_slice_id)work, (tl_slice_id)other);
}

static void connect_early(tl_import *im, int64_t id, tl_flow_role role, tl_slice_id work) {
    int64_t count = tl_memo_swap(im, (tl_memo_key){&early_counts, id, role}, TL_NIL);
    for (int64_t place = 1; count != TL_NIL && place <= count; place++)
        connect_gpu(im, role, tl_memo_get(im, (tl_memo_key){&early_links, id, role, place}), work);
}

static void add_gpu_link(tl_import *im, int64_t id, tl_flow_role role, tl_slice_id slice) {
    if (!tl_import_wants(im, &tl_flow_table)) return;
    if (role == TL_FLOW_GPU_WORK) {
        tl_memo_swap(im, (tl_memo_key){&gpu_work, id}, slice);
        connect_early(im, id, TL_FLOW_GPU_SUBMIT, slice);
        connect_early(im, id, TL_FLOW_GPU_WAIT, slice);
        return;
    }
    int64_t work = tl_memo_get(im, (tl_memo_key){&gpu_work, id});
    if (work != TL_NIL) {
        connect_gpu(im, role, slice, work);
        return;
    }
    int64_t place = tl_memo_add(im, (tl_memo_key){&early_counts, id, role}, 1);
    tl_memo_swap(im, (tl_memo_key){&early_links, id, role, place}, slice);
}

void tl_flow_add_link(tl_import *im, const tl_flow_link *link, tl_slice_id slice) {
    if (link->role != TL_FLOW_GPU_WORK) tl_import_offer(im, &tl_flow_table);
    if (!tl_import_has_tracks(im)) return;
    if (link->role >= TL_FLOW_GPU_SUBMIT) {
        add_gpu_link(im, (int64_t)link->id, link->role, slice);
        return;
    }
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
    {"flow", .android_events = "binder/binder_transaction binder/binder_transaction_received",
     .config = {{"track_event"}}},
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
