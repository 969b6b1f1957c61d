/* Cuts an expression's text into tokens, one at a time. */
#ifndef TL_QUERY_EXPR_LEXER_H
#define TL_QUERY_EXPR_LEXER_H

#include "runtime/query/expr/node.h"

typedef struct {
    enum {
        TL_TOKEN_END,
        TL_TOKEN_SIGN,        /* an operator, a bracket or a comma */
        TL_TOKEN_WORD,        /* a name or a keyword */
        TL_TOKEN_QUOTED_NAME, /* in backquotes */
        TL_TOKEN_VALUE,       /* a number or a string */
        TL_TOKEN_BOUND,       /* `$N`, with N as its value */
    } type;
    size_t start, end; /* offsets in the text */
    tl_value value;    /* the text of a name or a string is in the expression's constants */
    const char *unit;  /* of a value */
} tl_token;

#define TL_BLANKS " \t\r\n\f\v"

/* Reads the first token at or after the offset `from`. */
bool tl_token_read(tl_ctx *ctx, tl_expr *expr, size_t from, tl_token *token);

#endif
