/* Starting and joining threads. */
#include "parser/base/workers.h"

#include "parser/base/platform.h"

#include <pthread.h>
#include <signal.h>

enum {
    BYTES_FOR_A_THREAD = 512 << 10, /* with less, a second thread costs more than it saves */
    STACK_BYTES = 2 << 20, /* the default is four times that, and counts against `ulimit -d` */
};

typedef struct {
    pthread_t thread;
    void (*work)(void *arg, int index);
    void *arg;
    int index;
} worker;

int tl_workers_for(int asked, uint64_t bytes) {
    if (asked > 0) return TL_MIN(asked, TL_MAX_WORKERS);
    uint64_t worthwhile = TL_MAX(bytes / BYTES_FOR_A_THREAD, 1);
    int cores = TL_MIN(tl_platform_cores(), TL_MAX_WORKERS);
    return (int)TL_MIN(worthwhile, (uint64_t)cores);
}

static void *start(void *arg) {
    const worker *self = arg;
    self->work(self->arg, self->index);
    return NULL;
}

/* Returns how many were started. They inherit a mask that blocks every signal, because a handler
 * may touch a Lua state. */
static int start_all(worker *workers, int count) {
    if (count == 0) return 0;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int started = 0;
    while (started < count) {
        worker *next = &workers[started];
        if (!tl_platform_start_thread(&next->thread, STACK_BYTES, start, next)) break;
        started++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void tl_workers_run(int count, void (*work)(void *arg, int index), void *arg) {
    worker others[TL_MAX_WORKERS];
    int wanted = TL_MAX(TL_MIN(count, TL_MAX_WORKERS) - 1, 0);
    for (int i = 0; i < wanted; i++) others[i] = (worker){.work = work, .arg = arg, .index = i + 1};
    int started = start_all(others, wanted);
    work(arg, 0);
    for (int i = 0; i < started; i++) pthread_join(others[i].thread, NULL);
}
