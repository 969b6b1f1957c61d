/* The calls that only Linux or glibc has. */
#include "parser/base/platform.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

int tl_platform_cores(void) {
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) == 0) return CPU_COUNT(&set);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

/* In a container this file is the container's own. It holds "max" if there is no limit. */
static uint64_t control_group_memory(void) {
    char text[32] = "";
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    if (!file) return UINT64_MAX;
    uint64_t limit = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    fclose(file);
    return limit ? limit : UINT64_MAX;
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
