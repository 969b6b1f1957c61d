/* Walking the records of one ring buffer page:
 *
 *     u64 time, word commit, records..., perhaps a word that counts the events missed before it
 */
#ifndef TL_FORMATS_DAT_PAGE_H
#define TL_FORMATS_DAT_PAGE_H

#include "parser/formats/dat/file.h"

typedef struct {
    const tl_dat *dat;
    const uint8_t *at, *end;
    uint64_t clock;
    bool broken; /* the rest of the page cannot be read */
    bool follows_loss;
    int64_t missed; /* how many events, or TL_NIL */

    /* The current record. */
    const uint8_t *record;
    size_t len;
    int64_t ts;
} tl_page;

tl_page tl_page_open(const tl_dat *dat, const uint8_t *bytes, size_t size);

/* False at the page's end, and where it is broken. */
bool tl_page_next(tl_page *page);

#endif
