/* Mapping huge pages, and keeping a few spare. */
#include "parser/base/huge_pages.h"

#include "parser/base/platform.h"

#include <pthread.h>
#include <sys/mman.h>

enum { MOST_SPARES = 4, SMALL_PAGE = 4096 };

/* There are no more spares than pages were taken, so a small trace gets none. */
static struct {
    pthread_mutex_t lock;
    void *pages[MOST_SPARES];
    int count, needed; /* none is needed if these and those being added make MOST_SPARES */
    int adding;
} spares = {PTHREAD_MUTEX_INITIALIZER};

static char *map_page(void) {
    const size_t size = TL_HUGE_PAGE;
    char *start = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    size_t lead = size - (uintptr_t)start % size;
    munmap(start, lead);
    if (lead < size) munmap(start + lead + size, size - lead);
    tl_platform_prefer_huge_pages(start + lead, size);
    return start + lead;
}

void *tl_huge_page_take(void) {
    pthread_mutex_lock(&spares.lock);
    void *page = spares.count ? spares.pages[--spares.count] : NULL;
    if (spares.count + spares.adding + spares.needed < MOST_SPARES) spares.needed++;
    pthread_mutex_unlock(&spares.lock);
    return page ? page : map_page();
}

bool tl_huge_pages_need_spare(void) {
    pthread_mutex_lock(&spares.lock);
    bool needed = spares.needed > 0;
    pthread_mutex_unlock(&spares.lock);
    return needed;
}

void tl_huge_pages_add_spare(void) {
    pthread_mutex_lock(&spares.lock);
    if (spares.needed) {
        spares.needed--;
        spares.adding++;
        pthread_mutex_unlock(&spares.lock);
        char *page = map_page();
        for (size_t at = 0; page && at < TL_HUGE_PAGE; at += SMALL_PAGE) page[at] = 0;
        pthread_mutex_lock(&spares.lock);
        spares.adding--;
        if (page) spares.pages[spares.count++] = page;
    }
    pthread_mutex_unlock(&spares.lock);
}

void tl_huge_pages_free_spares(void) {
    pthread_mutex_lock(&spares.lock);
    while (spares.count) munmap(spares.pages[--spares.count], TL_HUGE_PAGE);
    spares.needed = 0;
    pthread_mutex_unlock(&spares.lock);
}
