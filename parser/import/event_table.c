/* Giving kernel events their rows. */
#include "parser/import/event_table.h"

#include "parser/import/event_text.h"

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
    TL_LAZY_COLUMN("text", TL_STRING, "", "event_text",
                   "Its payload as the kernel prints it, or else its fields as `name=value`. It is "
                   "built when it is first read, and shown only if it is selected"),
    TL_LAZY_COLUMN(
        "stack_id", TL_INT, "id", "event_stack",
        "The stack that ftrace recorded after it, in `stack_frame`; built and shown likewise"),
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

typedef struct {
    TL_VEC(tl_collector *) collectors; /* by the id of their name among those that the pass wants */
    tl_kept_event latest[TL_MAX_CPUS];
    bool tracks_latest;
} kept_events;

static void destroy(void *state) {
    kept_events *kept = state;
    TL_EACH (each, &kept->collectors) tl_unref(*each);
    tl_unref(kept->collectors.at);
}

static kept_events *kept_of(const tl_import *im) { return tl_state(im, &tl_kernel_events_subject); }

/* Each is made on its first use. Borrowed; NULL on failure. */
static tl_collector *collector_for(tl_import *im, tl_string_id wanted) {
    kept_events *kept = kept_of(im);
    if (!TL_EXTEND(im->ctx, &kept->collectors, (size_t)wanted + 1)) return NULL;
    tl_collector **collector = &kept->collectors.at[wanted];
    if (!*collector) *collector = tl_collector_new(im->ctx);
    return *collector;
}

static bool is_stack(const tl_event_type *type) {
    return strcmp(type->name, "kernel_stack") == 0 || strcmp(type->name, "user_stack") == 0;
}

static void add_row(tl_import *im, const tl_event *ev, tl_utid emitter) {
    tl_ftrace_event_row *row = tl_import_row(im, &tl_ftrace_event_table);
    if (!row) return;
    *row = (tl_ftrace_event_row){ev->ts, emitter, ev->type->name_id, ev->cpu, ev->flags};
    if (TL_UNLIKELY(ev->type->text_slot)) tl_event_text_add(im, ev);
    if (TL_UNLIKELY(kept_of(im)->tracks_latest) && !is_stack(ev->type)) {
        int64_t number = (int64_t)tl_import_len(im, &tl_ftrace_event_table) - 1;
        kept_of(im)->latest[ev->cpu] = (tl_kept_event){number, ev->ts, emitter, ev->type->name_id};
    }
}

void tl_event_track_latest(tl_import *im) {
    im->tables[tl_ftrace_event_table.index].wanted = true;
    kept_of(im)->tracks_latest = true;
}

tl_kept_event tl_event_latest(const tl_import *im, int cpu) { return kept_of(im)->latest[cpu]; }

void tl_event_store(tl_import *im, const tl_event *ev, tl_utid emitter) {
    add_row(im, ev, emitter);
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
    .tables = TL_TABLES(&tl_ftrace_event_table, &tl_event_text_table),
    .recipes = recipes,
    .state_size = sizeof(kept_events),
    .destroy = destroy,
};
