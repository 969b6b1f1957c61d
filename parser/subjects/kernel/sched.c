/* Scheduling: switches, and what they imply about the time around them. */
#include "parser/subjects/kernel/sched.h"

#include "parser/import/event_table.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/threads.h"
#include "parser/subjects/kernel/cpus.h"
#include "parser/subjects/kernel/thread_state.h"

extern tl_subject tl_sched_subject;

typedef struct {
    int64_t ts, dur;
    tl_utid utid;
    tl_string_id end_state;
    int32_t priority;
    int16_t cpu;
    bool open, lossy;
} tl_sched_row;

#define TL_ROW tl_sched_row
static const tl_column_def sched_columns[] = {
    TL_INTERVAL_COLUMNS,
    TL_LOSSY_COLUMN,
    TL_ID_COLUMN(cpu, "The CPU; nil if perf recorded switches without it"),
    TL_ID_COLUMN(utid, "The thread that ran; 0 is idle"),
    TL_TEXT_COLUMN(end_state,
                   "The state that it left in, such as `S`, `D`, `R` or `R+` (preempted)"),
    TL_INT_COLUMN(priority, "", "The kernel's priority: 120 is normal, and below 100 is real-time"),
    {0},
};
#undef TL_ROW

static tl_table_def tl_sched_table = {
    .name = "sched",
    .doc = "Who occupied each CPU, idle included.",
    .row_size = sizeof(tl_sched_row),
    .columns = sched_columns,
    .sources = "ftrace_event",
    .must_be_seen = true,
    .packed = true,
    .ends_at_horizon = true,
    .checked_in_every_pass = true,
};

enum { NEXT_PID, NEXT_PRIO, END_STATE, NEXT_COMM, PREV_PID, PREV_COMM, PREV_PRIO };

/* What a CPU ran before its first switch, as that switch tells it. */
typedef struct {
    bool known;
    tl_utid utid;
    int64_t end_ts;
} lead_in;

/* A CPU's latest switch. */
typedef struct {
    bool has_switched; /* the members below are known */
    int32_t running_tid, running_priority;
    tl_utid running;
    int64_t switch_ts;
    int32_t row;           /* of `sched`, plus one; or 0 */
    int32_t displaced_row; /* likewise, the one that tl_sched_enter ended */
} cpu_state;

typedef struct {
    bool has_switched;
    int64_t first_switch_ts; /* on any CPU */
    cpu_state cpus[TL_MAX_CPUS];
    lead_in lead_ins[TL_MAX_CPUS];
    TL_VEC(bool) switched;                   /* by utid: it was seen to take or leave a CPU */
    TL_VEC(tl_contradiction) contradictions; /* in the order of their ends */
    TL_VEC(char) whole_switch;               /* room for one event */
    TL_VEC(int32_t) runs; /* by utid: the row that tl_sched_begin_run began, plus one */
} sched_state;

static void destroy(void *block) {
    sched_state *state = block;
    tl_unref(state->contradictions.at);
    tl_unref(state->switched.at);
    tl_unref(state->runs.at);
    tl_unref(state->whole_switch.at);
}

static cpu_state *cpu_of(const tl_import *im, int cpu) {
    sched_state *state = tl_state(im, &tl_sched_subject);
    return &state->cpus[cpu];
}

tl_utid tl_sched_running(const tl_import *im, int cpu) {
    const cpu_state *own = cpu_of(im, cpu);
    return own->has_switched ? own->running : -1;
}

static inline void note_switched(tl_import *im, tl_utid utid) {
    sched_state *state = tl_state(im, &tl_sched_subject);
    if (TL_EXTEND(im->ctx, &state->switched, (size_t)utid + 1)) state->switched.at[utid] = true;
}

#define SET(im, row, member, value)                                                                \
    TL_ROW_SET((im)->ctx, tl_import_rows(im, &tl_sched_table), tl_sched_row, row, member, value)

/* `prev` is -1 if the switch does not tell it. A thread that was born or ran elsewhere since the
 * trace's first switch cannot have held this CPU all along. */
static void note_first_switch(tl_import *im, const tl_event *ev, tl_utid prev) {
    sched_state *state = tl_state(im, &tl_sched_subject);
    if (!state->has_switched) state->first_switch_ts = ev->ts;
    state->has_switched = true;
    if (prev < 0) return;
    int64_t birth = tl_thread_row_of(im, prev)->start_ts;
    bool born_since = birth != TL_NIL && birth > state->first_switch_ts;
    bool ran_since = (size_t)prev < state->switched.len && state->switched.at[prev];
    if (prev && (born_since || ran_since)) return;
    state->lead_ins[ev->cpu] = (lead_in){true, prev, ev->ts};
}

