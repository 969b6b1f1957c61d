/* PID namespaces. A program in a container describes itself by the ids that it sees there, while
 * the kernel and the recorder give the host's. The process tree lists both. */
#ifndef TL_PACKETS_NAMESPACES_H
#define TL_PACKETS_NAMESPACES_H

#include "parser/base/map.h"
#include "parser/import/writer.h"
#include "protos/polled.pb-c.h"

/* Zeros are empty. */
typedef struct {
    tl_map inner_pids; /* by the host's pid */
    tl_map host_tids;  /* by the host's pid and the inner tid */
} tl_namespaces;

void tl_namespaces_free(tl_namespaces *namespaces);
void tl_namespaces_add(tl_ctx *ctx, tl_namespaces *namespaces, const Pb__ProcessTree *tree);

/* The thread that the process `trusted_pid` knows as its `tid`. */
tl_writer tl_namespaces_thread(const tl_namespaces *namespaces, int32_t trusted_pid, int32_t tid);

/* The host's ids for those that the process `trusted_pid` wrote. */
tl_writer tl_namespaces_resolve(const tl_namespaces *namespaces, int32_t trusted_pid, int32_t pid,
                                int32_t tid);

#endif
