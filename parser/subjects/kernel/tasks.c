/* Births, names and deaths of threads and processes. */
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/subjects/kernel/thread_state.h"

enum { PID, COMM, CLONE_FLAGS };

static void on_task_newtask(tl_import *im, const tl_event *ev) {
    enum { SHARES_PROCESS = 0x10000 }; /* CLONE_THREAD */
    int32_t tid = (int32_t)tl_event_int(ev, PID);
    if (tid == 0) {
        /* No task is born with that id, so this is the idle task of a CPU that comes online. */
        tl_discard(im, ev->ts, "task_newtask_without_pid", TL_HARMLESS);
        return;
    }
    tl_utid utid;
    if (tl_event_int(ev, CLONE_FLAGS) & SHARES_PROCESS) {
        utid = tl_thread_start(im, tid, ev->ts);
        tl_thread_name(im, utid, TL_NAME_KERNEL, tl_event_str(ev, COMM));
        tl_thread_share_process(im, im->emitter, utid);
    } else {
        utid = tl_process_start(im, tid, ev->ts, im->emitter, tl_event_str(ev, COMM));
    }
    if (tl_import_wants(im, &tl_thread_state_table))
        tl_thread_state_wake(im, ev->ts, utid, im->emitter, false);
}

/* Some kernels leave out `pid`, since a task nearly always renames itself. */
static void on_task_rename(tl_import *im, const tl_event *ev) {
    tl_str name = tl_event_str(ev, COMM);
    tl_utid utid = im->emitter;
    if (tl_event_has(ev, PID)) utid = tl_thread(im, (int32_t)tl_event_int(ev, PID));
    tl_thread_name(im, utid, TL_NAME_KERNEL, name);
    const tl_thread_row *thread = tl_thread_row_of(im, utid);
    if (utid && name.at && thread->is_main_thread == 1)
        tl_process_row_of(im, thread->upid)->name = tl_import_text(im, name);
}

/* sched_process_exit ends nothing: the thread runs on after it. */
static void on_sched_process_free(tl_import *im, const tl_event *ev) {
    tl_thread_end(im, tl_thread_find(im, (int32_t)tl_event_int(ev, PID)), ev->ts);
}

static const tl_event_def events[] = {
    {"task_newtask", on_task_newtask, {"pid", "comm", "clone_flags"}},
    {"task_rename", on_task_rename, {"pid", "newcomm"}},
    {"sched_process_free", on_sched_process_free, {"pid"}},
    {0},
};

tl_subject tl_tasks_subject = {
    .name = "tasks",
    .events = events,
};
