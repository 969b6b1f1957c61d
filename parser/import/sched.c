/* Scheduling: switches, wakings, and why a thread blocked. */
#include "parser/import/sched.h"

#include "parser/import/event_table.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/registry.h"
#include "parser/import/thread_state.h"
#include "parser/import/threads.h"

enum { NEXT_PID, NEXT_PRIO, END_STATE, NEXT_COMM, PREV_PID, PREV_COMM, PREV_PRIO };

/* A compact switch has no previous thread; its row gets that from the switch before it. */
static void keep_compact_switch(tl_import *im, const tl_event *ev, const tl_cpu *cpu) {
    if (!ev->type->wanted) return tl_event_keep(im, ev, cpu->running);
    TL_AUTO tl_event *whole = tl_array(im->ctx, 1, tl_event_size(ev->width));
    if (!whole) return;
    memcpy(whole, ev, tl_event_size(ev->width));
    tl_string_id name = tl_thread_row_of(im, cpu->running)->name;
    tl_event_set_int(whole, PREV_PID, cpu->running_tid);
    tl_event_set_int(whole, PREV_PRIO, cpu->running_priority);
    tl_event_set_str(whole, PREV_COMM, tl_pool_get(im->recording->pool, name));
    tl_event_keep(im, whole, cpu->running);
}

static void switch_rows(tl_import *im, const tl_event *ev, tl_utid prev, bool prev_was_running,
                        tl_utid next) {
    tl_cpu *cpu = &im->cpus[ev->cpu];
    tl_string_id state = tl_state_name(im, (uint32_t)tl_event_int(ev, END_STATE));
    if (cpu->sched_row >= 0) {
        tl_sched_row *last = (tl_sched_row *)im->rows[TL_TABLE_SCHED].at + cpu->sched_row;
        last->dur = ev->ts - last->ts;
        last->open = !prev_was_running;
        last->end_state = prev_was_running ? state : TL_NO_STRING;
    }
    tl_sched_row *row = tl_import_row(im, TL_TABLE_SCHED);
    if (row) {
        *row = (tl_sched_row){.ts = ev->ts,
                              .utid = next,
                              .priority = (int32_t)tl_event_int(ev, NEXT_PRIO),
                              .cpu = (int16_t)ev->cpu,
                              .open = true};
        cpu->sched_row = (int32_t)im->rows[TL_TABLE_SCHED].len - 1;
    }
    if (tl_import_wants(im, TL_TABLE_THREAD_STATE))
        tl_thread_state_switch(im, ev->ts, ev->cpu, prev, state, next);
}

static void on_sched_switch(tl_import *im, const tl_event *ev) {
    tl_cpu *cpu = &im->cpus[ev->cpu];
    bool compact = ev->type->compact;
    if (ev->early && !compact) return;
    int32_t next_tid = (int32_t)tl_event_int(ev, NEXT_PID);
    tl_utid next = tl_thread(im, next_tid);
    tl_thread_name(im, next, TL_NAME_KERNEL, tl_event_str(ev, NEXT_COMM));

    if (!compact) {
        int32_t prev_tid = (int32_t)tl_event_int(ev, PREV_PID);
        bool expected = cpu->has_switched && cpu->running_tid == prev_tid;
        if (cpu->has_switched && !expected) tl_skip(im, "mismatched_sched_switch_tids");
        tl_utid prev = tl_thread(im, prev_tid);
        tl_thread_name(im, prev, TL_NAME_KERNEL, tl_event_str(ev, PREV_COMM));
        tl_event_keep(im, ev, prev);
        switch_rows(im, ev, prev, expected, next);
    } else if (cpu->has_switched) {
        keep_compact_switch(im, ev, cpu);
        if (!ev->early) switch_rows(im, ev, cpu->running, true, next);
    } else {
        tl_stat_add(im, "compact_sched_switch_skipped", TL_INFO, TL_NIL, 1);
    }
    cpu->has_switched = true;
    cpu->running = next;
    cpu->running_tid = next_tid;
    cpu->running_priority = (int32_t)tl_event_int(ev, NEXT_PRIO);
}