/* The thread that leaves the CPU is not the one that was seen to take it. */
static void note_contradiction(tl_import *im, const tl_event *ev, tl_utid prev) {
    const cpu_state *cpu = cpu_of(im, ev->cpu);
    tl_discard(im, ev->ts, "mismatched_sched_switch_tids", TL_HARMLESS); /* see finish */
    sched_state *state = tl_state(im, &tl_sched_subject);
    tl_contradiction found = {cpu->switch_ts, ev->ts, cpu->running, prev, (int16_t)ev->cpu};
    TL_PUSH(im->ctx, &state->contradictions, found);
    if (tl_import_wants(im, &tl_thread_state_table)) tl_thread_state_contradict(im, found);
}

/* A compact switch has no previous thread; its row gets that from the switch before it. */
static TL_APART void collect_compact_switch(tl_import *im, const tl_event *ev,
                                            const cpu_state *cpu) {
    sched_state *state = tl_state(im, &tl_sched_subject);
    if (!TL_RESERVE(im->ctx, &state->whole_switch, tl_event_size(ev->width))) return;
    tl_event *whole = (tl_event *)state->whole_switch.at;
    memcpy(whole, ev, tl_event_size(ev->width));
    tl_string_id name = tl_thread_row_of(im, cpu->running)->name;
    tl_event_set_int(whole, PREV_PID, cpu->running_tid);
    tl_event_set_int(whole, PREV_PRIO, cpu->running_priority);
    tl_event_set_str(whole, PREV_COMM, tl_pool_get(im->recording->pool, name));
    tl_event_keep(im, whole, cpu->running);
}

/* The thread that takes the CPU. */
typedef struct {
    tl_utid utid;
    int32_t tid, priority;
} arrival;

static inline arrival arrival_of(tl_import *im, const tl_event *ev) {
    int32_t tid = (int32_t)tl_event_int(ev, NEXT_PID);
    return (arrival){tl_thread(im, tid), tid, (int32_t)tl_event_int(ev, NEXT_PRIO)};
}

static inline void close_row(tl_import *im, const cpu_state *cpu, int64_t ts, tl_string_id state) {
    tl_rows *rows = tl_import_rows(im, &tl_sched_table);
    size_t at = (size_t)cpu->row - 1;
    if (TL_UNLIKELY(!tl_rows_is_struct(rows, at))) {
        SET(im, at, dur, ts - cpu->switch_ts);
        SET(im, at, open, false);
        SET(im, at, end_state, state);
        return;
    }
    tl_sched_row *row = TL_ROW_AT(rows, tl_sched_row, at);
    row->dur = ts - cpu->switch_ts;
    row->open = false;
    row->end_state = state;
}

static inline void switch_rows(tl_import *im, const tl_event *ev, cpu_state *cpu, tl_utid prev,
                               bool prev_was_running, arrival next) {
    tl_string_id state = tl_state_name(im, (uint32_t)tl_event_int(ev, END_STATE));
    if (cpu->row && prev_was_running) {
        close_row(im, cpu, ev->ts, state);
    } else if (cpu->row) {
        SET(im, cpu->row - 1, dur, ev->ts - cpu->switch_ts);
        SET(im, cpu->row - 1, lossy, true);
    }
    cpu->row = 0;
    tl_import_offer(im, &tl_sched_table);
    bool is_seen = !tl_import_is_past_horizon(im, ev->ts);
    tl_sched_row *row = is_seen ? tl_import_row(im, &tl_sched_table) : NULL;
    if (row) {
        *row = (tl_sched_row){.ts = ev->ts,
                              .utid = next.utid,
                              .priority = next.priority,
                              .cpu = (int16_t)ev->cpu,
                              .open = true};
        cpu->row = (int32_t)tl_import_len(im, &tl_sched_table);
    }
    if (tl_import_wants(im, &tl_thread_state_table))
        tl_thread_state_switch(im, ev->ts, ev->cpu, prev, state, next.utid);
}

static inline void note_arrival(tl_import *im, cpu_state *cpu, int64_t ts, arrival next) {
    note_switched(im, next.utid);
    im->scheduled = true;
    cpu->has_switched = true;
    cpu->switch_ts = ts;
    cpu->running = next.utid;
    cpu->running_tid = next.tid;
    cpu->running_priority = next.priority;
}

