/* The lines that `perf script` prints. A sample is a heading, and after it either its place on the
 * same line, or a line for each frame and then a blank one:
 *
 *   COMM [PID/]TID [[CPU]] SECONDS: [PERIOD] [EVENT:] [FIELDS] [ADDRESS SYMBOL+OFFSET (DSO)]
 */
#ifndef TL_FORMATS_STACKS_SCRIPT_LINE_H
#define TL_FORMATS_STACKS_SCRIPT_LINE_H

#include "parser/import/import.h"

typedef enum {
    TL_SCRIPT_BLANK,
    TL_SCRIPT_SAMPLE,
    TL_SCRIPT_FRAME,
    TL_SCRIPT_SOURCE, /* of the place before it, with -F +srcline */
    TL_SCRIPT_RECORD, /* another than a sample, with --show-lost-events and the like */
    TL_SCRIPT_REMARK,
    TL_SCRIPT_OTHER,
} tl_script_kind;

typedef struct {
    tl_str comm, event; /* either may be empty */
    tl_str rest;
    int64_t ts, period;
    int32_t pid, tid; /* -1 if not printed, and for a dying task */
    int16_t cpu;      /* or TL_NIL16 */
} tl_script_heading;

/* Fills `heading` for a sample, and as far as it has one for a record. */
tl_script_kind tl_script_line_read(tl_str text, tl_script_heading *heading);

typedef struct {
    uint64_t address;
    int64_t into;       /* how far it is into its function, or TL_NIL */
    tl_str symbol, dso; /* absent if not known */
    bool inlined;
} tl_script_place;

/* False unless the text starts with an address. */
bool tl_script_place_read(tl_str text, tl_script_place *place);

/* The text of the place at the end of a heading's `rest`, which may be empty. */
tl_str tl_script_own_place(tl_str rest);

/* Whether a heading's `rest` starts with an address, as it does with that of the data. */
bool tl_script_first_address(tl_str rest, uint64_t *address);

#endif
