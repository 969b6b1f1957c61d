/* The tasks and the scheduler of a kernel without ftrace, such as QNX. It tells of one thread's
 * state at a time, so the two halves of a switch come apart, and in either order. */
#include "parser/import/facts.h"
#include "parser/import/memo.h"
#include "parser/import/threads.h"
#include "parser/packets/lookup.h"
#include "parser/subjects/kernel/power.h"
#include "parser/subjects/kernel/sched.h"
#include "parser/subjects/kernel/thread_state.h"
#include "protos/numbers.h"

enum { CREATED = 1, RUNNING = 3, DEAD = 7, DESTROYED };

static tl_memo_kind states;  /* the latest, by utid */
static tl_memo_kind is_idle; /* by utid */

/* A CPU's idle thread has a tid of its own here. In `sched` it is the one idle thread, and like
 * that one it has no states. */
static tl_utid scheduled_as(tl_import *im, tl_utid utid) {
    return tl_memo_get(im, (tl_memo_key){&is_idle, utid}) == TL_NIL ? utid : 0;
}

static bool may_follow(int64_t before, uint32_t state) {
    if (state == CREATED) return before == TL_NIL;
    if (before == DEAD) return state == DESTROYED;
    return before != RUNNING || state != RUNNING;
}

/* Another thread has taken the CPU, and what became of this one is still to be told. */
static void displace(tl_import *im, int64_t ts, tl_utid utid) {
    tl_memo_swap(im, (tl_memo_key){&states, utid}, TL_NIL);
    if (tl_import_wants(im, &tl_thread_state_table))
        tl_thread_state_set(im, ts, scheduled_as(im, utid), TL_NO_STRING, -1);
}

static void schedule(tl_import *im, int64_t ts, tl_utid utid, const Pb__TaskState *task,
                     tl_string_id state) {
    static tl_memo_kind runners;  /* by CPU */
    static tl_memo_kind last_run; /* a CPU, by utid */
    tl_memo_key run_key = {&last_run, utid};
    if (task->state == RUNNING) {
        int64_t other = tl_memo_swap(im, (tl_memo_key){&runners, task->cpu}, utid);
        if (other != TL_NIL) displace(im, ts, (tl_utid)other);
        tl_memo_swap(im, run_key, task->cpu);
        tl_sched_enter(im, ts, task->cpu, scheduled_as(im, utid), task->prio);
        return;
    }
    int64_t cpu = tl_memo_swap(im, run_key, TL_NIL);
    if (cpu == TL_NIL) return;
    tl_memo_key runner_key = {&runners, cpu};
    if (tl_memo_get(im, runner_key) == utid) tl_memo_swap(im, runner_key, TL_NIL);
    tl_sched_leave(im, ts, (int)cpu, scheduled_as(im, utid), state);
}

static void on_task_state(tl_import *im, int64_t ts, const void *data) {
    static const char *const names[] = {NULL, "Created", "R", "Running", "S", "D", "T", "Z", "X"};
    const Pb__TaskState *task = ((const tl_payload *)data)->message;
    if (task->only_for_viewers) return;
    tl_import_reach(im, ts);
    tl_utid utid = tl_thread_find(im, task->tid);
    if (!task->state || task->state > DESTROYED || (uint32_t)task->cpu >= TL_MAX_CPUS ||
        (utid >= 0 && !may_follow(tl_memo_get(im, (tl_memo_key){&states, utid}), task->state))) {
        tl_discard(im, ts, "generic_task_state_invalid",
                   TL_HARMS("sched thread_state", "Changes of a thread's state were dropped, "
                                                  "as they cannot follow the one before"));
        return;
    }
    if (utid < 0) utid = tl_thread_start(im, task->tid, task->state == CREATED ? ts : TL_NIL);
    if (task->comm.len) tl_thread_name(im, utid, TL_NAME_KERNEL, tl_pb_text(task->comm));

    tl_string_id state = tl_import_text(im, tl_str_of(names[task->state]));
    schedule(im, ts, utid, task, state);
    tl_memo_swap(im, (tl_memo_key){&states, utid}, task->state);
    if (tl_import_wants(im, &tl_thread_state_table))
        tl_thread_state_set(im, ts, scheduled_as(im, utid), state,
                            task->state == RUNNING ? task->cpu : -1);
    if (task->state == DESTROYED) tl_thread_end(im, utid, ts);
}

