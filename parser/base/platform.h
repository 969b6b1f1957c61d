/* Everything that is particular to Linux or glibc. A port to another system changes this file and
 * platform.c. */
#ifndef TL_BASE_PLATFORM_H
#define TL_BASE_PLATFORM_H

#include <stddef.h>
#include <stdint.h>

/* The CPUs that this process may use; at least 1. */
int tl_platform_cores(void);

/* The most bytes that this process can keep in memory: the least of the machine's memory, its
 * control group's limit and `ulimit -d`. */
uint64_t tl_platform_memory(void);

/* Asks for huge pages in a range that is a whole mapping. It may have no effect. */
void tl_platform_prefer_huge_pages(void *start, size_t len);

#endif
