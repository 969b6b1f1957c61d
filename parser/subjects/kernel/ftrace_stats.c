/* The table `ftrace_stats`. */
#include "parser/subjects/kernel/ftrace_stats.h"

#define TL_ROW tl_ftrace_stats_row
static const tl_column_def ftrace_stats_columns[] = {
    TL_TEXT_COLUMN(phase, "`start` or `end`; only their difference describes this trace"),
    TL_ID_COLUMN(cpu, "The CPU"),
    TL_INT_COLUMN(entries, "", "Events waiting in the buffer"),
    TL_INT_COLUMN(overrun, "", "Old events overwritten before they were read"),
    TL_INT_COLUMN(commit_overrun, "", "Writes that wrapped onto an unfinished write"),
    TL_INT_COLUMN(dropped_events, "", "New events refused by a full buffer"),
    TL_INT_COLUMN(read_events, "", "Events read"),
    TL_INT_COLUMN(bytes_read, "bytes", "Despite its name, bytes waiting in the buffer"),
    TL_INT_COLUMN(oldest_event_ts, "ts", "Of the oldest waiting event, by the kernel's clock"),
    TL_INT_COLUMN(now_ts, "ts", "Of this reading, by the kernel's clock"),
    {0},
};
#undef TL_ROW

tl_table_def tl_ftrace_stats_table = {
    .name = "ftrace_stats",
    .doc = "The kernel's buffer counters: the last reading of each phase and CPU.",
    .row_size = sizeof(tl_ftrace_stats_row),
    .columns = ftrace_stats_columns,
    .built = TL_WITH_THE_LOAD,
    .must_be_seen = true,
};

static const tl_recipe recipes[] = {
    {"ftrace_stats",
     "sched/sched_switch "
     "sched/sched_process_free "
     "task/task_newtask "
     "task/task_rename",
     .config = {TL_FTRACE_CONFIG("compact_sched { enabled: true }")}},
    {0},
};

tl_subject tl_ftrace_stats_subject = {
    .name = "ftrace_stats",
    .tables = TL_TABLES(&tl_ftrace_stats_table),
    .recipes = recipes,
};
