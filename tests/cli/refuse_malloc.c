/* Preloaded to make allocations fail: REFUSE="FIRST COUNT" refuses COUNT of them from number FIRST.
 * If the program ends before that, this says so on stderr. */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static long first, count;
static atomic_long made;

__attribute__((constructor)) static void begin(void) {
    char *text = getenv("REFUSE");
    if (!text) return;
    made = 0;
    first = strtol(text, &text, 10);
    count = strtol(text, NULL, 10);
}

__attribute__((destructor)) static void end(void) {
    if (made < first) fputs("nothing was refused\n", stderr);
}

static bool refused(void) {
    long number = ++made;
    if (number < first || number - first >= count) return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) { return refused() ? NULL : __libc_malloc(size); }
void *calloc(size_t items, size_t size) { return refused() ? NULL : __libc_calloc(items, size); }
void *realloc(void *block, size_t size) { return refused() ? NULL : __libc_realloc(block, size); }

/* A Lua state is never given its region (runtime/sandbox/heap.h), so each of its blocks can fail.
 */
void *aligned_alloc(size_t alignment, size_t size) {
    (void)alignment;
    (void)size;
    errno = ENOMEM;
    return NULL;
}
