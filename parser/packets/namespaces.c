/* Translating a container's ids to the host's. */
#include "parser/packets/namespaces.h"

void tl_namespaces_free(tl_namespaces *namespaces) {
    tl_map_free(&namespaces->inner_pids);
    tl_map_free(&namespaces->host_tids);
}

void tl_namespaces_add(tl_ctx *ctx, tl_namespaces *namespaces, const Pb__ProcessTree *tree) {
    for (size_t i = 0; i < tree->n_processes; i++) {
        const Pb__TreeProcess *process = tree->processes[i];
        if (!process->n_nspid || process->pid <= 0) continue;
        int32_t inner = process->nspid[process->n_nspid - 1];
        if (inner > 0) tl_map_put(ctx, &namespaces->inner_pids, (uint32_t)process->pid, inner);
    }
    for (size_t i = 0; i < tree->n_threads; i++) {
        const Pb__TreeThread *thread = tree->threads[i];
        if (!thread->n_nstid || thread->tid <= 0) continue;
        uint64_t key = tl_map_key(thread->tgid, thread->nstid[thread->n_nstid - 1]);
        tl_map_put(ctx, &namespaces->host_tids, key, thread->tid);
    }
}

tl_writer tl_namespaces_thread(const tl_namespaces *namespaces, int32_t trusted_pid, int32_t tid) {
    int32_t inner_pid = tl_map_get(&namespaces->inner_pids, (uint32_t)trusted_pid, 0);
    if (!inner_pid || !tid) return (tl_writer){trusted_pid, tid};
    if (tid == inner_pid) return (tl_writer){trusted_pid, trusted_pid};
    int32_t host_tid = tl_map_get(&namespaces->host_tids, tl_map_key(trusted_pid, tid), 0);
    if (host_tid) return (tl_writer){trusted_pid, host_tid};
    return (tl_writer){trusted_pid, .inner_tid = tid};
}

/* A process may also write for others, as a browser does for its children. Their ids stand. */
tl_writer tl_namespaces_resolve(const tl_namespaces *namespaces, int32_t trusted_pid, int32_t pid,
                                int32_t tid) {
    int32_t inner_pid = tl_map_get(&namespaces->inner_pids, (uint32_t)trusted_pid, 0);
    if (!inner_pid || inner_pid != pid) return (tl_writer){pid, tid};
    return tl_namespaces_thread(namespaces, trusted_pid, tid);
}
