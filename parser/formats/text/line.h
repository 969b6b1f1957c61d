/* What one line of ftrace text is, and the head that events' lines begin with:
 *
 *     [INSTANCE: ]NAME-TID [(TGID)] [CPU] [FLAGS] SECONDS: EVENT: PAYLOAD
 *     NAME-TID CPUFLAGS MICROSECONDSus: EVENT: PAYLOAD          in the latency format
 *
 * A tracer's own lines have no `EVENT:`, and get the name that a trace.dat has for them. graph.h
 * has the head of function_graph's.
 */
#ifndef TL_FORMATS_TEXT_LINE_H
#define TL_FORMATS_TEXT_LINE_H

#include "parser/base/str.h"
#include "parser/base/utf8.h"

#include <stdint.h>

typedef enum {
    TL_LINE_EVENT,
    TL_LINE_STACK,     /* "<stack trace>"; `event` is kernel_stack or user_stack */
    TL_LINE_HEAD_ONLY, /* a good head and no event that we know */
    TL_LINE_SWITCH,    /* function_graph's news of who runs on `cpu` */
    TL_LINE_LOST,      /* news that the kernel lost events */
    TL_LINE_FAR_CPU,   /* any of those, of a CPU beyond the limit */
    TL_LINE_COMMENT,
    TL_LINE_BANNER, /* a recorder's own words, which come before its events */
    TL_LINE_FRAME,  /* of a stack */
    TL_LINE_FILLER, /* blank, or a decoration */
    TL_LINE_UNREADABLE,
} tl_line_kind;

enum { TL_LONGEST_CALL = 64 };

/* tracefs prints the events of `syscalls` as "sys_read(fd: 3)" and "sys_read -> 0x200". */
typedef enum { TL_NO_CALL, TL_CALL_ENTRY, TL_CALL_EXIT } tl_line_call;

typedef enum {
    TL_IN_SECONDS,
    TL_IN_TICKS, /* the time has no decimals: its clock counts cycles or events */
    TL_UNTIMED,  /* as function_graph prints by default */
} tl_line_clock;

enum { TL_UNTOLD_TID = -1 };

typedef struct {
    int64_t ts;
    tl_line_clock clock;
    int cpu;
    int32_t tid, tgid; /* tid may be TL_UNTOLD_TID; tgid is 0 if it is unknown */
    tl_str task;       /* all that stands before the tid */
    const char *flags; /* at least four characters, or NULL */
    tl_str event, payload;
    tl_line_call call; /* if it is one, `event` is the call's name, such as "read" */
    int64_t lost;      /* with `cpu`, all that TL_LINE_LOST sets; TL_NIL if it gives no number */
} tl_line;

/* A line without a byte order mark, the carriage returns at its end, or the escapes of a JavaScript
 * string. */
static inline tl_str tl_line_stripped(tl_str line) {
    line = tl_utf8_without_bom(line);
    while (line.len && line.at[line.len - 1] == '\r') line.len--;
    const char *end = line.at + line.len;
    if (line.len >= 3 && end[-1] == '\\' && memcmp(end - 3, "\\n", 2) == 0) line.len -= 3;
    if (line.len >= 4 && end[-1] == ';' && memcmp(end - 4, "\\n\"", 3) == 0) line.len -= 4;
    return line;
}

/* `text` is stripped, and lies in a buffer that ends in TL_SLACK zeros. `has_holes` is false if it
 * is known to hold no NUL. */
tl_line_kind tl_line_read(tl_str text, bool has_holes, tl_line *line);

/* The thread's name, without an instance's; absent for a placeholder such as <...>. */
tl_str tl_line_thread_name(const tl_line *line);

/* The kernel's common_flags, from their letters. */
uint8_t tl_line_flags(const tl_line *line);

#endif
