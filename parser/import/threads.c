/* The lifetimes of threads and processes. */
#include "parser/import/threads.h"

#include "parser/import/facts.h"

#define TL_ROW tl_process_row
static const tl_column_def process_columns[] = {
    TL_ROW_NUMBER_COLUMN("upid", "Names this lifetime of the pid; 0 is idle"),
    TL_ID_COLUMN(pid, "The kernel's process id (tgid), which may be reused"),
    TL_TEXT_COLUMN(name, "Its latest name"),
    TL_TEXT_COLUMN(cmdline, "Its arguments, joined by spaces"),
    TL_ID_COLUMN(parent_upid, "Its first known parent"),
    TL_ID_COLUMN(uid, "Its user"),
    TL_INT_COLUMN(start_ts, "ts", "Its birth, if known"),
    TL_INT_COLUMN(end_ts, "ts", "Its end, if seen"),
    {0},
};
#undef TL_ROW

tl_table_def tl_process_table = {
    .name = "process",
    .doc = "One lifetime of a process.",
    .row_size = sizeof(tl_process_row),
    .columns = process_columns,
    .built = TL_WITH_THE_LOAD,
    .always_recorded = true,
};

#define TL_ROW tl_thread_row
static const tl_column_def thread_columns[] = {
    TL_ROW_NUMBER_COLUMN("utid", "Names this lifetime of the tid; 0 is idle"),
    TL_ID_COLUMN(tid, "The kernel's thread id, which may be reused"),
    TL_TEXT_COLUMN(name, "Its latest name; the process list outranks kernel events"),
    TL_ID_COLUMN(upid, "Its process, if known"),
    TL_FLAG_COLUMN(is_main_thread, "Its tid is its process's pid"),
    TL_INT_COLUMN(start_ts, "ts", "Its birth, if seen"),
    TL_INT_COLUMN(end_ts, "ts", "Its end, if seen"),
    {0},
};
#undef TL_ROW

tl_table_def tl_thread_table = {
    .name = "thread",
    .doc = "One lifetime of a thread.",
    .row_size = sizeof(tl_thread_row),
    .columns = thread_columns,
    .built = TL_WITH_THE_LOAD,
    .always_recorded = true,
};

/* Something that waits for a thread's process to become known: a thread that shares that process,
 * or a process that is its child. */
typedef struct tl_link {
    int32_t next, id;
    bool is_child;
} tl_link;

static const uint32_t no_pid = 0x80000000; /* in the keys of `members` */

/* An id in 32 bits: itself if it fits, else a number above no_pid, in the order of first sight. */
static uint32_t narrow_id(tl_import *im, int64_t id) {
    if (id >= 0 && id <= INT32_MAX) return (uint32_t)id;
    tl_map *wide = &tl_threads_of(im)->wide_ids;
    int32_t number = tl_map_get(wide, (uint64_t)id, (int32_t)wide->len + 1);
    tl_map_put(im->ctx, wide, (uint64_t)id, number);
    return no_pid + (uint32_t)number;
}

static uint64_t member_key(tl_import *im, int64_t pid, int64_t tid) {
    uint32_t process = pid == TL_NIL ? no_pid : narrow_id(im, pid);
    return tl_map_key(process, narrow_id(im, tid));
}

static void destroy(void *block) {
    tl_threads *threads = block;
    tl_unref(threads->tasks.at);
    tl_map_free(&threads->current);
    tl_map_free(&threads->members);
    tl_map_free(&threads->wide_ids);
    tl_map_free(&threads->processes);
    tl_unref(threads->newest_member.at);
    tl_unref(threads->links.at);
    tl_unref(threads->unsettled.at);
}

/* Idle is the first thread and the first process. */
static void begin(tl_import *im, void *state) {
    (void)state;
    tl_thread_start(im, 0, TL_NIL);
    if (!tl_ctx_ok(im->ctx)) return;
    tl_process(im, 0);
    tl_thread_name(im, 0, TL_NAME_FIXED, TL_STR("swapper"));
}

static void make_recent(tl_import *im, int64_t tid, tl_utid utid) {
    if (tid == (int32_t)tid)
        tl_threads_of(im)->recent[(uint64_t)tid % TL_RECENT_TIDS] =
            (tl_recent_tid){(int32_t)tid, utid};
}

/* `utid` is -1 for none. */
static void set_current(tl_import *im, int64_t tid, tl_utid utid) {
    tl_utid before = tl_thread_find(im, tid);
    if (before >= 0 && before != utid) tl_import_id_changes(im, tid);
    tl_map_put(im->ctx, &tl_threads_of(im)->current, (uint64_t)tid, utid);
    make_recent(im, tid, utid);
}

tl_utid tl_thread_recall(tl_import *im, int64_t tid) {
    tl_utid utid = tl_thread_find(im, tid);
    if (utid < 0) return tl_thread_start(im, tid, TL_NIL);
    make_recent(im, tid, utid);
    return utid;
}