static TL_APART void on_whole_switch(tl_import *im, const tl_event *ev) {
    if (ev->early) return;
    cpu_state *cpu = cpu_of(im, ev->cpu);
    arrival next = arrival_of(im, ev);
    tl_thread_name(im, next.utid, TL_NAME_KERNEL, tl_event_str(ev, NEXT_COMM));

    int32_t prev_tid = (int32_t)tl_event_int(ev, PREV_PID);
    bool expected = cpu->has_switched && cpu->running_tid == prev_tid;
    tl_utid prev = tl_thread(im, prev_tid);
    if (TL_UNLIKELY(!expected)) {
        if (cpu->has_switched)
            note_contradiction(im, ev, prev);
        else
            note_first_switch(im, ev, prev);
        note_switched(im, prev);
    }
    tl_thread_name(im, prev, TL_NAME_KERNEL, tl_event_str(ev, PREV_COMM));
    tl_event_keep(im, ev, prev);
    switch_rows(im, ev, cpu, prev, expected, next);
    note_arrival(im, cpu, ev->ts, next);
}

static TL_APART void on_compact_switch(tl_import *im, const tl_event *ev) {
    cpu_state *cpu = cpu_of(im, ev->cpu);
    arrival next = arrival_of(im, ev);
    tl_thread_name_lasting(im, next.utid, tl_event_str(ev, NEXT_COMM));
    if (TL_UNLIKELY(!cpu->has_switched)) {
        /* A CPU's rows start at its next switch, and no row claims the time before. */
        tl_tally(im, "compact_sched_switch_skipped", TL_INFO, TL_NIL, 1, TL_HARMLESS);
        if (!ev->early) note_first_switch(im, ev, -1);
    } else {
        if (ev->type->wanted)
            collect_compact_switch(im, ev, cpu);
        else
            tl_event_keep(im, ev, cpu->running);
        if (!ev->early) switch_rows(im, ev, cpu, cpu->running, true, next);
    }
    note_arrival(im, cpu, ev->ts, next);
}

static void on_sched_switch(tl_import *im, const tl_event *ev) {
    if (ev->type->compact)
        on_compact_switch(im, ev);
    else
        on_whole_switch(im, ev);
}

static void end_row(tl_import *im, cpu_state *cpu, int64_t ts) {
    if (!cpu->row) return;
    SET(im, cpu->row - 1, dur, ts - cpu->switch_ts);
    SET(im, cpu->row - 1, open, false);
    cpu->row = 0;
}

void tl_sched_enter(tl_import *im, int64_t ts, int cpu, tl_utid utid, int32_t priority) {
    cpu_state *own = cpu_of(im, cpu);
    own->displaced_row = own->row;
    end_row(im, own, ts);
    im->scheduled = im->cpus[cpu].traced = own->has_switched = true;
    own->switch_ts = ts;
    own->running = utid;
    tl_sched_row *row = tl_import_row(im, &tl_sched_table);
    if (!row) return;
    *row =
        (tl_sched_row){ts, .utid = utid, .priority = priority, .cpu = (int16_t)cpu, .open = true};
    own->row = (int32_t)tl_import_len(im, &tl_sched_table);
}

void tl_sched_leave(tl_import *im, int64_t ts, int cpu, tl_utid utid, tl_string_id state) {
    cpu_state *own = cpu_of(im, cpu);
    int32_t displaced = own->displaced_row - 1;
    if (own->row && own->running == utid) {
        SET(im, own->row - 1, end_state, state);
        end_row(im, own, ts);
    } else if (displaced >= 0 && own->switch_ts == ts &&
               TL_ROW_GET(tl_import_rows(im, &tl_sched_table), tl_sched_row, displaced, utid) ==
                   utid) {
        SET(im, displaced, end_state, state);
    }
}

/* Gives the thread's run its length. Returns its row, or -1 if it has none. */
static int32_t cut_run(tl_import *im, int64_t ts, tl_utid utid) {
    sched_state *state = tl_state(im, &tl_sched_subject);
    if ((size_t)utid >= state->runs.len || !state->runs.at[utid]) return -1;
    int32_t row = state->runs.at[utid] - 1;
    state->runs.at[utid] = 0;
    int64_t start = TL_ROW_GET(tl_import_rows(im, &tl_sched_table), tl_sched_row, row, ts);
    SET(im, row, dur, TL_MAX(ts - start, 0));
    return row;
}

