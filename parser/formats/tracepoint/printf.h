/* The kernel's printf, for the print formats of events and for trace_printk. */
#ifndef TL_FORMATS_TRACEPOINT_PRINTF_H
#define TL_FORMATS_TRACEPOINT_PRINTF_H

#include "parser/base/str.h"
#include "parser/formats/tracepoint/kallsyms.h"

enum { TL_LONGEST_TEXT = 8 << 10 };

/* Whatever does not fit is left out. */
typedef struct {
    size_t len;
    char at[TL_LONGEST_TEXT];
} tl_text;

void tl_text_add(tl_text *text, tl_str more);
void tl_text_format(tl_text *text, const char *format, ...) TL_PRINTF(2);

/* One of a format's conversions. */
typedef struct {
    char letter;
    int size;         /* of an integer argument, in bytes */
    tl_str extension; /* of %p, such as "I4" */
} tl_conversion;

/* An integer or, if `bytes` is there, a string or what a pointer leads to. */
typedef struct {
    int64_t number;
    tl_str bytes;
    bool is_printed; /* `bytes` is what a pointer's extension gave */
} tl_argument;

typedef struct tl_printf {
    /* False if there is none left, or it cannot be worked out. */
    bool (*next)(struct tl_printf *self, const tl_conversion *conversion, tl_argument *out);
    const tl_kallsyms *kallsyms; /* may be NULL */
    int word_size;
} tl_printf;

/* `format` is as in C source, with its escapes, less the quotes. False if an argument is missing or
 * a conversion unknown; the text then ends there. */
bool tl_printf_run(tl_printf *printer, tl_str format, tl_text *out);

#endif