tl_utid tl_thread_start(tl_import *im, int64_t tid, int64_t ts) {
    tl_threads *threads = tl_threads_of(im);
    tl_utid utid = (tl_utid)threads->tasks.len;
    if (tid == 0 && utid > 0) return 0; /* idle has one lifetime */
    if (!TL_RESERVE(im->ctx, &threads->tasks, threads->tasks.len + 1)) return 0;
    tl_thread_row *row = tl_import_row(im, &tl_thread_table);
    if (!row) return 0;
    *row = (tl_thread_row){tid, ts, TL_NIL, TL_NO_STRING, TL_NIL32, TL_NIL8};
    threads->tasks.at[threads->tasks.len++] = (tl_task){.pid = TL_NIL, .sibling = -1, .links = -1};
    set_current(im, tid, utid);
    tl_map_put(im->ctx, &threads->members, member_key(im, TL_NIL, tid), utid);
    return utid;
}

static void attach(tl_import *im, tl_utid utid, tl_upid upid) {
    tl_threads *threads = tl_threads_of(im);
    tl_thread_row *row = tl_thread_row_of(im, utid);
    tl_task *task = tl_task_of(im, utid);
    row->upid = upid;
    task->pid = tl_process_row_of(im, upid)->pid;
    row->is_main_thread = (int8_t)(row->tid == task->pid);
    task->sibling = threads->newest_member.at[upid];
    threads->newest_member.at[upid] = utid;
    uint64_t key = member_key(im, task->pid, row->tid);
    if (utid > tl_map_get(&threads->members, key, -1))
        tl_map_put(im->ctx, &threads->members, key, utid);
    if (task->links >= 0) TL_PUSH(im->ctx, &threads->unsettled, utid);
}

/* Puts a thread that has no process into one, and with it all that waited for that. */
static void join(tl_import *im, tl_utid utid, tl_upid upid) {
    tl_threads *threads = tl_threads_of(im);
    if ((size_t)upid >= threads->newest_member.len) return; /* only after a failure */
    attach(im, utid, upid);
    while (threads->unsettled.len) {
        const tl_task *task = tl_task_of(im, threads->unsettled.at[--threads->unsettled.len]);
        for (int32_t at = task->links; at >= 0; at = threads->links.at[at].next) {
            tl_link link = threads->links.at[at];
            if (!link.is_child && tl_task_of(im, link.id)->pid == TL_NIL) attach(im, link.id, upid);
            if (link.is_child && tl_process_row_of(im, link.id)->parent_upid == TL_NIL32)
                tl_process_row_of(im, link.id)->parent_upid = upid;
        }
    }
}

static void wait_for_process_of(tl_import *im, tl_utid utid, int32_t id, bool is_child) {
    tl_task *task = tl_task_of(im, utid);
    if (TL_PUSH(im->ctx, &tl_threads_of(im)->links, (tl_link){task->links, id, is_child}))
        task->links = (int32_t)tl_threads_of(im)->links.len - 1;
}

/* The latest thread of that tid that can still be reached and has exactly that pid, or -1. */
static tl_utid member(tl_import *im, int64_t tid, int64_t pid) {
    uint64_t key = member_key(im, pid, tid);
    tl_utid utid = tl_map_get(&tl_threads_of(im)->members, key, -1);
    return utid >= 0 && !tl_task_of(im, utid)->gone && tl_task_of(im, utid)->pid == pid ? utid : -1;
}

tl_utid tl_thread_claim(tl_import *im, int64_t tid, int64_t pid) {
    tl_utid utid = tl_thread_find(im, tid);
    if (utid >= 0 && (tl_task_of(im, utid)->pid == pid || (tid == 0 && pid != 0))) return utid;

    tl_utid inside = member(im, tid, pid), loose = member(im, tid, TL_NIL);
    utid = TL_MAX(inside, loose);
    if (utid < 0) utid = tl_thread_start(im, tid, TL_NIL);
    if (im->ctx->status != TL_OK) return 0;
    tl_upid upid = tl_process(im, pid);
    if (tl_task_of(im, utid)->pid == TL_NIL) join(im, utid, upid);
    set_current(im, tid, utid);
    return utid;
}

void tl_thread_share_process(tl_import *im, tl_utid one, tl_utid other) {
    tl_upid first = tl_thread_row_of(im, one)->upid, second = tl_thread_row_of(im, other)->upid;
    if (first == TL_NIL32 && second == TL_NIL32) {
        wait_for_process_of(im, one, other, false);
        wait_for_process_of(im, other, one, false);
    } else if (first == TL_NIL32) {
        join(im, one, second);
    } else if (second == TL_NIL32) {
        join(im, other, first);
    } else if (first != second) {
        /* Each keeps the process that it was seen in, which is better evidence. */
        tl_tally(im, "process_tracker_errors", TL_ERROR, TL_NIL, 1, TL_HARMLESS);
    }
}

static void forget_thread(tl_import *im, tl_utid utid) {
    if (utid <= 0) return;
    int64_t tid = tl_thread_row_of(im, utid)->tid;
    tl_task_of(im, utid)->gone = true;
    if (tl_thread_find(im, tid) == utid) set_current(im, tid, -1);
}