void tl_sched_finish(tl_import *im) {
    for (size_t i = 0; i < im->rows[TL_TABLE_CPU].len; i++) {
        tl_cpu_row *row = (tl_cpu_row *)im->rows[TL_TABLE_CPU].at + i;
        row->lead_in_utid = TL_NIL32;
        row->lead_in_ts = row->lead_in_dur = TL_NIL;
    }
    tl_sched_row *rows = im->rows[TL_TABLE_SCHED].at;
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) {
        if (im->cpus[cpu].sched_row < 0) continue;
        tl_sched_row *last = &rows[im->cpus[cpu].sched_row];
        last->dur = TL_MAX(tl_thread_end_ts(im, last->utid) - last->ts, 0);
    }
    TL_AUTO tl_gaps *gaps = tl_gaps_new(im, TL_TABLE_SCHED);
    for (size_t i = 0; gaps && i < im->rows[TL_TABLE_SCHED].len; i++)
        rows[i].lossy = tl_gaps_overlap(gaps, rows[i].cpu, rows[i].ts, rows[i].dur);
}

enum { WOKEN_PID, TARGET_CPU, WOKEN_COMM };

static void wake(tl_import *im, const tl_event *ev, tl_utid waker) {
    tl_utid utid = tl_thread(im, (int32_t)tl_event_int(ev, WOKEN_PID));
    if (!ev->type->compact) tl_thread_name(im, utid, TL_NAME_KERNEL, tl_event_str(ev, WOKEN_COMM));
    tl_wakeup_row *row = tl_import_row(im, TL_TABLE_WAKEUP);
    if (row) {
        uint64_t target = tl_event_int(ev, TARGET_CPU);
        bool known = tl_event_has(ev, TARGET_CPU) && target < TL_MAX_CPUS;
        *row = (tl_wakeup_row){ev->ts, utid, waker, (int16_t)ev->cpu,
                               (int16_t)(known ? (int)target : TL_NIL16)};
    }
    enum { IN_INTERRUPT = 0x18 }; /* hard or soft */
    int irq_context = ev->type->has_flags ? (ev->flags & IN_INTERRUPT) != 0 : TL_NIL8;
    if (tl_import_wants(im, TL_TABLE_THREAD_STATE))
        tl_thread_state_wake(im, ev->ts, utid, waker, irq_context);
}

static void on_sched_waking(tl_import *im, const tl_event *ev) {
    const tl_cpu *cpu = &im->cpus[ev->cpu];
    if (ev->type->compact && !cpu->has_switched)
        return tl_stat_add(im, "compact_sched_waking_skipped", TL_INFO, TL_NIL, 1);
    tl_utid waker = ev->type->compact ? cpu->running : tl_thread(im, ev->tid);
    tl_event_keep(im, ev, waker);
    if (!ev->early) wake(im, ev, waker);
}

/* It comes later than sched_waking, and often on the woken thread's CPU, so it is second best. */
static void on_sched_wakeup(tl_import *im, const tl_event *ev) {
    if (!im->recording->has_waking) wake(im, ev, im->emitter);
}

enum { BLOCKED_PID, CALLER, IO_WAIT };

static void on_sched_blocked_reason(tl_import *im, const tl_event *ev) {
    tl_utid utid = tl_thread(im, (int32_t)tl_event_int(ev, BLOCKED_PID));
    if (tl_import_wants(im, TL_TABLE_THREAD_STATE))
        tl_thread_state_explain(im, utid, tl_event_int(ev, IO_WAIT), tl_event_str(ev, CALLER));
}

#define WAKING_FIELDS                                                                              \
    { "pid", "target_cpu", "comm" }

const tl_event_def tl_sched_events[] = {
    {"sched_switch",
     on_sched_switch,
     {"next_pid", "next_prio", "end_state", "next_comm", "prev_pid", "prev_comm", "prev_prio"},
     TL_SET(TL_TABLE_SCHED) | TL_SET(TL_TABLE_THREAD_STATE),
     .args_from = PREV_PRIO,
     .keeps_itself = true},
    {"sched_waking", on_sched_waking, WAKING_FIELDS, TL_SET(TL_TABLE_WAKEUP), .keeps_itself = true},
    {"sched_wakeup", on_sched_wakeup, WAKING_FIELDS, TL_SET(TL_TABLE_WAKEUP)},
    {"sched_blocked_reason", on_sched_blocked_reason, {"pid", "caller", "io_wait"}},
    {0},
};