void tl_sched_begin_run(tl_import *im, int64_t ts, int cpu, tl_utid utid) {
    sched_state *state = tl_state(im, &tl_sched_subject);
    int32_t unended = cut_run(im, ts, utid);
    if (unended >= 0) SET(im, unended, lossy, true);
    if (cpu >= 0) im->cpus[cpu].traced = true;
    tl_sched_row *row = tl_import_row(im, &tl_sched_table);
    if (!row) return;
    *row = (tl_sched_row){ts, .utid = utid, .priority = TL_NIL32,
                          .cpu = (int16_t)(cpu < 0 ? TL_NIL16 : cpu), .open = true};
    if (TL_EXTEND(im->ctx, &state->runs, (size_t)utid + 1))
        state->runs.at[utid] = (int32_t)tl_import_len(im, &tl_sched_table);
}

void tl_sched_end_run(tl_import *im, int64_t ts, tl_utid utid, tl_string_id state) {
    int32_t row = cut_run(im, ts, utid);
    if (row < 0) return;
    SET(im, row, open, false);
    SET(im, row, end_state, state);
}

/* A contradiction that a gap of its CPU explains is no further loss. Returns whether any is left.
 */
static bool report_contradictions(tl_import *im, const sched_state *state, tl_gaps *gaps) {
    tl_loss loss = {.layer = TL_LAYER_KERNEL,
                    .events = TL_NIL,
                    .reason = "a switch contradicts the one before, most likely because the "
                              "recording was filtered to some tasks",
                    .affects = "sched",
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
        if (of_cpu && row->ts == TL_NIL && tl_loss_affects(recording, row, "sched")) return true;
    }
    return false;
}

/* A filter may have hidden any number of switches before a CPU's first, so it rules all out. */
static void set_lead_ins(tl_import *im, const sched_state *state, tl_gaps *gaps, bool filtered) {
    for (size_t i = 0; i < tl_import_len(im, &tl_cpu_table); i++) {
        tl_cpu_row *row = (tl_cpu_row *)tl_import_array(im, &tl_cpu_table) + i;
        const lead_in *lead = &state->lead_ins[row->cpu];
        int64_t dur = lead->end_ts - state->first_switch_ts;
        bool known = lead->known && !filtered && !has_unplaced_loss(im->recording, row->cpu);
        if (known && gaps) known = !tl_gaps_overlap(gaps, row->cpu, state->first_switch_ts, dur);
        row->lead_in_utid = known ? lead->utid : TL_NIL32;
        row->lead_in_ts = known ? state->first_switch_ts : TL_NIL;
        row->lead_in_dur = known ? dur : TL_NIL;
    }
}

static void close_last_rows(tl_import *im, const sched_state *state) {
    for (tl_utid utid = 0; (size_t)utid < state->runs.len; utid++)
        cut_run(im, tl_thread_end_ts(im, utid), utid);
    for (const cpu_state *cpu = state->cpus; cpu < state->cpus + TL_MAX_CPUS; cpu++) {
        if (!cpu->row) continue;
        int64_t ts =
            TL_ROW_GET(tl_import_rows(im, &tl_sched_table), tl_sched_row, cpu->row - 1, ts);
        SET(im, cpu->row - 1, dur, TL_MAX(tl_thread_end_ts(im, cpu->running) - ts, 0));
    }
}

/* The first pass also adds the contradictions to `loss`, and the lead-ins to `cpu`. */
static void finish(tl_import *im, void *state) {
    close_last_rows(im, state);
    TL_AUTO tl_gaps *gaps = tl_gaps_new(im, &tl_sched_table);
    if (gaps) tl_gaps_flag_rows(im, gaps, &tl_sched_table);
    if (!im->first) return;
    bool filtered = report_contradictions(im, state, gaps);
    set_lead_ins(im, state, gaps, filtered);
}

static const tl_event_def events[] = {
    {"sched_switch",
     on_sched_switch,
     {"next_pid", "next_prio", "end_state", "next_comm", "prev_pid", "prev_comm", "prev_prio"},
     "sched thread_state",
     .args_from = PREV_PRIO,
     .keeps_itself = true,
     .always_fires = true},
    {0},
};

static const tl_recipe recipes[] = {
    {"sched",
     "sched/sched_switch "
     "sched/sched_process_free "
     "task/task_newtask "
     "task/task_rename",
     .config = {TL_FTRACE_CONFIG("compact_sched { enabled: true }")},
     .perf = "-e dummy --switch-events"},
    {0},
};

tl_subject tl_sched_subject = {
    .name = "sched",
    .tables = TL_TABLES(&tl_sched_table),
    .events = events,
    .recipes = recipes,
    .state_size = sizeof(sched_state),
    .finish = finish,
    .destroy = destroy,
};
