/* yajl's memory, handed out from one block. */
#include "parser/formats/json/parser.h"

#include "parser/base/memory.h"

#include <assert.h>

/* Each piece follows its size. */
static void *allocate(void *arg, size_t size) {
    tl_json_parser *parser = arg;
    char *piece = parser->room + parser->used + sizeof size;
    parser->used += sizeof size + (size + 7) / 8 * 8;
    assert(parser->used <= parser->size);
    memcpy(piece - sizeof size, &size, sizeof size);
    return piece;
}

static void *reallocate(void *arg, void *old, size_t size) {
    void *piece = allocate(arg, size);
    if (!old) return piece;
    size_t old_size;
    memcpy(&old_size, (char *)old - sizeof old_size, sizeof old_size);
    return memcpy(piece, old, TL_MIN(size, old_size));
}

static void keep(void *arg, void *piece) {
    (void)arg;
    (void)piece;
}

/* Besides its fixed parts it has two buffers that grow by doubling: for a string with escapes, and
 * for a token that the text ends in. Pages that it never touches cost nothing. */
bool tl_json_parser_start(tl_ctx *ctx, tl_json_parser *parser, tl_str text,
                          const yajl_callbacks *callbacks, void *arg) {
    enum { FIXED = 16 << 10 };
    size_t size = FIXED + 8 * text.len;
    if (size > parser->size) {
        tl_unref(parser->room);
        parser->room = tl_array(ctx, size, 1);
        parser->size = parser->room ? size : 0;
        if (!parser->room) return false;
    }
    parser->used = 0;
    yajl_alloc_funcs memory = {allocate, reallocate, keep, parser};
    parser->handle = yajl_alloc(callbacks, &memory, arg);
    yajl_config(parser->handle, yajl_dont_validate_strings, 1);
    return true;
}
