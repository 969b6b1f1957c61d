/* What dmesg, journalctl and syslog put before each of the kernel's messages. */
#ifndef TL_FORMATS_KMSG_LINE_H
#define TL_FORMATS_KMSG_LINE_H

#include "parser/base/str.h"

#include <stdint.h>

typedef enum {
    TL_KMSG_RECORD,
    TL_KMSG_CONTINUED, /* indented, so it belongs to the line above */
    TL_KMSG_PROGRAM,   /* a syslog's line from another program */
    TL_KMSG_OTHER,
} tl_kmsg_kind;

typedef enum {
    TL_KMSG_UPTIME = 1, /* since the boot */
    TL_KMSG_DATED,      /* since 1970; as if in UTC where no zone is given */
    TL_KMSG_YEARLESS,   /* since the start of a year of 365 days */
} tl_kmsg_time_kind;

typedef struct {
    tl_kmsg_time_kind kind;
    int64_t ns;
    int month;        /* from 1; of a yearless time */
    bool is_leap_day; /* likewise */
} tl_kmsg_time;

typedef struct {
    tl_kmsg_time time;
    int level;      /* the kernel's, from 0 (emergency) to 7 (debug), or -1 */
    tl_str host;    /* absent in dmesg */
    tl_str message; /* of another program's line, from its tag on */
} tl_kmsg_line;

/* `text` is a line without its newline. Only `message` is set for a line that has no time. */
tl_kmsg_kind tl_kmsg_line_read(tl_str text, tl_kmsg_line *line);

#endif
