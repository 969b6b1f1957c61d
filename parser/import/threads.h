/* Threads and processes. The kernel reuses ids, so each lifetime gets a utid or upid of its own; a
 * tid or pid stands for its current one. Nothing here guesses a process from a tid alone. */
#ifndef TL_IMPORT_THREADS_H
#define TL_IMPORT_THREADS_H

#include "parser/import/import.h"

typedef struct {
    int64_t pid, uid, start_ts, end_ts;
    tl_string_id name, cmdline;
    tl_upid parent_upid;
} tl_process_row;

typedef struct {
    int64_t tid, start_ts, end_ts;
    tl_string_id name;
    tl_upid upid;
    int8_t is_main_thread;
} tl_thread_row;

/* A name replaces one of the same or a lower rank. */
typedef enum {
    TL_NAME_HINT, /* looked up after the fact, as in the head of a line of text */
    TL_NAME_KERNEL,
    TL_NAME_PROCESS_LIST,
    TL_NAME_DESCRIPTOR,
    TL_NAME_FIXED,
} tl_name_rank;

/* What the importers remember of a thread, beside its row. */
typedef struct {
    int64_t pid;              /* of its process, or TL_NIL */
    const char *lasting_name; /* see tl_thread_name_lasting */
    uint8_t name_rank;
    bool gone;       /* its tid no longer leads to it */
    tl_utid sibling; /* the thread that joined its process before it, or -1 */
    int32_t links;   /* what waits for its process to be known, or -1 */
} tl_task;

/* Nearly every event looks up a tid, and this takes a fifth of the steps that a map does. Zeros say
 * only that tid 0 is idle. */
enum { TL_RECENT_TIDS = 1 << 12 };
typedef struct {
    int32_t tid;
    tl_utid utid;
} tl_recent_tid;

typedef struct tl_threads {
    TL_VEC(tl_task) tasks; /* by utid */
    tl_map current;        /* tid to utid, or -1 */
    tl_map members;        /* (pid, tid) to the latest utid that had both, or that had no pid */
    tl_map wide_ids;       /* to the 32 bits that stand for one in the keys of `members` */
    tl_map processes;      /* pid to upid, or -1 */
    TL_VEC(tl_utid) newest_member; /* by upid */
    TL_VEC(struct tl_link) links;
    TL_VEC(tl_utid) unsettled;
    tl_recent_tid recent[TL_RECENT_TIDS]; /* some of `current`, by their low bits */
} tl_threads;

extern tl_subject tl_threads_subject;

static inline tl_threads *tl_threads_of(const tl_import *im) {
    return tl_state(im, &tl_threads_subject);
}

/* Every utid so far is below this. */
static inline size_t tl_thread_count(const tl_import *im) { return tl_threads_of(im)->tasks.len; }

static inline tl_task *tl_task_of(const tl_import *im, tl_utid utid) {
    return &tl_threads_of(im)->tasks.at[utid];
}

static inline tl_thread_row *tl_thread_row_of(const tl_import *im, tl_utid utid) {
    return (tl_thread_row *)tl_import_array(im, &tl_thread_table) + utid;
}

static inline tl_process_row *tl_process_row_of(const tl_import *im, tl_upid upid) {
    return (tl_process_row *)tl_import_array(im, &tl_process_table) + upid;
}

/* A new lifetime of `tid`, in no process yet. `ts` is its birth, or TL_NIL. */
tl_utid tl_thread_start(tl_import *im, int64_t tid, int64_t ts);

/* The current thread of `tid`, or -1. */
static inline tl_utid tl_thread_find(const tl_import *im, int64_t tid) {
    const tl_threads *threads = tl_threads_of(im);
    tl_recent_tid recent = threads->recent[(uint64_t)tid % TL_RECENT_TIDS];
    return recent.tid == tid ? recent.utid : tl_map_get(&threads->current, (uint64_t)tid, -1);
}

/* As tl_thread, for a tid that is not among the recent ones. */
tl_utid tl_thread_recall(tl_import *im, int64_t tid);

/* The current thread of `tid`, made if there is none. */
static inline tl_utid tl_thread(tl_import *im, int64_t tid) {
    tl_recent_tid recent = tl_threads_of(im)->recent[(uint64_t)tid % TL_RECENT_TIDS];
    if (TL_UNLIKELY(recent.tid != tid || recent.utid < 0)) return tl_thread_recall(im, tid);
    return recent.utid;
}

/* The thread `tid` of the process `pid`, which becomes the current one of that tid. A thread that
 * is in another process is left there, and a new one is made. */
tl_utid tl_thread_claim(tl_import *im, int64_t tid, int64_t pid);

/* Says that two threads share a process, which may become known only later. */
void tl_thread_share_process(tl_import *im, tl_utid one, tl_utid other);

/* Ends a thread and, if it is the main one, its process. */
void tl_thread_end(tl_import *im, tl_utid utid, int64_t ts);

/* An absent name changes nothing. */
void tl_thread_name(tl_import *im, tl_utid utid, tl_name_rank rank, tl_str name);

/* The same with a name from the kernel whose bytes stay as they are for the whole pass. A thread is
 * given the same one at nearly every switch, which its address then shows. */
static inline void tl_thread_name_lasting(tl_import *im, tl_utid utid, tl_str name) {
    if (tl_task_of(im, utid)->lasting_name == name.at) return;
    tl_thread_name(im, utid, TL_NAME_KERNEL, name);
    tl_task_of(im, utid)->lasting_name = name.at;
}

/* When the thread ended, else when the trace did. For use after the last event. */
int64_t tl_thread_end_ts(const tl_import *im, tl_utid utid);

/* The current process of `pid`, or -1. */
static inline tl_upid tl_process_find(const tl_import *im, int64_t pid) {
    return tl_map_get(&tl_threads_of(im)->processes, (uint64_t)pid, -1);
}

/* The current process of `pid`, made with its main thread if there is none. */
tl_upid tl_process(tl_import *im, int64_t pid);

/* The same without a main thread, for a kernel that numbers its threads apart from processes. */
tl_upid tl_process_alone(tl_import *im, int64_t pid);

/* A new lifetime of `pid`, forked by `parent` (-1 if unknown). Returns its main thread. */
tl_utid tl_process_start(tl_import *im, int64_t pid, int64_t ts, tl_utid parent, tl_str name);

/* After the last event of a recording that lists no processes: gives each that has no name its main
 * thread's. */
void tl_processes_name_for_main_threads(tl_import *im);

#endif