/* Unlike a name that comes with a state, this one replaces the list's. */
static void on_task_rename(tl_import *im, int64_t ts, const void *data) {
    (void)ts;
    const Pb__TaskRenaming *rename = ((const tl_payload *)data)->message;
    tl_utid utid = tl_thread(im, rename->tid);
    tl_str name = tl_pb_text(rename->comm);
    tl_thread_name(im, utid, TL_NAME_PROCESS_LIST, name);
    const tl_thread_row *thread = tl_thread_row_of(im, utid);
    if (utid && thread->is_main_thread == 1)
        tl_process_row_of(im, thread->upid)->name = tl_import_text(im, name);
}

static void add_process(tl_import *im, const Pb__TaskTreeProcess *process) {
    if (!process->has_cmdline) return;
    tl_upid parent = tl_process_alone(im, process->ppid);
    tl_process_row *row = tl_process_row_of(im, tl_process_alone(im, process->pid));
    tl_str arguments = tl_pb_text(process->cmdline);
    row->cmdline = tl_import_text(im, arguments);
    row->name = tl_import_text(im, tl_str_cut(&arguments, ' '));
    if (row->parent_upid == TL_NIL32 && process->ppid != process->pid) row->parent_upid = parent;
}

static void add_thread(tl_import *im, const Pb__TaskTreeThread *thread) {
    tl_process_alone(im, thread->pid);
    tl_utid utid = tl_thread_claim(im, thread->tid, thread->pid);
    if (!utid) return;
    tl_thread_row_of(im, utid)->is_main_thread = (int8_t)(thread->is_main_thread != 0);
    tl_thread_name(im, utid, TL_NAME_PROCESS_LIST, TL_PB_TEXT(thread, comm));
    if (thread->is_idle) tl_memo_swap(im, (tl_memo_key){&is_idle, utid}, true);
}

static void on_task_tree(tl_import *im, int64_t ts, const void *data) {
    (void)ts;
    const Pb__TaskTree *tree = ((const tl_payload *)data)->message;
    for (size_t i = 0; i < tree->n_processes; i++) add_process(im, tree->processes[i]);
    for (size_t i = 0; i < tree->n_threads; i++) add_thread(im, tree->threads[i]);
}

static void on_cpu_frequency(tl_import *im, int64_t ts, const void *data) {
    const Pb__CpuFrequencyChange *change = ((const tl_payload *)data)->message;
    tl_cpu_frequency_add(im, ts, (uint32_t)change->cpu, (double)change->freq_hz / 1000);
}

static void on_gpu_frequency(tl_import *im, int64_t ts, const void *data) {
    const Pb__GpuFrequencyChange *change = ((const tl_payload *)data)->message;
    tl_gpu_frequency_add(im, ts, (int32_t)change->gpu_id, change->frequency_khz);
}

static bool scan_task_state(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    static const tl_payload_def def = {PB_TracePacket_generic_kernel_task_state_event,
                                       .in_time = on_task_state};
    tl_recording_mark(scan->im->recording, "sched thread_state");
    tl_scan_queue(scan, packet, &def, bytes);
    return true;
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_generic_kernel_task_state_event, .in_scan = scan_task_state,
     .feeds = "sched thread_state"},
    {PB_TracePacket_generic_kernel_task_rename_event, .in_time = on_task_rename, .feeds = "thread"},
    {PB_TracePacket_generic_kernel_process_tree, .in_time = on_task_tree,
     .feeds = "process thread"},
    {PB_TracePacket_generic_kernel_cpu_freq_event, .in_time = on_cpu_frequency, .feeds = "counter"},
    {PB_TracePacket_generic_gpu_frequency_event, .in_time = on_gpu_frequency, .aside = true,
     .feeds = "counter"},
    {0},
};

tl_subject tl_generic_kernel_subject = {
    .name = "generic_kernel",
    .packets = packets,
};
