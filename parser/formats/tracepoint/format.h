/* One event's layout, from the text of its tracefs `format` file. */
#ifndef TL_FORMATS_TRACEPOINT_FORMAT_H
#define TL_FORMATS_TRACEPOINT_FORMAT_H

#include "parser/stream/catalog.h"

enum {
    TL_COMMON_FIELDS_SIZE = 8, /* id, flags, preemption count and pid begin every record */
    TL_STATE_BITS = 16,
};

/* Where a field's bytes are. */
typedef enum {
    TL_IN_PLACE,
    TL_TO_THE_END,   /* of the record */
    TL_DATA_LOC,     /* a u32 in place holds their length and offset */
    TL_RELATIVE_LOC, /* the same, counted from the end of that u32 */
} tl_raw_place;

/* What they mean. */
typedef enum {
    TL_RAW_INT,
    TL_RAW_STRING,
    TL_RAW_LIST,     /* integers, too many or too variable in number for a column each */
    TL_RAW_SYMBOL,   /* an address in kallsyms */
    TL_RAW_CONSTANT, /* the address of one of the kernel's constant strings */
    TL_RAW_STATE,    /* prev_state, read as end_state */
} tl_raw_kind;

typedef struct {
    uint16_t offset, size;
    uint8_t slot;
    uint8_t place, kind; /* a tl_raw_place and a tl_raw_kind */
    uint8_t int_size;    /* of the integer, or of each in a list */
    bool is_signed;
} tl_raw_field;

/* Ftrace's own records that hold more than their fields say. */
typedef enum {
    TL_ROLE_PLAIN,
    TL_ROLE_MARKER,  /* print */
    TL_ROLE_MESSAGE, /* of trace_printk: bprint and bputs */
    TL_ROLE_KERNEL_STACK,
    TL_ROLE_USER_STACK,
} tl_tracepoint_role;

typedef struct {
    tl_event_type *type;
    tl_tracepoint_role role;
    tl_str print_fmt;
    const struct tl_print_node *print; /* that, compiled by print.c on its first use */
    _Atomic bool is_compiled;
    const char *system;
    uint16_t id;
    size_t least_size;                 /* of a record that holds every field but the arrays */
    char state_letters[TL_STATE_BITS]; /* of sched_switch: prev_state's, by bit; 0 for none */
    int field_count;
    tl_raw_field fields[]; /* by slot */
} tl_tracepoint;

typedef struct {
    tl_catalog *catalog;
    tl_arena *arena;    /* which holds the result */
    const char *system; /* lasts as long as the arena */
    int word_size;
} tl_format_home;

/* Parses a format and registers its type. NULL if the text is not a format, and on failure. */
const tl_tracepoint *tl_tracepoint_parse(tl_ctx *ctx, tl_format_home home, tl_str text);

/* The field in that slot or of that name, or NULL. */
const tl_raw_field *tl_tracepoint_field(const tl_tracepoint *format, int slot);
const tl_raw_field *tl_tracepoint_named_field(const tl_tracepoint *format, const char *name);

#endif