/* The process's pid and its threads' tids no longer lead to them. */
static void forget_process(tl_import *im, tl_upid upid) {
    tl_threads *threads = tl_threads_of(im);
    if (upid <= 0) return;
    int64_t pid = tl_process_row_of(im, upid)->pid;
    if (tl_process_find(im, pid) == upid) {
        tl_map_put(im->ctx, &threads->processes, (uint64_t)pid, -1);
        tl_import_id_changes(im, (int64_t)pid);
    }
    for (tl_utid utid = threads->newest_member.at[upid]; utid >= 0;
         utid = tl_task_of(im, utid)->sibling)
        forget_thread(im, utid);
    threads->newest_member.at[upid] = -1;
}

void tl_thread_end(tl_import *im, tl_utid utid, int64_t ts) {
    if (utid <= 0) return;
    tl_thread_row *row = tl_thread_row_of(im, utid);
    row->end_ts = ts;
    forget_thread(im, utid);
    if (row->is_main_thread != 1) return;
    tl_process_row_of(im, row->upid)->end_ts = ts;
    forget_process(im, row->upid);
}

void tl_thread_name(tl_import *im, tl_utid utid, tl_name_rank rank, tl_str name) {
    tl_task *task = tl_task_of(im, utid);
    if (!name.at || rank < task->name_rank) return;
    task->name_rank = rank;
    task->lasting_name = NULL;
    tl_thread_row *row = tl_thread_row_of(im, utid);
    if (!row->name || !tl_str_equal(tl_pool_get(im->recording->pool, row->name), name))
        row->name = tl_import_text(im, name);
}

int64_t tl_thread_end_ts(const tl_import *im, tl_utid utid) {
    int64_t end = tl_thread_row_of(im, utid)->end_ts;
    return end == TL_NIL ? im->end_ts : end;
}

tl_upid tl_process_alone(tl_import *im, int64_t pid) {
    tl_threads *threads = tl_threads_of(im);
    tl_upid upid = tl_process_find(im, pid);
    if (upid >= 0) return upid;
    upid = (tl_upid)threads->newest_member.len;
    if (!TL_RESERVE(im->ctx, &threads->newest_member, threads->newest_member.len + 1)) return 0;
    tl_process_row *row = tl_import_row(im, &tl_process_table);
    if (!row) return 0;
    *row = (tl_process_row){pid, TL_NIL, TL_NIL, TL_NIL, .parent_upid = TL_NIL32};
    threads->newest_member.at[threads->newest_member.len++] = -1;
    tl_map_put(im->ctx, &threads->processes, (uint64_t)pid, upid);
    return upid;
}

tl_upid tl_process(tl_import *im, int64_t pid) {
    tl_upid upid = tl_process_find(im, pid);
    if (upid >= 0) return upid;
    upid = tl_process_alone(im, pid);
    if (tl_ctx_ok(im->ctx)) tl_thread_claim(im, pid, pid);
    return upid;
}

tl_utid tl_process_start(tl_import *im, int64_t pid, int64_t ts, tl_utid parent, tl_str name) {
    if (pid == 0) return 0;
    forget_process(im, tl_process_find(im, pid));
    forget_thread(im, tl_thread_find(im, pid));
    tl_utid utid = tl_thread_start(im, pid, ts);
    tl_upid upid = tl_process(im, pid);
    tl_thread_name(im, utid, TL_NAME_KERNEL, name);
    tl_process_row *row = tl_process_row_of(im, upid);
    row->start_ts = ts;
    row->name = tl_import_text(im, name);
    if (parent < 0) return utid;
    row->parent_upid = tl_thread_row_of(im, parent)->upid;
    if (row->parent_upid == TL_NIL32) wait_for_process_of(im, parent, upid, true);
    return utid;
}

void tl_processes_name_for_main_threads(tl_import *im) {
    for (tl_utid utid = 1; (size_t)utid < tl_threads_of(im)->tasks.len; utid++) {
        const tl_thread_row *thread = tl_thread_row_of(im, utid);
        if (thread->is_main_thread == 1 && !tl_process_row_of(im, thread->upid)->name)
            tl_process_row_of(im, thread->upid)->name = thread->name;
    }
}

static const tl_recipe recipes[] = {
    {"process", .config = {TL_PROCESS_STATS_CONFIG("scan_all_processes_on_start: true")}},
    {"thread",
     "sched/sched_process_free "
     "task/task_newtask "
     "task/task_rename",
     .config = {TL_PROCESS_STATS_CONFIG("scan_all_processes_on_start: true\n"
                                        "record_thread_names: true")}},
    {0},
};

tl_subject tl_threads_subject = {
    .name = "threads",
    .tables = TL_TABLES(&tl_process_table, &tl_thread_table),
    .recipes = recipes,
    .state_size = sizeof(tl_threads),
    .begin = begin,
    .destroy = destroy,
};
