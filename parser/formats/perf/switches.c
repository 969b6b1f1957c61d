/* With -a a switch is two SWITCH_CPU_WIDE records, OUT and then IN, each of which names both
 * threads. Otherwise a SWITCH tells only that one of the recorded threads got or left a CPU,
 * perhaps without saying which, and nothing follows a thread's EXIT. */
#include "parser/formats/perf/switches.h"

#include "parser/formats/perf/tasks.h"
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/kernel/sched.h"
#include "parser/subjects/kernel/thread_state.h"

enum { MISC_OUT = 1 << 13, MISC_PREEMPTED = 1 << 14 };

typedef struct {
    bool any;      /* the file has a switch of either kind */
    bool of_tasks; /* it has a SWITCH */
} switches;

static const tl_module module = {sizeof(switches)};

static void set_state(tl_import *im, int64_t ts, tl_utid utid, const char *state, int cpu) {
    if (tl_import_wants(im, &tl_thread_state_table))
        tl_thread_state_set(im, ts, utid, tl_import_text(im, tl_str_of(state)), cpu);
}

/* perf does not tell one kind of sleep from another. */
static const char *end_state(const tl_perf_record *record) {
    return record->misc & MISC_PREEMPTED ? "R" : "S";
}

static void import_exit(tl_import *im, int64_t ts, tl_perf_cursor body) {
    tl_perf_take(&body, 8); /* its process, and its parent's */
    tl_utid utid = tl_thread_find(im, (int32_t)tl_perf_u32(&body));
    if (utid <= 0) return;
    tl_import_reach(im, ts);
    tl_sched_end_run(im, ts, utid, tl_import_text(im, TL_STR("X")));
    set_state(im, ts, utid, NULL, -1);
}

static void import_of_task(tl_import *im, int64_t ts, const tl_perf_placed_record *placed) {
    tl_utid utid = tl_perf_thread(im, placed->origin.pid, placed->origin.tid);
    int cpu = placed->origin.cpu == TL_NIL16 ? -1 : placed->origin.cpu;
    if (utid <= 0) return;
    if (placed->record.misc & MISC_OUT) {
        const char *state = end_state(&placed->record);
        tl_sched_end_run(im, ts, utid, tl_import_text(im, tl_str_of(state)));
        set_state(im, ts, utid, state, -1);
    } else {
        tl_sched_begin_run(im, ts, cpu, utid);
        set_state(im, ts, utid, "Running", cpu);
    }
}

/* A task that has exited has the tid -1, so who leaves is best known from who entered. */
static void import_of_cpu(tl_import *im, int64_t ts, const tl_perf_placed_record *placed) {
    int cpu = placed->origin.cpu;
    if (cpu == TL_NIL16) return;
    tl_perf_cursor body = placed->record.body;
    int32_t other_pid = (int32_t)tl_perf_u32(&body), other_tid = (int32_t)tl_perf_u32(&body);
    tl_utid own = tl_perf_thread(im, placed->origin.pid, placed->origin.tid);
    tl_utid running = tl_sched_running(im, cpu), next = own;
    if (placed->record.misc & MISC_OUT) {
        const char *state = own < 0 ? "X" : end_state(&placed->record);
        tl_utid previous = own < 0 ? running : own;
        if (previous >= 0) {
            tl_sched_leave(im, ts, cpu, previous, tl_import_text(im, tl_str_of(state)));
            set_state(im, ts, previous, own < 0 ? NULL : state, -1);
        }
        next = tl_perf_thread(im, other_pid, other_tid);
    } else if (own == running) {
        return;
    }
    if (next < 0) return;
    tl_sched_enter(im, ts, cpu, next, TL_NIL32);
    set_state(im, ts, next, "Running", cpu);
}

static void note_kind(tl_import *im, switches *state, bool of_task) {
    if (!state->any) tl_recording_mark(im->recording, "sched thread_state");
    if (!state->any && im->first) tl_metadata_text(im, "kinds_of_sleep", TL_STR("unknown"));
    if (of_task && !state->of_tasks && im->first)
        tl_metadata_text(im, "sched_scope", TL_STR("tasks"));
    state->any = true;
    state->of_tasks |= of_task;
}

/* The tracepoint sched_switch tells of the same switches, and more. */
void tl_perf_import_switch(tl_import *im, int64_t ts, const void *data) {
    const tl_perf_placed_record *placed = data;
    const tl_perf *perf = tl_perf_of(im);
    if (perf->has_sched_switch || !placed->origin.event || !ts) return;
    switches *state = tl_import_state(im, &module);
    if (!state || (placed->record.type == TL_PERF_EXIT && !state->of_tasks)) return;
    if (ts < perf->earliest || ts > perf->latest) {
        tl_discard(im, TL_NIL, "perf_stray_switch",
                   TL_HARMS("sched", "switches were dropped, as their time is over a week "
                                     "from the samples'"));
        return;
    }
    if (placed->record.type == TL_PERF_EXIT) {
        import_exit(im, ts, placed->record.body);
        return;
    }
    tl_import_reach(im, ts);
    note_kind(im, state, placed->record.type == TL_PERF_SWITCH);
    if (placed->record.type == TL_PERF_SWITCH_CPU_WIDE)
        import_of_cpu(im, ts, placed);
    else
        import_of_task(im, ts, placed);
}
