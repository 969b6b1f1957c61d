/* An event's `print fmt`: a format, and the C expressions that give its arguments from a record.
 *
 *     "irq=%d ret=%s", REC->irq, REC->ret ? "handled" : "unhandled"
 *
 * It is compiled to a tree, which print.c works out for each record. */
#ifndef TL_FORMATS_TRACEPOINT_PRINT_FMT_H
#define TL_FORMATS_TRACEPOINT_PRINT_FMT_H

#include "parser/formats/tracepoint/format.h"

typedef enum {
    TL_NODE_NUMBER,
    TL_NODE_STRING,
    TL_NODE_UNKNOWN, /* a name that only the kernel's source defines */
    TL_NODE_FIELD,
    TL_NODE_ELEMENT, /* of an array: the field, and the index */
    TL_NODE_CAST,    /* `number` is the size in bytes, negative if the type is signed */
    TL_NODE_UNARY,
    TL_NODE_BINARY,
    TL_NODE_CHOICE, /* ?: */
    TL_NODE_CALL,   /* of one of the kernel's helpers, which `text` names */
    TL_NODE_LIST,   /* in braces */
} tl_node_kind;

typedef struct tl_print_node {
    tl_node_kind kind;
    int height;
    int64_t number;
    tl_str text; /* a string, an operator or a name */
    tl_raw_field field;
    struct tl_print_node *operands, *next;
} tl_print_node;

/* The format, as a string whose `next` is the first argument. NULL if the text is not understood,
 * and on failure. The tree lies in `arena`, and points into the tracepoint's own text. */
const tl_print_node *tl_print_fmt_compile(tl_ctx *ctx, tl_arena *arena, const tl_tracepoint *format,
                                          int word_size);

#endif
