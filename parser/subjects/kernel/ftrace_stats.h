/* The counters of the kernel's ring buffers, which a reader's scan fills. */
#ifndef TL_SUBJECTS_KERNEL_FTRACE_STATS_H
#define TL_SUBJECTS_KERNEL_FTRACE_STATS_H

#include "parser/import/import.h"

typedef struct {
    int64_t entries, overrun, commit_overrun, dropped_events, read_events, bytes_read;
    int64_t oldest_event_ts, now_ts;
    tl_string_id phase;
    int16_t cpu;
} tl_ftrace_stats_row;

#endif
