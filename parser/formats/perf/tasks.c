/* Threads are followed in every pass, and mappings only in one that builds the samples. A record of
 * time 0 is perf's account of what existed before the recording. */
#include "parser/formats/perf/tasks.h"

#include "parser/formats/perf/embedded.h"
#include "parser/formats/perf/kernel.h"
#include "parser/formats/perf/switches.h"
#include "parser/import/threads.h"

tl_utid tl_perf_thread(tl_import *im, int32_t pid, int32_t tid) {
    if (tid < 0) return TL_NIL32;
    return pid < 0 ? tl_thread(im, tid) : tl_thread_claim(im, tid, pid);
}

static void name_thread(tl_import *im, tl_utid utid, tl_str name) {
    if (utid <= 0 || !name.at) return;
    tl_thread_name(im, utid, TL_NAME_KERNEL, name);
    const tl_thread_row *thread = tl_thread_row_of(im, utid);
    if (tl_task_of(im, utid)->pid == thread->tid)
        tl_process_row_of(im, thread->upid)->name = tl_import_text(im, name);
}

static void import_comm(tl_import *im, int64_t ts, const void *data) {
    (void)ts;
    tl_perf_cursor body = ((const tl_perf_record *)data)->body;
    int32_t pid = (int32_t)tl_perf_u32(&body), tid = (int32_t)tl_perf_u32(&body);
    name_thread(im, tl_perf_thread(im, pid, tid), tl_perf_text(body));
}

static tl_str name_of(const tl_import *im, tl_utid utid) {
    return utid > 0 ? tl_pool_get(im->recording->pool, tl_thread_row_of(im, utid)->name)
                    : (tl_str){0};
}

/* It may have been mentioned already, as the parent of one with a lower pid. */
static void meet_thread(tl_import *im, int32_t pid, int32_t tid, tl_utid parent) {
    tl_utid utid = tl_perf_thread(im, pid, tid);
    if (!name_of(im, utid).at) name_thread(im, utid, name_of(im, parent));
    if (pid != tid || parent < 0) return;
    tl_upid upid = tl_thread_row_of(im, utid)->upid,
            parent_upid = tl_thread_row_of(im, parent)->upid;
    if (upid > 0 && upid != parent_upid) tl_process_row_of(im, upid)->parent_upid = parent_upid;
}

static void begin_thread(tl_import *im, int64_t ts, int32_t pid, int32_t tid, tl_utid parent) {
    if (pid == tid) {
        tl_process_start(im, pid, ts, parent < 0 ? -1 : parent, name_of(im, parent));
        return;
    }
    tl_thread_start(im, tid, ts);
    name_thread(im, tl_perf_thread(im, pid, tid), name_of(im, parent));
}

static void import_fork(tl_import *im, int64_t ts, const void *data) {
    const tl_perf_record *record = data;
    tl_perf_cursor body = record->body;
    int32_t pid = (int32_t)tl_perf_u32(&body), parent_pid = (int32_t)tl_perf_u32(&body);
    int32_t tid = (int32_t)tl_perf_u32(&body), parent_tid = (int32_t)tl_perf_u32(&body);
    if (pid <= 0 || tid <= 0) return;
    tl_utid parent = tl_perf_thread(im, parent_pid, parent_tid);
    if (!ts)
        meet_thread(im, pid, tid, parent);
    else if (!tl_perf_of(im)->has_newtask)
        begin_thread(im, ts, pid, tid, parent);
    if (pid != tid || pid == parent_pid || !tl_stacks_wanted(im)) return;
    if (record->misc & TL_PERF_MISC_FORK_WITHOUT_MAPS || parent_pid == TL_KERNEL_PID)
        tl_mappings_clear(im, pid);
    else
        tl_mappings_fork(im, pid, parent_pid);
}

static void import_mmap(tl_import *im, int64_t ts, const void *data) {
    (void)ts;
    tl_perf_mmap mmap;
    if (!tl_stacks_wanted(im) || !tl_perf_parse_mmap(data, &mmap)) return;
    tl_mapped_file file = {.name = tl_import_text(im, mmap.name)};
    file.build_id = tl_perf_build_id(tl_perf_of(im), file.name, mmap.build_id);
    if (mmap.pid == TL_KERNEL_PID) {
        file.namer = &tl_perf_kernel_namer;
        file.detail = mmap.anchor.at ? TL_PERF_KERNEL_ITSELF : TL_PERF_MODULE;
    }
    tl_perf_claim_vdso(im, &mmap, &file);
    tl_embedded_claim(im, &mmap, &file);
    uint64_t base = mmap.anchor.at ? mmap.offset : mmap.start - mmap.offset;
    tl_mapping_add(im, mmap.pid, mmap.start, mmap.end, base, file);
}

/* The kernel has made or withdrawn a piece of code, such as a BPF program. */
static void import_kernel_symbol(tl_import *im, int64_t ts, const void *data) {
    enum { WITHDRAWN = 1 };
    (void)ts;
    if (!tl_stacks_wanted(im)) return;
    tl_perf_cursor body = ((const tl_perf_record *)data)->body;
    uint64_t start = tl_perf_u64(&body), end = start + tl_perf_u32(&body);
    tl_perf_u16(&body); /* its kind */
    if (tl_perf_u16(&body) & WITHDRAWN)
        tl_mapping_remove(im, TL_KERNEL_PID, start, end);
    else
        tl_mapping_add_function(im, TL_KERNEL_PID, start, end,
                                tl_import_text(im, tl_perf_text(body)));
}

tl_record_fn *tl_perf_task_importer(uint32_t type) {
    switch (type) {
    case TL_PERF_MMAP:
    case TL_PERF_MMAP2: return import_mmap;
    case TL_PERF_COMM: return import_comm;
    case TL_PERF_FORK: return import_fork;
    case TL_PERF_KSYMBOL: return import_kernel_symbol;
    case TL_PERF_EXIT:
    case TL_PERF_SWITCH:
    case TL_PERF_SWITCH_CPU_WIDE: return tl_perf_import_switch;
    default: return NULL;
    }
}
