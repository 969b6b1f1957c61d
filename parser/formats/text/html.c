/* A page holds the viewer's code, and blocks of data of which only some are ftrace's. */
#include "parser/formats/text/html.h"

#include "parser/base/words.h"

#include <strings.h>

/* The viewer's own code mentions these too, but not at the start of a line. */
static bool opens_block(tl_str line) {
    return tl_str_starts(line, TL_STR("<script class=\"trace-data\"")) ||
           tl_str_starts(line, TL_STR("var linuxPerfData = \"\\"));
}

static bool starts_with_tag(tl_str line, tl_str tag) {
    return line.len >= tag.len && strncasecmp(line.at, tag.at, tag.len) == 0;
}

bool tl_html_begins(tl_str line) {
    tl_skip_blanks(&line);
    return starts_with_tag(line, TL_STR("<!doctype html")) ||
           starts_with_tag(line, TL_STR("<html")) || opens_block(line);
}

tl_str tl_html_data(tl_html_place *place, tl_str line) {
    tl_str bare = tl_trimmed(line);
    if (*place == TL_HTML_BLOCK_START && tl_str_equal(bare, TL_STR("PROCESS DUMP")))
        *place = TL_HTML_PROCESSES;
    if (*place == TL_HTML_PROCESSES && tl_contains(bare, TL_STR("</script>")))
        *place = TL_HTML_MARKUP;
    if (*place == TL_HTML_BLOCK_START && bare.len)
        *place = *bare.at == '#' ? TL_HTML_DATA : TL_HTML_MARKUP;
    if (*place != TL_HTML_DATA) {
        if (opens_block(bare)) *place = TL_HTML_BLOCK_START;
        return (tl_str){0};
    }
    /* An event may mention the tag; one that ends in it would also end the block in a browser. */
    if (!tl_str_starts(bare, TL_STR("</script>")) && !tl_take_suffix(&bare, TL_STR("</script>")))
        return line;
    *place = TL_HTML_MARKUP;
    bare = tl_trimmed(bare);
    if (!bare.len || tl_str_starts(bare, TL_STR("</script>"))) return (tl_str){0};
    return (tl_str){line.at, bare.at + bare.len - line.at};
}
