/* The calls that only Linux or glibc has. */
#define _GNU_SOURCE
#include "parser/base/platform.h"

#include "parser/base/words.h"

#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

int tl_platform_cores(void) {
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) == 0) return CPU_COUNT(&set);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

/* Linux often queues a new thread behind its busy creator although another CPU is idle, and it then
 * waits some 3 ms for its first turn. So that one CPU is ruled out until the thread is placed. */
bool tl_platform_start_thread(pthread_t *thread, size_t stack_bytes, void *(*run)(void *),
                              void *arg) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    pthread_attr_setstacksize(&attributes, stack_bytes);
    cpu_set_t allowed;
    bool steers = sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) > 1 &&
                  sched_setaffinity(0, sizeof allowed, &allowed) == 0; /* a sandbox may forbid it */
    if (steers) {
        cpu_set_t others = allowed;
        CPU_CLR(sched_getcpu(), &others);
        pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    }
    bool started = pthread_create(thread, &attributes, run, arg) == 0;
    if (started && steers) pthread_setaffinity_np(*thread, sizeof allowed, &allowed);
    pthread_attr_destroy(&attributes);
    return started;
}

/* The number after `label`, near the start of one of the kernel's files; 0 if there is none. */
static uint64_t read_number(const char *path, tl_str label) {
    char text[512];
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    size_t len = fread(text, 1, sizeof text, file);
    fclose(file);
    return (uint64_t)tl_int_after((tl_str){text, len}, label, 0);
}

/* In a container this file is the container's own. It holds "max" if there is no limit. */
static uint64_t control_group_memory(void) {
    uint64_t limit = read_number("/sys/fs/cgroup/memory.max", TL_STR(""));
    return limit ? limit : UINT64_MAX;
}

uint64_t tl_platform_available_memory(void) {
    uint64_t limit = control_group_memory();
    uint64_t available = read_number("/proc/meminfo", TL_STR("MemAvailable:")) * 1024;
    return available && available < limit ? available : limit;
}

uint64_t tl_platform_memory(void) {
    uint64_t most = control_group_memory();
    long pages = sysconf(_SC_PHYS_PAGES);
    uint64_t physical = (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE);
    if (pages > 0 && physical < most) most = physical;
    struct rlimit data;
    if (getrlimit(RLIMIT_DATA, &data) == 0 && data.rlim_cur < most) most = data.rlim_cur;
    return most;
}

void tl_platform_prefer_huge_pages(void *start, size_t len) { madvise(start, len, MADV_HUGEPAGE); }

/* A short run would else spend a fifth of its time in a thousand page faults. Once malloc has
 * unmapped a large block, it takes smaller ones from its heap, and keeps them there. */
void tl_platform_prepare_heap(void) {
    enum { HUGE_PAGE = 2 << 20, BYTES = 3 * HUGE_PAGE };
    static char *volatile block; /* in the end it holds what lies before the first huge page */
    block = malloc(BYTES + HUGE_PAGE);
    free(block);
    block = malloc(BYTES);
    if (!block) return;
    size_t lead = -(uintptr_t)block % HUGE_PAGE;
    tl_platform_prefer_huge_pages(block + lead, BYTES - HUGE_PAGE);
    char *before = realloc(block, lead + 1);
    if (before) block = before;
}

void tl_platform_release_free_memory(void) { malloc_trim(0); }

/* Its section headers come last. */
const void *tl_platform_vdso(size_t *len) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as an integer */
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (header) *len = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return header;
}

void tl_platform_sort(void *items, size_t count, size_t size,
                      int (*compare)(const void *, const void *, void *), void *context) {
    qsort_r(items, count, size, compare, context);
}

const char *tl_platform_find(const void *bytes, size_t len, const void *needle, size_t needle_len) {
    return memmem(bytes, len, needle, needle_len);
}

const char *tl_platform_find_last(const char *bytes, size_t len, char byte) {
    return memrchr(bytes, byte, len);
}

bool tl_platform_contains_any_case(const char *text, const char *part) {
    return strcasestr(text, part) != NULL;
}

bool tl_platform_random(void *bytes, size_t len) { return getentropy(bytes, len) == 0; }

int tl_platform_make_temporary(char *path_template) { return mkostemp(path_template, O_CLOEXEC); }

/* readdir and nftw allocate, which a signal handler may not. */
static void remove_tree(int parent, const char *name) {
    if (unlinkat(parent, name, 0) == 0) return;
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) return;
    _Alignas(struct dirent64) char entries[1024];
    ssize_t len;
    while ((len = getdents64(folder, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < len;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                remove_tree(folder, entry->d_name);
            at += entry->d_reclen;
        }
    }
    close(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void tl_platform_remove_tree(const char *path) { remove_tree(AT_FDCWD, path); }

int tl_platform_pipe(int ends[2]) { return pipe2(ends, O_CLOEXEC); }

void tl_platform_signal_on_parent_exit(int number) { prctl(PR_SET_PDEATHSIG, number); }

int tl_platform_open_signals(const int *numbers, size_t count) {
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < count; i++) sigaddset(&set, numbers[i]);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

int tl_platform_read_signal(int fd) {
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info) return -1;
    return (int)info.ssi_signo;
}
