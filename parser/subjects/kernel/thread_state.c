/* Each thread's states, one row after another. The idle thread has none. */
#include "parser/subjects/kernel/thread_state.h"

#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/subjects/kernel/sched.h"
#include "parser/import/threads.h"
#include "parser/stream/task_state.h"

tl_string_id tl_state_name(tl_import *im, uint32_t state) {
    if (state == TL_STATE_INVALID) {
        /* The row keeps its times, and metrics count a nil state as unknown. */
        tl_discard(im, TL_NIL, "task_state_invalid", TL_HARMLESS);
        return TL_NO_STRING;
    }
    if (state < TL_COUNT(im->letter_names) && im->letter_names[state])
        return im->letter_names[state];
    tl_string_id name = tl_map_get(&im->state_names, state, TL_NO_STRING);
    if (name) return name;
    char letters[] = {(char)state, (char)(state >> 8), (char)(state >> 16), '\0'};
    name = tl_import_text(im, tl_str_of(letters));
    tl_map_put(im->ctx, &im->state_names, state, name);
    if (state < TL_COUNT(im->letter_names)) im->letter_names[state] = name;
    return name;
}

static tl_thread_state_row *row_at(const tl_import *im, int32_t id) {
    return id < 0 ? NULL : (tl_thread_state_row *)im->rows[TL_TABLE_THREAD_STATE].at + id;
}

static bool is_running(const tl_thread_state_row *row) { return row && row->cpu != TL_NIL16; }

/* Starts the thread's next row. The one before lasts until then, and stays open unless `ends_it`.
 */
static tl_thread_state_row *enter(tl_import *im, int64_t ts, tl_utid utid, tl_string_id state,
                                  bool ends_it) {
    tl_thread_state_row *row = tl_import_row(im, TL_TABLE_THREAD_STATE);
    if (!row) return NULL;
    tl_task *task = tl_task_of(im, utid);
    tl_thread_state_row *before = row_at(im, task->state_row);
    if (before) {
        before->dur = ts - before->ts;
        before->open = !ends_it;
    }
    *row = (tl_thread_state_row){.ts = ts,
                                 .utid = utid,
                                 .waker_utid = TL_NIL32,
                                 .waker_id = TL_NIL32,
                                 .state = state,
                                 .cpu = TL_NIL16,
                                 .io_wait = TL_NIL8,
                                 .irq_context = TL_NIL8,
                                 .open = true};
    task->state_row = (int32_t)im->rows[TL_TABLE_THREAD_STATE].len - 1;
    return row;
}

void tl_thread_state_switch(tl_import *im, int64_t ts, int cpu, tl_utid prev, tl_string_id state,
                            tl_utid next) {
    /* A thread that leaves a CPU without having been seen to take one lost some events. */
    tl_task *task = tl_task_of(im, prev);
    if (prev && enter(im, ts, prev, state, is_running(row_at(im, task->state_row))) &&
        state != tl_state_name(im, TL_STATE_RUNNABLE))
        task->blocked_row = task->state_row;

    if (!im->running_name) im->running_name = tl_import_text(im, TL_STR("Running"));
    tl_thread_state_row *row = next ? enter(im, ts, next, im->running_name, true) : NULL;
    if (row) row->cpu = (int16_t)cpu;
    im->cpus[cpu].state_row = row ? tl_task_of(im, next)->state_row + 1 : 0;
    tl_task_of(im, next)->blocked_row = -1;
}

void tl_thread_state_contradict(tl_import *im, int cpu, tl_utid prev) {
    tl_thread_state_row *phantom = row_at(im, im->cpus[cpu].state_row - 1);
    if (phantom) phantom->lossy = true;
    tl_thread_state_row *unseen = row_at(im, tl_task_of(im, prev)->state_row);
    if (unseen && !is_running(unseen)) unseen->lossy = true;
}

/* Until tl_thread_state_finish, `woken` on a run means that a waking came during it. */
void tl_thread_state_wake(tl_import *im, int64_t ts, tl_utid utid, tl_utid waker, int irq_context) {
    tl_string_id runnable = tl_state_name(im, TL_STATE_RUNNABLE);
    tl_thread_state_row *now = row_at(im, tl_task_of(im, utid)->state_row);
    if (is_running(now)) now->woken = true;
    if (!utid || is_running(now) || (now && now->state == runnable)) return;
    tl_thread_state_row *row = enter(im, ts, utid, runnable, true);
    if (!row) return;
    int32_t waker_row = tl_task_of(im, waker)->state_row;
    row->waker_utid = waker;
    row->waker_id = is_running(row_at(im, waker_row)) ? waker_row : TL_NIL32;
    row->irq_context = (int8_t)irq_context;
}

