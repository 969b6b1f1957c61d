/* A ProcessTree, read in place. A phone lists some thousand threads in one, and protobuf-c would
 * take a tenth of a short trace's load to unpack them. */
#ifndef TL_SUBJECTS_POLLED_LISTED_TASKS_H
#define TL_SUBJECTS_POLLED_LISTED_TASKS_H

#include "parser/base/arena.h"
#include "parser/packets/wire.h"

typedef struct {
    tl_str cmdline;   /* its arguments joined by blanks; absent without any */
    size_t first_len; /* of the first */
    uint64_t start_from_boot;
    int32_t pid, ppid;
    uint32_t uid;
    bool has_uid, has_start, cmdline_is_comm;
} tl_listed_process;

typedef struct {
    tl_str name;
    int32_t tid, tgid;
} tl_listed_thread;

typedef struct {
    tl_listed_process *processes;
    tl_listed_thread *threads;
    size_t process_count, thread_count;
} tl_listed_tasks;

/* The list points into the arena and into `tree`. False if that is malformed, and on failure. */
bool tl_listed_tasks_read(tl_ctx *ctx, tl_arena *arena, tl_wire tree, tl_listed_tasks *list);

/* Whether any of its processes or threads has ids in a PID namespace. */
bool tl_listed_tasks_have_namespaces(tl_wire tree);

#endif
