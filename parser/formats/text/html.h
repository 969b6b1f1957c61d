/* Finding the ftrace text in a systrace page, a line at a time. */
#ifndef TL_FORMATS_TEXT_HTML_H
#define TL_FORMATS_TEXT_HTML_H

#include "parser/base/str.h"

typedef enum {
    TL_HTML_NONE, /* the file is not a page, as far as we know */
    TL_HTML_MARKUP,
    TL_HTML_BLOCK_START,
    TL_HTML_PROCESSES,
    TL_HTML_DATA,
} tl_html_place;

/* Whether this line shows the file to be a page. */
bool tl_html_begins(tl_str line);

/* Moves past a line of a page, and returns the ftrace text in it; absent if there is none. */
tl_str tl_html_data(tl_html_place *place, tl_str line);

#endif
