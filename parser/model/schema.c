/* The schema, and tables made from arrays of rows. */
#include "parser/model/schema.h"

#include "parser/model/rows.h"

#include <stdio.h>

/* Each list of columns below is preceded by the ROW that it describes. */
#define MEMBER(member, type, unit, doc)                                                            \
    { #member, type, unit, doc, offsetof(ROW, member), sizeof(((ROW *)0)->member) }
#define INT(member, unit, doc) MEMBER(member, TL_INT, unit, doc)
#define ID(member, doc) INT(member, "id", doc)
#define TEXT(member, doc) MEMBER(member, TL_STRING, "", doc)
#define FLAG(member, doc) MEMBER(member, TL_BOOL, "", doc)
#define ROW_NUMBER(name, doc)                                                                      \
    { name, TL_INT, "id", doc }
#define OF_TRACK(name, type, unit, column, doc)                                                    \
    { name, type, unit, doc, .of_track = (column) }

#define TS INT(ts, "ts", "When")
#define INTERVAL                                                                                   \
    INT(ts, "ts", "Start"), INT(dur, "ns", "Length; never nil or negative"),                       \
        FLAG(open, "Its end was not seen")
#define LOSSY FLAG(lossy, "It overlaps a gap in `loss`, and may be a phantom")
#define TRACK_SCOPE                                                                                \
    OF_TRACK("utid", TL_INT, "id", "utid", "The track's thread"),                                  \
        OF_TRACK("upid", TL_INT, "id", "upid", "The track's process, or its thread's"),            \
        OF_TRACK("cpu", TL_INT, "id", "cpu", "The track's CPU")

#define CODE_PLACE                                                                                 \
    INT(ip, "address", "The instruction; kernel addresses are negative"),                          \
        TEXT(symbol, "Its function, if resolved"), TEXT(dso, "Its file"),                          \
        INT(offset, "address",                                                                     \
            "Its place in that file; in the kernel, its distance from `_text`"),                   \
        TEXT(location,                                                                             \
             "Its symbol; else its file and offset, as in `libc.so.6+0x2724a`; else its ip")

#define ROW tl_process_row
static const tl_column_def process[] = {
    ROW_NUMBER("upid", "Names this lifetime of the pid; 0 is idle"),
    ID(pid, "The kernel's process id (tgid), which may be reused"),
    TEXT(name, "Its latest name"),
    TEXT(cmdline, "Its arguments, joined by spaces"),
    ID(parent_upid, "Its first known parent"),
    ID(uid, "Its user"),
    INT(start_ts, "ts", "Its birth, if known"),
    INT(end_ts, "ts", "Its end, if seen"),
    {0},
};
#undef ROW

#define ROW tl_thread_row
static const tl_column_def thread[] = {
    ROW_NUMBER("utid", "Names this lifetime of the tid; 0 is idle"),
    ID(tid, "The kernel's thread id, which may be reused"),
    TEXT(name, "Its latest name; the process list outranks kernel events"),
    ID(upid, "Its process, if known"),
    FLAG(is_main_thread, "Its tid is its process's pid"),
    INT(start_ts, "ts", "Its birth, if seen"),
    INT(end_ts, "ts", "Its end, if seen"),
    {0},
};
#undef ROW

#define ROW tl_cpu_row
static const tl_column_def cpu[] = {
    ID(cpu, "Its number"),
    ID(cluster_id, "Rank by capacity, else by top frequency; 0 is the smallest"),
    TEXT(processor, "Its model"),
    INT(capacity, "", "The scheduler's measure of its speed, up to 1024"),
    ID(time_in_state_cpu_id, "The CPU under which `time_in_state` counts its time"),
    ID(lead_in_utid, "The thread that ran before its first switch, if known and nothing was lost"),
    INT(lead_in_ts, "ts", "From when that is inferred: the trace's first switch"),
    INT(lead_in_dur, "ns", "From then until its own first switch"),
    {0},
};
#undef ROW

#define ROW tl_cpu_frequency_row
static const tl_column_def cpu_frequencies[] = {
    ID(cpu, "The CPU"),
    INT(freq, "kHz", "A frequency that it supports"),
    {0},
};
#undef ROW

#define ROW tl_sched_row
static const tl_column_def sched[] = {
    INTERVAL,
    LOSSY,
    ID(cpu, "The CPU"),
    ID(utid, "The thread that ran; 0 is idle"),
    TEXT(end_state, "The state that it left in, such as `S`, `D`, `R` or `R+` (preempted)"),
    INT(priority, "", "The kernel's priority: 120 is normal, and below 100 is real-time"),
    {0},
};
#undef ROW

#define ROW tl_thread_state_row
static const tl_column_def thread_state[] = {
    ROW_NUMBER("id", "Names the row"),
    INTERVAL,
    LOSSY,
    ID(utid, "The thread; never idle"),
    TEXT(state, "`Running`, `R` or `R+` (runnable), `S` (asleep), `D` (blocked), and so on"),
    ID(cpu, "Where it is running"),
    ID(next_cpu, "Where it ran next"),
    FLAG(io_wait, "It is blocked on I/O"),
    TEXT(blocked_function, "The kernel function in which it is blocked"),
    ID(waker_utid, "The thread that woke or created it"),
    ID(waker_id, "The waker's `Running` row"),
    FLAG(irq_context, "It was woken from an interrupt"),
    FLAG(woken, "Its waking came just before this sleep began, so the thread was runnable"),
    {0},
};
#undef ROW

#define ROW tl_wakeup_row
static const tl_column_def wakeup[] = {
    TS,
    ID(cpu, "The waker's CPU"),
    ID(utid, "The thread that was woken"),
    ID(waker_utid, "The thread that was running there"),
    ID(target_cpu, "The CPU that the kernel had in mind for it"),
    {0},
};
#undef ROW

#define ROW tl_track_row
static const tl_column_def track[] = {
    ROW_NUMBER("id", "Names the track"),
    TEXT(name, "Neither unique nor always present"),
    TEXT(type, "What it holds, such as `thread_execution` or `cpu_frequency`"),
    TEXT(unit, "Of a counter's values"),
    TEXT(description, "What the recorder says of it"),
    ID(utid, "Its thread"),
    ID(upid, "Its process, or its thread's"),
    ID(cpu, "Its CPU"),
    {0},
};
#undef ROW

#define ROW tl_slice_row
static const tl_column_def slice[] = {
    ROW_NUMBER("id", "Names the slice"),
    INTERVAL,
    LOSSY,
    INT(self_dur, "ns", "Its length less its children's"),
    TEXT(name, "Its name"),
    TEXT(category, "Such as `binder`, `irq` or `workqueue`"),
    INT(depth, "", "How many slices enclose it"),
    ID(parent_id, "The nearest of those"),
    ID(track_id, "Its track"),
    OF_TRACK("track_name", TL_STRING, "", "name", "The track's name"),
    TRACK_SCOPE,
    {0},
};
#undef ROW

#define ROW tl_counter_row
static const tl_column_def counter[] = {
    TS,
    OF_TRACK("name", TL_STRING, "", "name", "The track's name"),
    MEMBER(value, TL_NUMBER, "", "The reading; an integer if it is whole"),
    OF_TRACK("unit", TL_STRING, "", "unit", "The track's unit"),
    ID(track_id, "Its track"),
    TRACK_SCOPE,
    {0},
};
#undef ROW

#define ROW tl_binder_row
static const tl_column_def binder[] = {
    INTERVAL,
    FLAG(oneway, "The client did not wait"),
    FLAG(answered, "A server received it and replied"),
    ID(code, "The method's number"),
    ID(flags, "The transaction's flags"),
    INT(data_size, "bytes", "Of the request"),
    ID(utid, "The client"),
    ID(server_utid, "The thread that received it"),
    INT(server_ts, "ts", "When it did"),
    INT(server_dur, "ns", "From then until its reply"),
    {0},
};
#undef ROW

#define ROW tl_memory_row
static const tl_column_def memory[] = {
    TS,
    ID(upid, "The process"),
    INT(rss, "bytes", "The sum of the known ones of anon, file and shmem, else the polled total"),
    INT(anon, "bytes", "Resident anonymous memory"),
    INT(file, "bytes", "Resident mapped files"),
    INT(shmem, "bytes", "Resident shared memory"),
    INT(swap, "bytes", "Swapped out"),
    INT(oom_score_adj, "", "How readily it is killed, from -1000 to 1000"),
    {0},
};
#undef ROW

#define ROW tl_kill_row
static const tl_column_def kills[] = {
    TS,
    TEXT(kind, "`oom` (the kernel's OOM killer) or `lmk` (a low-memory killer)"),
    TEXT(source, "The event or marker that told of it first"),
    TEXT(reason, "lmkd's reason, where it gave one"),
    ID(utid, "The victim's thread"),
    ID(upid, "The victim's process, if known"),
    INT(oom_score_adj, "", "Its score at the time"),
    {0},
};
#undef ROW

#define ROW tl_suspend_row
static const tl_column_def suspend[] = {INTERVAL, {0}};
#undef ROW

#define ROW tl_cpu_times_row
static const tl_column_def cpu_times[] = {
    TS,
    ID(cpu, "The CPU"),
    INT(user, "ns", "In user mode"),
    INT(user_nice, "ns", "In user mode, at low priority"),
    INT(system, "ns", "In the kernel"),
    INT(idle, "ns", "Idle"),
    INT(io_wait, "ns", "Idle, with I/O outstanding"),
    INT(irq, "ns", "In hard interrupts"),
    INT(softirq, "ns", "In soft interrupts"),
    INT(steal, "ns", "Taken by the hypervisor"),
    {0},
};
#undef ROW

#define ROW tl_time_in_state_row
static const tl_column_def time_in_state[] = {
    TS,
    ID(utid, "The thread"),
    ID(cpu, "The first CPU of the cluster"),
    INT(freq, "kHz", "The frequency"),
    INT(time, "ns", "Time run there so far"),
    {0},
};
#undef ROW

#define ROW tl_ftrace_stats_row
static const tl_column_def ftrace_stats[] = {
    TEXT(phase, "`start` or `end`; only their difference describes this trace"),
    ID(cpu, "The CPU"),
    INT(entries, "", "Events waiting in the buffer"),
    INT(overrun, "", "Old events overwritten before they were read"),
    INT(commit_overrun, "", "Writes that wrapped onto an unfinished write"),
    INT(dropped_events, "", "New events refused by a full buffer"),
    INT(read_events, "", "Events read"),
    INT(bytes_read, "bytes", "Despite its name, bytes waiting in the buffer"),
    INT(oldest_event_ts, "ts", "Of the oldest waiting event, by the kernel's clock"),
    INT(now_ts, "ts", "Of this reading, by the kernel's clock"),
    {0},
};
#undef ROW

#define ROW tl_loss_row
static const tl_column_def loss[] = {
    INT(ts, "ts", "Start of the gap; nil if the loss cannot be placed"),
    INT(dur, "ns", "Its length; 0 if it cannot be placed"),
    ID(cpu, "Nil for all"),
    TEXT(layer, "`kernel` (its buffers), `buffer` (the recorder's), `file` (damage) or `import` "
                "(input that traceLua could not use)"),
    TEXT(reason, "What happened, and for damage at which byte"),
    INT(events, "", "How many were lost; nil if unknown"),
    TEXT(affects, "The table that it harms, along with those built from it; nil for all"),
    {0},
};
#undef ROW

#define ROW tl_stat_row
static const tl_column_def stats[] = {
    TEXT(name, "What was counted"),
    ID(idx, "The CPU or buffer, where it is counted for each"),
    TEXT(severity, "`info`, `error` or `data_loss`"),
    INT(value, "", "The count"),
    {0},
};
#undef ROW

#define ROW tl_ftrace_event_row
static const tl_column_def ftrace_event[] = {
    TS,
    ID(cpu, "Where it fired"),
    ID(utid, "The thread that was running"),
    TEXT(name, "Its name; a marker write is `print` in every format"),
    ID(flags, "The kernel's common flags, where recorded"),
    {0},
};
#undef ROW

#define ROW tl_sample_row
static const tl_column_def sample[] = {
    TS,
    ID(cpu, "Where, if recorded"),
    ID(utid, "The thread; nil for a dying task"),
    TEXT(event, "What was sampled, such as `cycles`"),
    INT(period, "", "How many of those it stands for"),
    CODE_PLACE,
    ID(stack_id, "Its rows in `stack_frame`"),
    {0},
};
#undef ROW

#define ROW tl_stack_frame_row
static const tl_column_def stack_frame[] = {
    ID(stack_id, "The stack"),
    INT(depth, "", "0 is the leaf"),
    CODE_PLACE,
    {0},
};
#undef ROW

#define ROW tl_dso_row
static const tl_column_def dso[] = {
    TEXT(dso, "Its name on the recorded machine"),
    TEXT(build_id, "In hex, if recorded"),
    TEXT(status, "Of its symbols: `found`, `unchecked` (no build id), `stripped`, `not found`, "
                 "`another build`, `not a file` "
                 "or `no kallsyms`"),
    {0},
};
#undef ROW

#define ROW tl_perf_event_row
static const tl_column_def perf_events[] = {
    TEXT(event, "Its name, as in `sample`"),
    INT(frequency, "Hz", "The samples a second that were asked for"),
    INT(period, "", "Or else the events from one sample to the next"),
    INT(nr_lost_samples, "", "Its part of `perf_stats.total_lost_samples`"),
    INT(nr_dropped_samples, "", "Its part of `perf_stats.total_dropped_samples`"),
    {0},
};
#undef ROW

#define ROW tl_perf_record_row
static const tl_column_def perf_records[] = {
    TEXT(type, "perf's name without `PERF_RECORD_`"),
    INT(count, "", "How many there are"),
    {0},
};
#undef ROW

#define ROW tl_frame_row
static const tl_column_def frame[] = {
    INTERVAL,
    ID(upid, "The app, or SurfaceFlinger"),
    TEXT(kind, "`surface` (an app's frame on one layer) or `display` (SurfaceFlinger's)"),
    ID(token, "Its vsync id, which also ends the names of the slices that drew it"),
    ID(display_token, "The token of the display frame that showed it"),
    TEXT(layer_name, "A surface frame's layer"),
    INT(expected_ts, "ts", "When it was meant to start; nil if the trace does not say"),
    INT(expected_dur, "ns", "How long it was given"),
    TEXT(present_type, "Such as `On-time Present`, `Late Present` or `Dropped Frame`"),
    ID(jank_type, "SurfaceFlinger's bitmask of causes; 1 means none"),
    TEXT(jank, "Their names, between commas, such as `App Deadline Missed`; or `None`"),
    FLAG(on_time_finish, "Its own work was done in time"),
    FLAG(gpu_composition, "The GPU composed it, and not the display hardware"),
    {0},
};
#undef ROW

#define ROW tl_log_row
static const tl_column_def log_lines[] = {
    TS,
    ID(utid, "The thread; nil if nothing else in the trace tells of it"),
    ID(upid, "The process, likewise"),
    ID(tid, "As the line gives it"),
    ID(pid, "As the line gives it"),
    INT(priority, "", "From 2 (verbose) to 7 (fatal)"),
    TEXT(level, "The same as `verbose`, `debug`, `info`, `warn`, `error` or `fatal`"),
    TEXT(buffer, "Such as `main`, `system`, `events`, `crash` or `kernel`"),
    TEXT(tag, "Its tag"),
    TEXT(message, "Its text; for a binary event, its fields as `name=value`"),
    {0},
};
#undef ROW

#define ROW tl_package_row
static const tl_column_def package[] = {
    TEXT(name, "Such as `com.android.settings`"),
    ID(uid, "Its app id: a process's `uid` modulo 100000"),
    ID(version_code, "Its version"),
    FLAG(debuggable, "It is a debug build, which runs slower"),
    FLAG(profileable, "It may be profiled from the shell"),
    {0},
};
#undef ROW

#define ROW tl_entry_row
static const tl_column_def entries[] = {
    ID(owner, "The row that an arg belongs to"),
    TEXT(key, "Its name"),
    INT(integer, "", "Its value, if an integer"),
    MEMBER(real, TL_FLOAT, "", "Its value, if a float"),
    TEXT(text, "Its value, if a string"),
    {0},
};
#undef ROW

#define TABLE(id, name, row, columns, doc) [TL_TABLE_##id] = {name, doc, sizeof(row), columns}

const tl_table_def tl_schema[TL_TABLES] = {
    TABLE(PROCESS, "process", tl_process_row, process, "One lifetime of a process."),
    TABLE(THREAD, "thread", tl_thread_row, thread, "One lifetime of a thread."),
    TABLE(CPU, "cpu", tl_cpu_row, cpu, "Each CPU that the trace describes or has events from."),
    TABLE(CPU_FREQUENCIES, "cpu_available_frequencies", tl_cpu_frequency_row, cpu_frequencies,
          "The frequencies at which each CPU can run."),
    TABLE(SCHED, "sched", tl_sched_row, sched, "Who occupied each CPU, idle included."),
    TABLE(THREAD_STATE, "thread_state", tl_thread_state_row, thread_state,
          "What each thread was doing: running, runnable, asleep or blocked."),
    TABLE(WAKEUP, "wakeup", tl_wakeup_row, wakeup, "Each attempt to wake a thread."),
    TABLE(TRACK, "track", tl_track_row, track, "The timelines that slices and counters lie on."),
    TABLE(SLICE, "slice", tl_slice_row, slice,
          "Named, nested intervals and instants: markers, interrupts, system calls and more."),
    TABLE(COUNTER, "counter", tl_counter_row, counter, "Every reading of every counter."),
    TABLE(BINDER, "binder", tl_binder_row, binder, "One binder call, with its reply folded in."),
    TABLE(MEMORY, "memory", tl_memory_row, memory,
          "A process's memory after each change, with the other columns filled forward."),
    TABLE(KILL, "kill", tl_kill_row, kills,
          "One process killed for memory, at the first evidence of it."),
    TABLE(SUSPEND, "suspend", tl_suspend_row, suspend, "The system asleep."),
    TABLE(CPU_TIMES, "cpu_times", tl_cpu_times_row, cpu_times,
          "Polled, cumulative time of each CPU in each mode."),
    TABLE(TIME_IN_STATE, "time_in_state", tl_time_in_state_row, time_in_state,
          "Polled, cumulative time of each thread at each frequency."),
    TABLE(FTRACE_STATS, "ftrace_stats", tl_ftrace_stats_row, ftrace_stats,
          "The kernel's buffer counters: the last reading of each phase and CPU."),
    TABLE(LOSS, "loss", tl_loss_row, loss, "Where data is missing, and why."),
    TABLE(STATS, "stats", tl_stat_row, stats,
          "Everything that was skipped, guessed or not imported, by name."),
    TABLE(FTRACE_EVENT, "ftrace_event", tl_ftrace_event_row, ftrace_event,
          "Every kernel event; `trace:events(NAME)` has its fields."),
    TABLE(SAMPLE, "sample", tl_sample_row, sample, "Every perf sample, tracepoints included."),
    TABLE(STACK_FRAME, "stack_frame", tl_stack_frame_row, stack_frame,
          "The frames of each distinct call stack."),
    TABLE(DSO, "dso", tl_dso_row, dso,
          "Each mapped file that a sample or frame fell in, and whether it gave symbols."),
    TABLE(PERF_EVENTS, "perf_events", tl_perf_event_row, perf_events,
          "Each event that perf recorded, even one without samples."),
    TABLE(PERF_RECORDS, "perf_records", tl_perf_record_row, perf_records,
          "How many records of each type a perf.data file holds."),
    TABLE(FRAME, "frame", tl_frame_row, frame,
          "Each frame that Android drew, beside the time that it was given."),
    TABLE(LOG, "log", tl_log_row, log_lines, "The lines of Android's log."),
    TABLE(PACKAGE, "package", tl_package_row, package, "The installed Android packages."),
    TABLE(METADATA, "metadata", tl_entry_row, entries, "Facts about the device and recording."),
    TABLE(PERF_STATS, "perf_stats", tl_entry_row, entries, "perf's own accounting."),
    TABLE(NOTES, "notes", tl_entry_row, entries, "Warnings, in `text`, that are not about loss."),
    TABLE(SLICE_ARGS, "slice_args", tl_entry_row, entries, "The args of slices."),
    TABLE(COUNTER_ARGS, "counter_args", tl_entry_row, entries, "The args of counter readings."),
};

int tl_schema_find(const char *name) {
    for (int id = 0; id < TL_PUBLIC_TABLES; id++)
        if (strcmp(tl_schema[id].name, name) == 0) return id;
    return -1;
}

#define OF(name) TL_SET(TL_TABLE_##name)

/* What each table is built from. `ftrace_event` stands for the kernel's events. */
static const tl_table_set sources[TL_TABLES] = {
    [TL_TABLE_SCHED] = OF(FTRACE_EVENT),
    [TL_TABLE_WAKEUP] = OF(FTRACE_EVENT),
    [TL_TABLE_THREAD_STATE] = OF(FTRACE_EVENT) | OF(SCHED) | OF(WAKEUP),
    [TL_TABLE_TRACK] = OF(FTRACE_EVENT),
    [TL_TABLE_SLICE] = OF(FTRACE_EVENT) | OF(TRACK),
    [TL_TABLE_COUNTER] = OF(FTRACE_EVENT) | OF(TRACK),
    [TL_TABLE_BINDER] = OF(FTRACE_EVENT),
    [TL_TABLE_MEMORY] = OF(FTRACE_EVENT),
    [TL_TABLE_KILL] = OF(FTRACE_EVENT),
    [TL_TABLE_SUSPEND] = OF(FTRACE_EVENT),
    [TL_TABLE_STACK_FRAME] = OF(SAMPLE),
    [TL_TABLE_DSO] = OF(SAMPLE),
    [TL_TABLE_SLICE_ARGS] = OF(FTRACE_EVENT) | OF(SLICE),
    [TL_TABLE_COUNTER_ARGS] = OF(FTRACE_EVENT) | OF(COUNTER),
};

tl_table_set tl_schema_sources(tl_table_set tables) {
    tl_table_set all = tables;
    for (int id = 0; id < TL_TABLES; id++)
        if (tables & TL_SET(id)) all |= sources[id];
    return all;
}

static tl_column *own_column(tl_ctx *ctx, const tl_table_def *table, const tl_column_def *def,
                             void *rows, size_t len, tl_pool *pool) {
    if (!def->width) return tl_column_row_numbers(ctx, len);
    tl_kind kind = {.type = def->type, .pool = def->type == TL_STRING ? pool : NULL};
    snprintf(kind.unit, sizeof kind.unit, "%s", def->unit);
    return tl_column_wrap(ctx, kind, len, rows, def->offset, table->row_size, def->width);
}

tl_table *tl_schema_table(tl_ctx *ctx, tl_table_id id, void *rows, size_t len, tl_pool *pool,
                          const tl_table *tracks) {
    const tl_table_def *schema = &tl_schema[id];
    TL_AUTO tl_table *table = tl_table_new(ctx, NULL, len);
    TL_AUTO tl_column *track_ids = NULL;
    if (!table) return NULL;
    for (const tl_column_def *def = schema->columns; def->name; def++) {
        if (strcmp(def->name, "track_id") != 0) continue;
        track_ids = own_column(ctx, schema, def, rows, len, pool);
        table->source = id;
        table->source_rows = tl_column_row_numbers(ctx, len);
        if (!track_ids || !table->source_rows) return NULL;
    }
    for (const tl_column_def *def = schema->columns; def->name; def++) {
        tl_column *column =
            def->of_track ? tl_column_view(ctx, tl_table_column(tracks, def->of_track), track_ids)
                          : own_column(ctx, schema, def, rows, len, pool);
        if (!tl_table_put(ctx, table, def->name, column)) return NULL;
    }
    return tl_ref(table);
}
