/* Everything that is particular to Linux or glibc. A port to another system changes this file and
 * platform.c. */
#ifndef TL_BASE_PLATFORM_H
#define TL_BASE_PLATFORM_H

/* The CPUs that this process may use; at least 1. */
int tl_platform_cores(void);

#endif
