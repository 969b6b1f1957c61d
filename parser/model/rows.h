/* The rows that importers append, one struct for each table. A table's columns point straight into
 * the array of its rows, so finishing it copies nothing. schema.c names and describes the members.
 *
 * A member that can be nil holds TL_NIL, TL_NIL32, TL_NIL16 or TL_NIL8 by its width, and a string
 * TL_NO_STRING. An id that is the row's own number is not stored. */
#ifndef TL_MODEL_ROWS_H
#define TL_MODEL_ROWS_H

#include "parser/model/column.h"

typedef int32_t tl_utid;     /* one lifetime of a thread; 0 is idle */
typedef int32_t tl_upid;     /* one lifetime of a process; 0 is idle's */
typedef int32_t tl_track_id; /* a row of `track` */

typedef struct {
    int64_t pid, uid, start_ts, end_ts;
    tl_string_id name, cmdline;
    tl_upid parent_upid;
} tl_process_row;

typedef struct {
    int64_t tid, start_ts, end_ts;
    tl_string_id name;
    tl_upid upid;
    int8_t is_main_thread;
} tl_thread_row;

typedef struct {
    int64_t capacity;
    tl_string_id processor;
    int16_t cpu, cluster_id, time_in_state_cpu_id;
    tl_utid lead_in_utid; /* tl_sched_finish sets these three */
    int64_t lead_in_ts, lead_in_dur;
} tl_cpu_row;

typedef struct {
    int64_t freq;
    int16_t cpu;
} tl_cpu_frequency_row;

/* The large tables give up the padding after their last member. */
#pragma pack(push, 4)

typedef struct {
    int64_t ts, dur;
    tl_utid utid;
    tl_string_id end_state;
    int32_t priority;
    int16_t cpu;
    bool open, lossy;
} tl_sched_row;

typedef struct {
    int64_t ts, dur;
    tl_utid utid, waker_utid;
    int32_t waker_id;
    tl_string_id state, blocked_function;
    int16_t cpu, next_cpu;
    int8_t io_wait, irq_context;
    bool open, lossy, woken;
} tl_thread_state_row;

typedef struct {
    int64_t ts;
    tl_utid utid, waker_utid;
    int16_t cpu, target_cpu;
} tl_wakeup_row;

typedef struct {
    int64_t ts, dur, self_dur;
    tl_string_id name, category;
    int32_t parent_id;
    tl_track_id track_id;
    int16_t depth;
    bool open, lossy;
} tl_slice_row;

typedef struct {
    int64_t ts;
    double value;
    tl_track_id track_id;
} tl_counter_row;

typedef struct {
    int64_t ts;
    tl_utid utid;
    tl_string_id name;
    int16_t cpu, flags;
} tl_ftrace_event_row;

typedef struct {
    int64_t ts, period, ip, offset;
    tl_utid utid;
    tl_string_id event, symbol, dso, location;
    int32_t stack_id;
    int16_t cpu;
} tl_sample_row;

#pragma pack(pop)

typedef struct {
    tl_string_id name, type, unit, description;
    tl_utid utid;
    tl_upid upid;
    int16_t cpu;
} tl_track_row;

typedef struct {
    int64_t ts, dur, code, flags, data_size, server_ts, server_dur;
    tl_utid utid, server_utid;
    bool open, oneway, answered;
} tl_binder_row;

typedef struct {
    int64_t ts, rss, anon, file, shmem, swap;
    tl_upid upid;
    int32_t oom_score_adj;
} tl_memory_row;

typedef struct {
    int64_t ts;
    tl_string_id kind, source, reason;
    tl_utid utid;
    tl_upid upid;
    int32_t oom_score_adj;
} tl_kill_row;

typedef struct {
    int64_t ts, dur;
    bool open;
} tl_suspend_row;

typedef struct {
    int64_t ts, user, user_nice, system, idle, io_wait, irq, softirq, steal;
    int16_t cpu;
} tl_cpu_times_row;

typedef struct {
    int64_t ts, freq, time;
    tl_utid utid;
    int16_t cpu;
} tl_time_in_state_row;

typedef struct {
    int64_t entries, overrun, commit_overrun, dropped_events, read_events, bytes_read;
    int64_t oldest_event_ts, now_ts;
    tl_string_id phase;
    int16_t cpu;
} tl_ftrace_stats_row;

typedef struct {
    int64_t ts, dur, events;
    tl_string_id layer, reason, affects;
    int16_t cpu;
    bool flags_no_rows; /* no column: rows are not `lossy` merely for overlapping it */
} tl_loss_row;

typedef struct {
    int64_t idx, value;
    tl_string_id name, severity;
} tl_stat_row;

typedef struct {
    int64_t ip, offset;
    int32_t stack_id, depth;
    tl_string_id symbol, dso, location;
} tl_stack_frame_row;

typedef struct {
    tl_string_id dso, build_id, status;
} tl_dso_row;

typedef struct {
    int64_t frequency, period, nr_lost_samples, nr_dropped_samples;
    tl_string_id event;
} tl_perf_event_row;

typedef struct {
    int64_t count;
    tl_string_id type;
} tl_perf_record_row;

typedef struct {
    int64_t ts, dur, token, display_token, expected_ts, expected_dur, jank_type;
    tl_upid upid;
    tl_string_id kind, layer_name, present_type, jank;
    int8_t on_time_finish, gpu_composition;
    bool open;
} tl_frame_row;

typedef struct {
    int64_t ts;
    int32_t tid, pid;
    tl_utid utid;
    tl_upid upid;
    tl_string_id level, buffer, tag, message;
    int8_t priority;
} tl_log_row;

typedef struct {
    int64_t uid, version_code;
    tl_string_id name;
    bool debuggable, profileable;
} tl_package_row;

/* A named integer, double or string: an arg of row `owner`, or an entry of a dictionary. */
typedef struct {
    int64_t integer;
    tl_cell real;
    int32_t owner;
    tl_string_id key, text;
} tl_entry_row;

#endif