void tl_thread_state_explain(tl_import *im, tl_utid utid, bool io_wait, tl_str function) {
    tl_thread_state_row *row = row_at(im, tl_task_of(im, utid)->blocked_row);
    if (!row) return;
    row->io_wait = (int8_t)io_wait;
    if (function.at) row->blocked_function = tl_import_text(im, function);
}

static bool is_dead(const tl_import *im, const tl_thread_state_row *row) {
    tl_str state = tl_pool_get(im->recording->pool, row->state);
    return state.len && strpbrk(state.at, "XZ");
}

/* A lone N is a preemption on kernels before 4.2. */
static bool is_sleep(const tl_import *im, const tl_thread_state_row *row) {
    tl_str state = tl_pool_get(im->recording->pool, row->state);
    return state.len && state.at[0] != 'R' && state.at[0] != 'N' && !is_dead(im, row);
}

/* What the walk from the last row to the first knows of a thread's later time. */
typedef struct {
    int64_t contradicted_from; /* the earliest start of its contradictions that end later */
    int32_t sleep_row;         /* its next row, if that is no run and leads straight to one */
    int16_t next_cpu;
    bool runs_next;
} future;

/* A waking may come while its thread is still on the way off the CPU. The switch then shows a
 * sleep, though the thread is already runnable, and no other waking comes before its next run. */
static void settle_woken(const tl_import *im, int32_t id, future *later) {
    tl_thread_state_row *row = row_at(im, id);
    tl_thread_state_row *sleep = row_at(im, later->sleep_row);
    if (row->woken && sleep) sleep->woken = is_sleep(im, sleep);
    row->woken = false;
    later->sleep_row = later->runs_next && !is_running(row) ? id : -1;
    later->runs_next = is_running(row);
}

/* A run is touched only by a gap of its own CPU. A thread in any other state may have run on any.
 */
static bool is_lost(const tl_thread_state_row *row, tl_gaps *gaps, const future *later) {
    if (!is_running(row) && later->contradicted_from < row->ts + row->dur) return true;
    return gaps &&
           tl_gaps_overlap(gaps, is_running(row) ? row->cpu : TL_ALL_CPUS, row->ts, row->dur);
}

static void add_contradiction(future *later, int64_t from) {
    later->contradicted_from = TL_MIN(later->contradicted_from, from);
}

void tl_thread_state_finish(tl_import *im) {
    if (!im->rows[TL_TABLE_THREAD_STATE].len) return;
    size_t threads = im->threads->tasks.len;
    size_t pending = 0;
    const tl_contradiction *contradictions = tl_sched_contradictions(im, &pending);
    TL_AUTO tl_gaps *gaps = tl_gaps_new(im, TL_TABLE_THREAD_STATE);
    TL_AUTO future *futures = tl_array(im->ctx, threads, sizeof *futures);
    if (!futures) return;
    for (size_t utid = 0; utid < threads; utid++)
        futures[utid] = (future){INT64_MAX, -1, TL_NIL16, false};

    for (int32_t id = (int32_t)im->rows[TL_TABLE_THREAD_STATE].len; id-- > 0;) {
        tl_thread_state_row *row = row_at(im, id);
        while (pending && contradictions[pending - 1].to > row->ts) {
            const tl_contradiction *each = &contradictions[--pending];
            add_contradiction(&futures[each->entered], each->from);
            add_contradiction(&futures[each->left], each->from);
        }
        future *later = &futures[row->utid];
        if (row->open && is_dead(im, row))
            row->dur = 0;
        else if (row->open && id == tl_task_of(im, row->utid)->state_row)
            row->dur = TL_MAX(tl_thread_end_ts(im, row->utid) - row->ts, 0);
        row->lossy |= is_lost(row, gaps, later);
        settle_woken(im, id, later);
        row->next_cpu = later->next_cpu;
        if (is_running(row)) later->next_cpu = row->cpu;
    }
}
