/* Wakings: one thread, or an interrupt, makes another runnable. */
#include "parser/import/event_table.h"
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/kernel/sched.h"
#include "parser/subjects/kernel/thread_state.h"

typedef struct {
    int64_t ts;
    tl_utid utid, waker_utid;
    int16_t cpu, target_cpu;
} tl_wakeup_row;

#define TL_ROW tl_wakeup_row
static const tl_column_def wakeup_columns[] = {
    TL_TS_COLUMN,
    TL_ID_COLUMN(cpu, "The waker's CPU"),
    TL_ID_COLUMN(utid, "The thread that was woken"),
    TL_ID_COLUMN(waker_utid, "The thread that was running there"),
    TL_ID_COLUMN(target_cpu, "The CPU that the kernel had in mind for it"),
    {0},
};
#undef TL_ROW

static tl_table_def tl_wakeup_table = {
    .name = "wakeup",
    .doc = "Each attempt to wake a thread.",
    .row_size = sizeof(tl_wakeup_row),
    .columns = wakeup_columns,
    .sources = "ftrace_event",
    .must_be_seen = true,
    .built = TL_ONLY_IF_ASKED,
    .packed = true,
    .ends_at_horizon = true,
    .checked_in_every_pass = true,
};

enum { WOKEN_PID, TARGET_CPU, WOKEN_COMM };

static void wake(tl_import *im, const tl_event *ev, tl_utid waker) {
    tl_utid utid = tl_thread(im, (int32_t)tl_event_int(ev, WOKEN_PID));
    if (!ev->type->compact) tl_thread_name(im, utid, TL_NAME_KERNEL, tl_event_str(ev, WOKEN_COMM));
    tl_import_offer(im, &tl_wakeup_table);
    bool is_seen = !tl_import_is_past_horizon(im, ev->ts);
    tl_wakeup_row *row = is_seen ? tl_import_row(im, &tl_wakeup_table) : NULL;
    if (row) {
        uint64_t target = tl_event_int(ev, TARGET_CPU);
        bool known = tl_event_has(ev, TARGET_CPU) && target < TL_MAX_CPUS;
        *row = (tl_wakeup_row){ev->ts, utid, waker, (int16_t)ev->cpu,
                               (int16_t)(known ? (int)target : TL_NIL16)};
    }
    enum { IN_INTERRUPT = 0x18 }; /* hard or soft */
    int irq_context = ev->type->has_flags ? (ev->flags & IN_INTERRUPT) != 0 : TL_NIL8;
    if (tl_import_wants(im, &tl_thread_state_table))
        tl_thread_state_wake(im, ev->ts, utid, waker, irq_context);
}

static void on_sched_waking(tl_import *im, const tl_event *ev) {
    tl_utid waker = ev->type->compact ? tl_sched_running(im, ev->cpu) : tl_thread(im, ev->tid);
    if (waker < 0) {
        /* Like the switches, a CPU's wakings count as recorded only from its first switch. */
        tl_tally(im, "compact_sched_waking_skipped", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        tl_import_id_changes(im, tl_event_int(ev, WOKEN_PID));
        return;
    }
    tl_event_keep(im, ev, waker);
    if (!ev->early) wake(im, ev, waker);
}

/* A compact waking has no names. */
static tl_mention waking_mentions(const tl_event *ev) {
    int32_t kind = ev->type->compact ? TL_MENTION : TL_NO_MENTION;
    return (tl_mention){(int32_t)tl_event_int(ev, WOKEN_PID), kind};
}

/* It comes later than sched_waking, and often on the woken thread's CPU, so it is second best. */
static void on_sched_wakeup(tl_import *im, const tl_event *ev) {
    if (!im->recording->has_waking) wake(im, ev, im->emitter);
}

static const tl_event_def events[] = {
    {"sched_waking",
     on_sched_waking,
     {"pid", "target_cpu", "comm"},
     "wakeup",
     .keeps_itself = true,
     .always_fires = true,
     .mentions = waking_mentions,
     .mentions_unless = "wakeup thread_state"},
    {"sched_wakeup",
     on_sched_wakeup,
     {"pid", "target_cpu", "comm"},
     "wakeup",
     .always_fires = true},
    {0},
};

static const tl_recipe recipes[] = {
    {"wakeup", "sched/sched_waking|sched/sched_wakeup"},
    {0},
};

tl_subject tl_wakeups_subject = {
    .name = "wakeups",
    .tables = TL_TABLES(&tl_wakeup_table),
    .events = events,
    .recipes = recipes,
};
