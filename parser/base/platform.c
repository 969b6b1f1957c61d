/* The calls that only Linux or glibc has. */
#include "parser/base/platform.h"

#include <sched.h>
#include <unistd.h>

int tl_platform_cores(void) {
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) == 0) return CPU_COUNT(&set);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}
