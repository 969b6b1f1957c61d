/* Parsing a text with yajl. It does not survive a failed allocation, so all that it can need is set
 * aside beforehand. */
#ifndef TL_FORMATS_JSON_PARSER_H
#define TL_FORMATS_JSON_PARSER_H

#include "parser/base/ctx.h"
#include "parser/base/str.h"

#include <yajl/yajl_parse.h>

typedef struct {
    yajl_handle handle;
    char *room; /* a block */
    size_t used, size;
} tl_json_parser;

/* Starts a zeroed or used parser anew, for `text` in one piece. The text nests at most
 * TL_MAX_JSON_DEPTH deep. Free it with tl_unref(room). */
bool tl_json_parser_start(tl_ctx *ctx, tl_json_parser *parser, tl_str text,
                          const yajl_callbacks *callbacks, void *arg);

static inline bool tl_json_parse(tl_json_parser *parser, tl_str text) {
    return yajl_parse(parser->handle, (const unsigned char *)text.at, text.len) == yajl_status_ok;
}

#endif
