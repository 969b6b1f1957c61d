/* Scheduling: switches, what they imply about the time around them, wakings, and why a thread
 * blocked. */
#include "parser/subjects/kernel/sched.h"

#include "parser/import/event_table.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/subject.h"
#include "parser/subjects/kernel/thread_state.h"
#include "parser/import/threads.h"

enum { NEXT_PID, NEXT_PRIO, END_STATE, NEXT_COMM, PREV_PID, PREV_COMM, PREV_PRIO };

/* What a CPU ran before its first switch, as that switch tells it. */
typedef struct {
    bool known;
    tl_utid utid;
    int64_t end_ts;
} lead_in;

typedef struct {
    bool has_switched;
    int64_t first_switch_ts; /* on any CPU */
    lead_in lead_ins[TL_MAX_CPUS];
    TL_VEC(tl_contradiction) contradictions; /* in the order of their ends */
} sched_state;

static void destroy(void *block) {
    sched_state *state = block;
    tl_unref(state->contradictions.at);
}

static const tl_module sched_module = {sizeof(sched_state), NULL, destroy};

const tl_contradiction *tl_sched_contradictions(tl_import *im, size_t *count) {
    const sched_state *state = tl_import_state(im, &sched_module);
    *count = state ? state->contradictions.len : 0;
    return state ? state->contradictions.at : NULL;
}

/* `prev` is -1 if the switch does not tell it. A thread that was born or ran elsewhere since the
 * trace's first switch cannot have held this CPU all along. */
static void note_first_switch(tl_import *im, const tl_event *ev, tl_utid prev) {
    sched_state *state = tl_import_state(im, &sched_module);
    if (!state) return;
    if (!state->has_switched) state->first_switch_ts = ev->ts;
    state->has_switched = true;
    if (prev < 0) return;
    int64_t birth = tl_thread_row_of(im, prev)->start_ts;
    bool born_since = birth != TL_NIL && birth > state->first_switch_ts;
    if (prev && (born_since || tl_task_of(im, prev)->has_switched)) return;
    state->lead_ins[ev->cpu] = (lead_in){true, prev, ev->ts};
}

/* The thread that leaves the CPU is not the one that was seen to take it. */
static void note_contradiction(tl_import *im, const tl_event *ev, tl_utid prev) {
    const tl_cpu *cpu = &im->cpus[ev->cpu];
    tl_discard(im, ev->ts, "mismatched_sched_switch_tids", TL_HARMLESS); /* see tl_sched_finish */
    sched_state *state = tl_import_state(im, &sched_module);
    if (!state) return;
    tl_contradiction found = {cpu->switch_ts, ev->ts, cpu->running, prev, (int16_t)ev->cpu};
    TL_PUSH(im->ctx, &state->contradictions, found);
    if (tl_import_wants(im, TL_TABLE_THREAD_STATE)) tl_thread_state_contradict(im, ev->cpu, prev);
}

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
        last->lossy = !prev_was_running;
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
        tl_utid prev = tl_thread(im, prev_tid);
        if (TL_UNLIKELY(!expected)) {
            if (cpu->has_switched)
                note_contradiction(im, ev, prev);
            else
                note_first_switch(im, ev, prev);
            tl_task_of(im, prev)->has_switched = true;
        }
        tl_thread_name(im, prev, TL_NAME_KERNEL, tl_event_str(ev, PREV_COMM));
        tl_event_keep(im, ev, prev);
        switch_rows(im, ev, prev, expected, next);
    } else if (cpu->has_switched) {
        keep_compact_switch(im, ev, cpu);
        if (!ev->early) switch_rows(im, ev, cpu->running, true, next);
    } else {
        /* A CPU's rows start at its next switch, and no row claims the time before. */
        tl_tally(im, "compact_sched_switch_skipped", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        if (!ev->early) note_first_switch(im, ev, -1);
    }
    tl_task_of(im, next)->has_switched = true;
    cpu->has_switched = true;
    cpu->switch_ts = ev->ts;
    cpu->running = next;
    cpu->running_tid = next_tid;
    cpu->running_priority = (int32_t)tl_event_int(ev, NEXT_PRIO);
}

/* A contradiction that a gap of its CPU explains is no further loss. Returns whether any is left.
 */
static bool report_contradictions(tl_import *im, const sched_state *state, tl_gaps *gaps) {
    tl_loss loss = {.layer = TL_LAYER_KERNEL,
                    .events = TL_NIL,
                    .reason = "a switch contradicts the one before, most likely because the "
                              "recording was filtered to some tasks",
                    .affects = TL_SET(TL_TABLE_SCHED),
                    .flags_no_rows = true};
    bool reported = false;
    TL_EACH (each, &state->contradictions) {
        if (gaps && tl_gaps_overlap(gaps, each->cpu, each->from, each->to - each->from)) continue;
        loss.cpu = each->cpu;
        tl_loss_add(im, loss, each->from, each->to);
        reported = true;
    }
    return reported;
}

/* Whether a loss that is tied to no stretch of time may have taken switches of this CPU. */
static bool has_unplaced_loss(const tl_recording *recording, int cpu) {
    for (size_t i = 0; i < recording->loss_len; i++) {
        const tl_loss_row *row = &recording->loss[i];
        bool of_cpu = row->cpu == cpu || row->cpu == TL_ALL_CPUS;
        if (of_cpu && row->ts == TL_NIL && tl_loss_affects(recording, row, TL_SET(TL_TABLE_SCHED)))
            return true;
    }
    return false;
}

/* A filter may have hidden any number of switches before a CPU's first, so it rules all out. */
static void set_lead_ins(tl_import *im, const sched_state *state, tl_gaps *gaps, bool filtered) {
    for (size_t i = 0; i < im->rows[TL_TABLE_CPU].len; i++) {
        tl_cpu_row *row = (tl_cpu_row *)im->rows[TL_TABLE_CPU].at + i;
        const lead_in *lead = &state->lead_ins[row->cpu];
        int64_t dur = lead->end_ts - state->first_switch_ts;
        bool known = lead->known && !filtered && !has_unplaced_loss(im->recording, row->cpu);
        if (known && gaps) known = !tl_gaps_overlap(gaps, row->cpu, state->first_switch_ts, dur);
        row->lead_in_utid = known ? lead->utid : TL_NIL32;
        row->lead_in_ts = known ? state->first_switch_ts : TL_NIL;
        row->lead_in_dur = known ? dur : TL_NIL;
    }
}

void tl_sched_finish(tl_import *im) {
    tl_sched_row *rows = im->rows[TL_TABLE_SCHED].at;
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) {
        if (im->cpus[cpu].sched_row < 0) continue;
        tl_sched_row *last = &rows[im->cpus[cpu].sched_row];
        last->dur = TL_MAX(tl_thread_end_ts(im, last->utid) - last->ts, 0);
    }
    TL_AUTO tl_gaps *gaps = tl_gaps_new(im, TL_TABLE_SCHED);
    for (size_t i = 0; gaps && i < im->rows[TL_TABLE_SCHED].len; i++)
        rows[i].lossy |= tl_gaps_overlap(gaps, rows[i].cpu, rows[i].ts, rows[i].dur);

    const sched_state *state = im->first ? tl_import_state(im, &sched_module) : NULL;
    if (!state) return;
    bool filtered = report_contradictions(im, state, gaps);
    set_lead_ins(im, state, gaps, filtered);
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
    if (ev->type->compact && !cpu->has_switched) {
        /* Like the switches, a CPU's wakings count as recorded only from its first switch. */
        tl_tally(im, "compact_sched_waking_skipped", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        return;
    }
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
