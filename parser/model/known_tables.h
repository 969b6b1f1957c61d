/* The few tables that traces, queries and bindings know by name. Their subjects define them. */
#ifndef TL_MODEL_KNOWN_TABLES_H
#define TL_MODEL_KNOWN_TABLES_H

#include "parser/model/schema.h"

extern tl_table_def tl_process_table, tl_thread_table, tl_track_table, tl_slice_table,
    tl_slice_args_table, tl_counter_table, tl_loss_table, tl_stats_table, tl_ftrace_stats_table,
    tl_metadata_table, tl_perf_stats_table, tl_notes_table;

#endif
