/* Huge pages, one at a time. One takes a sixth of the time of its small pages to fault in, and next
 * to none to fork or free. Where the system has none, these are ordinary memory. Any thread may
 * call these. */
#ifndef TL_BASE_HUGE_PAGES_H
#define TL_BASE_HUGE_PAGES_H

#include <stdbool.h>

enum { TL_HUGE_PAGE = 2 << 20 };

/* A mapping of TL_HUGE_PAGE bytes, to be freed with munmap. NULL if the system refuses. */
void *tl_huge_page_take(void);

/* The first touch of a page is slow, above all in a virtual machine, where it can be a quarter of a
 * load. So a thread with nothing else to do touches a few ahead of those that are being taken. */
bool tl_huge_pages_need_spare(void);
void tl_huge_pages_add_spare(void);
void tl_huge_pages_free_spares(void);

#endif
