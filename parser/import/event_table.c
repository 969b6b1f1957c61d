/* Giving kernel events their rows. */
#include "parser/import/event_table.h"

extern tl_subject tl_kernel_events_subject;

typedef struct {
    int64_t ts;
    tl_utid utid;
    tl_string_id name;
    int16_t cpu, flags;
} tl_ftrace_event_row;

#define TL_ROW tl_ftrace_event_row
static const tl_column_def ftrace_event_columns[] = {
    TL_TS_COLUMN,
    TL_ID_COLUMN(cpu, "Where it fired"),
    TL_ID_COLUMN(utid, "The thread that was running"),
    TL_TEXT_COLUMN(name, "Its name; a marker write is `print` in every format"),
    TL_ID_COLUMN(flags, "The kernel's common flags, where recorded"),
    {0},
};
#undef TL_ROW

tl_table_def tl_ftrace_event_table = {
    .name = "ftrace_event",
    .doc = "Every kernel event; `trace:events(NAME)` has its fields.",
    .row_size = sizeof(tl_ftrace_event_row),
    .columns = ftrace_event_columns,
    .built = TL_ONLY_IF_ASKED,
    .must_be_seen = true,
    .packed = true,
};

/* By the id of their name among those that the pass wants. Each is made on its first use. */
typedef TL_VEC(tl_collector *) collectors;

static void destroy(void *state) {
    collectors *all = state;
    TL_EACH (each, all) tl_unref(*each);
    tl_unref(all->at);
}

/* Borrowed; NULL on failure. */
static tl_collector *collector_for(tl_import *im, tl_string_id wanted) {
    collectors *all = tl_state(im, &tl_kernel_events_subject);
    if (!TL_EXTEND(im->ctx, all, (size_t)wanted + 1)) return NULL;
    if (!all->at[wanted]) all->at[wanted] = tl_collector_new(im->ctx);
    return all->at[wanted];
}

void tl_event_store(tl_import *im, const tl_event *ev, tl_utid emitter) {
    tl_ftrace_event_row *row = tl_import_row(im, &tl_ftrace_event_table);
    if (row) *row = (tl_ftrace_event_row){ev->ts, emitter, ev->type->name_id, ev->cpu, ev->flags};
    tl_collector *collector = ev->type->wanted ? collector_for(im, ev->type->wanted) : NULL;
    if (collector) tl_collector_add(im->ctx, collector, ev, emitter);
}

tl_collector *tl_collected_events(tl_import *im, tl_string_id wanted) {
    tl_collector *collector = collector_for(im, wanted);
    if (!collector) return NULL;
    /* An event that never fired still has its columns. */
    TL_EACH (type, &im->recording->catalog.types)
        if ((*type)->wanted == wanted) tl_collector_expect(im->ctx, collector, *type);
    return tl_ctx_ok(im->ctx) ? tl_ref(collector) : NULL;
}

static const tl_recipe recipes[] = {
    {"ftrace_event",
     "sched/sched_switch "
     "sched/sched_process_free "
     "task/task_newtask "
     "task/task_rename",
     .config = {TL_FTRACE_CONFIG("compact_sched { enabled: true }")}},
    {0},
};

tl_subject tl_kernel_events_subject = {
    .name = "kernel_events",
    .tables = TL_TABLES(&tl_ftrace_event_table),
    .recipes = recipes,
    .state_size = sizeof(collectors),
    .destroy = destroy,
};
