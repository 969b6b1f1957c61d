/* Turning what the kernel printed of an event back into its fields. */
#ifndef TL_FORMATS_TEXT_PAYLOAD_H
#define TL_FORMATS_TEXT_PAYLOAD_H

#include "parser/base/limits.h"
#include "parser/stream/catalog.h"

enum {
    TL_PATTERN_FIELDS = 12,
    TL_LONGEST_KEY = 64,
};

/* One way in which an event is printed; parser/formats/text/known.c explains the notation. */
typedef struct {
    const char *event, *notation;
} tl_known_payload;

extern const tl_known_payload tl_known_payloads[]; /* ends with an entry that has no event */

/* The number that a printed word, such as "handled", stands for. */
bool tl_known_constant(tl_str word, int64_t *value);

typedef struct {
    tl_str before;   /* the literal text that leads to the field */
    char conversion; /* 0 after the last field */
} tl_pattern_step;

/* A notation, compiled. The values of a match are in the order of its type's fields. */
typedef struct tl_pattern {
    tl_event_type *type;
    struct tl_pattern *next; /* to try if this one fails */
    tl_pattern_step steps[TL_PATTERN_FIELDS + 1];
} tl_pattern;

/* Also registers the type. The pattern lasts as long as the catalog. */
tl_pattern *tl_pattern_compile(tl_ctx *ctx, tl_arena *arena, tl_catalog *catalog,
                               const tl_known_payload *known);

/* On success `*text` becomes whatever the kernel printed after the pattern. `lenient` also steps
 * over key=value pairs that it has put between the pattern's. TL_SLACK bytes follow the text. */
bool tl_pattern_match(const tl_pattern *pattern, tl_str *text, bool lenient,
                      tl_field_value *values);

/* Fields whose names only the payload tells. */
typedef struct {
    int count;
    tl_event_field fields[TL_MAX_EVENT_FIELDS];
    tl_field_value values[TL_MAX_EVENT_FIELDS];
    char names[TL_MAX_EVENT_FIELDS][TL_LONGEST_KEY + 1];
} tl_pairs;

/* Appends a TL_FIELD_GUESS for each key=value, and one called "text" for what precedes the first.
 * The last field that there is room for takes the rest. */
void tl_pairs_read(tl_pairs *pairs, tl_str text);

/* Takes "0xHEX (DECIMAL)", as options/fields prints an integer, and gives the decimal's text. */
bool tl_take_hex_and_decimal(tl_str *text, tl_str *decimal);

/* These fill empty pairs from a system call's "fd: 3, count: 1f" or from the value that it
 * returned. They are false, and leave the pairs empty, if the text has another form. */
bool tl_pairs_read_arguments(tl_pairs *pairs, tl_str text);
bool tl_pairs_read_return(tl_pairs *pairs, tl_str text);

/* The reader of one recording's payloads, whose types it puts in `catalog`. Reference-counted. */
typedef struct tl_payloads tl_payloads;
tl_payloads *tl_payloads_new(tl_ctx *ctx, tl_catalog *catalog);

typedef struct {
    tl_event_type *type; /* NULL on failure */
    const tl_field_value
        *values;     /* in the order of its fields; valid until the next payload is read */
    bool understood; /* false if the event has a handler, and lacks what that needs */
} tl_payload;

tl_payload tl_payload_read(tl_ctx *ctx, tl_payloads *payloads, tl_str name, tl_str text);

#endif
