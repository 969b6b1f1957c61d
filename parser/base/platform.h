/* Everything that is particular to Linux or glibc. A port to another system changes this file and
 * platform.c, which alone is compiled with _GNU_SOURCE. */
#ifndef TL_BASE_PLATFORM_H
#define TL_BASE_PLATFORM_H

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The CPUs that this process may use; at least 1. */
int tl_platform_cores(void);

/* As pthread_create, but the thread starts on another CPU than the caller's. */
bool tl_platform_start_thread(pthread_t *thread, size_t stack_bytes, void *(*run)(void *),
                              void *arg);

/* The most bytes that this process can keep in memory: the least of the machine's memory, its
 * control group's limit and `ulimit -d`. */
uint64_t tl_platform_memory(void);

/* The bytes that new processes could use now: the least of the machine's available memory and the
 * control group's limit. UINT64_MAX if neither is known. */
uint64_t tl_platform_available_memory(void);

/* Asks for huge pages in a range that is a whole mapping. It may have no effect. */
void tl_platform_prefer_huge_pages(void *start, size_t len);

/* For the start of a process: gives malloc its next few megabytes in huge pages, if it can. */
void tl_platform_prepare_heap(void);

/* Gives the system the pages that malloc holds unused. */
void tl_platform_release_free_memory(void);

/* The ELF image that the kernel maps into every process, or NULL. */
const void *tl_platform_vdso(size_t *len);

/* As qsort, but `compare` also gets `context`. */
void tl_platform_sort(void *items, size_t count, size_t size,
                      int (*compare)(const void *, const void *, void *), void *context);

/* The first `needle` in `bytes`, or NULL. */
const char *tl_platform_find(const void *bytes, size_t len, const void *needle, size_t needle_len);

/* The last `byte` in `bytes`, or NULL. */
const char *tl_platform_find_last(const char *bytes, size_t len, char byte);

/* Whether `text` contains `part`, if the case of letters is ignored. */
bool tl_platform_contains_any_case(const char *text, const char *part);

/* Fills up to 256 bytes from the system's random source. */
bool tl_platform_random(void *bytes, size_t len);

/* As mkstemp and pipe, but the descriptors are closed on exec. */
int tl_platform_make_temporary(char *path_template);
int tl_platform_pipe(int ends[2]);

/* Removes a file, or a folder with all in it, and follows no link. Safe in a signal handler. */
void tl_platform_remove_tree(const char *path);

/* Has the signal sent to this process when its parent ends. */
void tl_platform_signal_on_parent_exit(int number);

/* A descriptor that is ready to read while one of the signals is pending, or -1. The caller must
 * block them. */
int tl_platform_open_signals(const int *numbers, size_t count);

/* Takes the next pending signal from such a descriptor, and returns its number, or -1. */
int tl_platform_read_signal(int fd);

/* Compiles a function twice, and lets the C library choose by the processor when the program
 * starts. Only AVX2 compares 64-bit integers side by side. A sanitizer is not yet ready at that
 * point. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) &&                 \
    !defined(__SANITIZE_ADDRESS__)
#define TL_ALSO_FOR_AVX2                                                                           \
    __attribute__((target_clones("avx2", "default"), optimize("vect-cost-model=dynamic")))
#else
#define TL_ALSO_FOR_AVX2
#endif

/* Fetches a line of the cache in order to write it. The compiler's own would on x86 fetch it to be
 * read, and the write would still wait for other cores to give it up. */
static inline void tl_platform_prefetch_to_write(const void *at) {
#ifdef __x86_64__
    __asm__("prefetchw (%0)" : : "r"(at));
#else
    __builtin_prefetch(at, 1);
#endif
}

/* The value of a system call, which is repeated for as long as a signal interrupts it. */
#define TL_RETRY(call)                                                                             \
    __extension__({                                                                                \
        long tl_result_;                                                                           \
        do tl_result_ = (call);                                                                    \
        while (tl_result_ == -1 && errno == EINTR);                                                \
        tl_result_;                                                                                \
    })

#endif
