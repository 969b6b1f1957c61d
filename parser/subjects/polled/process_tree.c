/* The recorder's lists of processes and threads: their names and family. */
#include "parser/import/facts.h"
#include "parser/import/threads.h"
#include "parser/packets/payloads.h"
#include "parser/subjects/polled/listed_tasks.h"
#include "protos/numbers.h"
#include "protos/polled.pb-c.h"

#include <inttypes.h>

/* A kernel worker's name ends in the queue that it served last, which is left out. */
static tl_str without_queue(tl_str name) {
    if (!tl_str_starts(name, TL_STR("kworker/"))) return name;
    name = tl_str_cut(&name, '+');
    return tl_str_cut(&name, '-');
}

enum { KTHREADD = 2 };

static void set_names(tl_import *im, tl_upid upid, const tl_listed_process *process) {
    tl_str first = {process->cmdline.at, process->first_len}, name = first;
    /* A program may rewrite its arguments as one. */
    if (first.len == process->cmdline.len) name = tl_str_cut(&first, ' ');
    bool worker = process->ppid == KTHREADD && without_queue(name).len < name.len;

    tl_process_row *row = tl_process_row_of(im, upid);
    row->name = tl_import_text(im, worker ? without_queue(name) : name);
    row->cmdline = worker ? row->name : tl_import_text(im, process->cmdline);
    tl_str comm = tl_pool_get(im->recording->pool, row->cmdline);
    if (process->cmdline_is_comm)
        tl_thread_name(im, tl_thread(im, process->pid), TL_NAME_PROCESS_LIST, comm);
}

static bool is_kernel_thread(const tl_import *im, tl_utid utid) {
    tl_upid upid = tl_thread_row_of(im, utid)->upid;
    tl_upid parent = upid == TL_NIL32 ? upid : tl_process_row_of(im, upid)->parent_upid;
    return parent != TL_NIL32 && tl_process_row_of(im, parent)->pid == KTHREADD;
}

static void add_thread(tl_import *im, const tl_listed_thread *thread) {
    tl_utid utid = tl_thread_claim(im, thread->tid, thread->tgid);
    tl_str name = without_queue(thread->name);
    if (name.len < thread->name.len && !is_kernel_thread(im, utid)) name = thread->name;
    tl_thread_name(im, utid, TL_NAME_PROCESS_LIST, name);
}

static void add_process(tl_import *im, const tl_packets *packets,
                        const tl_listed_process *process) {
    if (!process->cmdline.at) return;
    tl_upid parent = tl_process(im, process->ppid), upid = tl_process(im, process->pid);
    set_names(im, upid, process);
    tl_process_row *row = tl_process_row_of(im, upid);
    if (row->parent_upid == TL_NIL32) row->parent_upid = parent;
    if (row->parent_upid != parent)
        tl_tally(im, "process_tracker_parent_pid_changed", TL_INFO, TL_NIL, 1, TL_HARMLESS);
    if (process->has_uid) row->uid = process->uid;
    if (row->start_ts == TL_NIL && process->has_start && packets->knows_boot) {
        int64_t start =
            tl_clocks_convert(&packets->clocks, &packets->from_boot, process->start_from_boot);
        if (start >= 0) row->start_ts = start;
    }
}

typedef struct {
    const tl_packets *packets;
    uint64_t place;
    bool is_sound;
    tl_listed_tasks list;
} tree_record;

static void on_process_tree(tl_import *im, int64_t ts, const void *data) {
    const tree_record *tree = data;
    if (!tree->is_sound) {
        tl_damage(im, ts, "skipped a malformed process_tree packet at byte %" PRIu64, tree->place);
        return;
    }
    for (size_t i = 0; i < tree->list.process_count; i++)
        add_process(im, tree->packets, &tree->list.processes[i]);
    for (size_t i = 0; i < tree->list.thread_count; i++) add_thread(im, &tree->list.threads[i]);
}

static void decode_trees(const tl_packets *packets, tl_payload_cursor cursor, tl_batch *batch) {
    do {
        tree_record *tree = tl_batch_record(batch, cursor.timed.ts, on_process_tree, sizeof *tree);
        if (!tree) return;
        *tree = (tree_record){packets, cursor.timed.place};
        tree->is_sound = tl_listed_tasks_read(batch->ctx, &batch->arena, cursor.bytes, &tree->list);
    } while (tl_payload_next(&cursor));
}

/* Namespaces are learnt in the scan, since a program may write before the tree lists it. A tree
 * that is malformed is reported at its time. */
static bool scan_process_tree(tl_scan *scan, const tl_packet *packet, tl_wire bytes) {
    static const tl_payload_def def = {PB_TracePacket_process_tree, .decode = decode_trees};
    if (tl_listed_tasks_have_namespaces(bytes)) {
        const Pb__ProcessTree *tree =
            tl_unpack(scan->ctx, &scan->scratch, &pb__process_tree__descriptor, bytes);
        if (tree) tl_namespaces_add(scan->ctx, &scan->packets->namespaces, tree);
    }
    tl_scan_queue(scan, packet, &def, bytes);
    return true;
}

static const tl_payload_def packets[] = {
    {PB_TracePacket_process_tree, .in_scan = scan_process_tree, .feeds = "process thread"},
    {0},
};

tl_subject tl_process_tree_subject = {
    .name = "process_tree",
    .packets = packets,
};
