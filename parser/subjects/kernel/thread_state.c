/* Each thread's states, one row after another. The idle thread has none. */
#include "parser/subjects/kernel/thread_state.h"

#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/threads.h"
#include "parser/stream/task_state.h"

extern tl_subject tl_thread_state_subject;

typedef struct {
    int64_t ts, dur;
    tl_utid utid, waker_utid;
    int32_t waker_id;
    tl_string_id state, blocked_function;
    int16_t cpu, next_cpu;
    int8_t io_wait, irq_context;
    bool open, lossy, woken;
} tl_thread_state_row;

#define TL_ROW tl_thread_state_row
static const tl_column_def thread_state_columns[] = {
    TL_ROW_NUMBER_COLUMN("id", "Names the row"),
    TL_INTERVAL_COLUMNS,
    TL_LOSSY_COLUMN,
    TL_ID_COLUMN(utid, "The thread; never idle"),
    TL_TEXT_COLUMN(state,
                   "`Running`, `R` or `R+` (runnable), `S` (asleep), `D` (blocked), and so on"),
    TL_ID_COLUMN(cpu, "Where it is running"),
    TL_ID_COLUMN(next_cpu, "Where it ran next"),
    TL_FLAG_COLUMN(io_wait, "It is blocked on I/O"),
    TL_TEXT_COLUMN(blocked_function, "The kernel function in which it is blocked"),
    TL_ID_COLUMN(waker_utid, "The thread that woke or created it"),
    TL_ID_COLUMN(waker_id, "The waker's `Running` row"),
    TL_FLAG_COLUMN(irq_context, "It was woken from an interrupt"),
    TL_FLAG_COLUMN(woken,
                   "Its waking came just before this sleep began, so the thread was runnable"),
    {0},
};
#undef TL_ROW

tl_table_def tl_thread_state_table = {
    .name = "thread_state",
    .doc = "What each thread was doing: running, runnable, asleep or blocked.",
    .row_size = sizeof(tl_thread_state_row),
    .columns = thread_state_columns,
    .sources = "ftrace_event sched wakeup",
    .only_by_events = true,
    .must_be_seen = true,
    .rows_from = "ftrace_event",
    .packed = true,
    .ends_at_horizon = true,
    .checked_in_every_pass = true,
};

/* A thread's latest row. The row may be packed by the time that it ends, so what is needed of it
 * then is kept here. */
typedef struct {
    int64_t ts;
    int32_t row;         /* plus one; 0 before its first */
    int32_t blocked_row; /* its latest blocked one, plus one, if it has not run since */
    tl_string_id state;
    bool running;
    bool woken; /* a waking came during this run, or during the run just before this row */
    bool done;  /* it ran after the horizon, which completes its earlier rows; it gets no more */
} thread;

typedef struct {
    TL_VEC(thread) threads;                  /* by utid */
    int32_t running_rows[TL_MAX_CPUS];       /* of each CPU's latest switch, plus one */
    TL_VEC(tl_contradiction) contradictions; /* in the order of their ends */

    tl_map names;                   /* from a packed state to its string */
    tl_string_id letter_names[128]; /* the same, for the states of one letter */
    tl_string_id running_name, runnable_name;
} states;

static void destroy(void *block) {
    states *all = block;
    tl_unref(all->threads.at);
    tl_unref(all->contradictions.at);
    tl_map_free(&all->names);
}

static states *states_of(const tl_import *im) { return tl_state(im, &tl_thread_state_subject); }

static tl_rows *rows_of(const tl_import *im) { return tl_import_rows(im, &tl_thread_state_table); }

#define SET(im, row, member, value)                                                                \
    TL_ROW_SET((im)->ctx, rows_of(im), tl_thread_state_row, row, member, value)

TL_APART static tl_string_id name_state(tl_import *im, uint32_t state) {
    if (state == TL_STATE_INVALID) {
        /* The row keeps its times, and metrics count a nil state as unknown. */
        tl_discard(im, TL_NIL, "task_state_invalid", TL_HARMLESS);
        return TL_NO_STRING;
    }
    states *all = states_of(im);
    tl_string_id name = tl_map_get(&all->names, state, TL_NO_STRING);
    if (name) return name;
    char letters[] = {(char)state, (char)(state >> 8), (char)(state >> 16), '\0'};
    name = tl_import_text(im, tl_str_of(letters));
    tl_map_put(im->ctx, &all->names, state, name);
    if (state < TL_COUNT(all->letter_names)) all->letter_names[state] = name;
    return name;
}

tl_string_id tl_state_name(tl_import *im, uint32_t state) {
    const states *all = states_of(im);
    bool is_known = state < TL_COUNT(all->letter_names) && all->letter_names[state];
    return is_known ? all->letter_names[state] : name_state(im, state);
}

/* Names that are interned early have small ids, so that a chunk of states takes a byte for each. */
static void begin(tl_import *im, void *state) {
    states *all = state;
    all->running_name = tl_import_text(im, TL_STR("Running"));
    all->runnable_name = tl_state_name(im, TL_STATE_RUNNABLE);
    static const char *const usual[] = {"R+", "S", "D", "DK", "I", "T", "X", "Z", "x"};
    for (size_t i = 0; i < TL_COUNT(usual); i++) tl_import_text(im, tl_str_of(usual[i]));
}

/* The states, with room for every thread so far. NULL on failure. */
static inline states *states_with_threads(tl_import *im) {
    states *all = states_of(im);
    return TL_EXTEND(im->ctx, &all->threads, tl_thread_count(im)) ? all : NULL;
}

static bool is_dead(const tl_import *im, tl_string_id state) {
    tl_str letters = tl_pool_get(im->recording->pool, state);
    return letters.len && strpbrk(letters.at, "XZ");
}

/* A lone N is a preemption on kernels before 4.2. */
static bool is_sleep(const tl_import *im, tl_string_id state) {
    tl_str letters = tl_pool_get(im->recording->pool, state);
    return letters.len && letters.at[0] != 'R' && letters.at[0] != 'N' && !is_dead(im, state);
}

/* The thread's latest row lasts until `ts`, unless the thread is dead and this is no seen end. A
 * row is not `open` until now, so that a chunk without such rows needs no room for the flag. */
TL_APART static void end_row(tl_import *im, const thread *own, int64_t ts, bool seen) {
    if (!own->row) return;
    if (!seen) SET(im, own->row - 1, open, true);
    if (seen || !is_dead(im, own->state)) SET(im, own->row - 1, dur, ts - own->ts);
}

/* Starts the thread's next row. The one before stays open unless `ends_it`. */
static inline tl_thread_state_row *enter(tl_import *im, thread *own, int64_t ts, tl_utid utid,
                                         tl_string_id state, bool ends_it) {
    if (own->done) return NULL;
    const tl_rows *rows = rows_of(im);
    if (ends_it && (size_t)own->row > rows->packed_len)
        TL_ROW_AT(rows, tl_thread_state_row, own->row - 1)->dur = ts - own->ts;
    else
        end_row(im, own, ts, ends_it);
    tl_thread_state_row *row = tl_import_row(im, &tl_thread_state_table);
    if (!row) return NULL;
    *row = (tl_thread_state_row){.ts = ts,
                                 .utid = utid,
                                 .waker_utid = TL_NIL32,
                                 .waker_id = TL_NIL32,
                                 .state = state,
                                 .cpu = TL_NIL16,
                                 .io_wait = TL_NIL8,
                                 .irq_context = TL_NIL8};
    *own = (thread){ts, (int32_t)rows->len, own->blocked_row, state};
    return row;
}

/* A thread that leaves a CPU without having been seen to take one lost some events. */
static void leave_cpu(tl_import *im, thread *own, int64_t ts, tl_utid utid, tl_string_id state) {
    bool woken = own->running && own->woken;
    if (!enter(im, own, ts, utid, state, own->running)) return;
    own->woken = woken;
    if (state != states_of(im)->runnable_name) own->blocked_row = own->row;
}

/* A waking may come while its thread is still on the way off the CPU. The switch then shows a
 * sleep, though the thread is already runnable, and no other waking comes before its next run. */
static void take_cpu(tl_import *im, states *all, int64_t ts, int cpu, tl_utid utid) {
    thread *own = &all->threads.at[utid];
    if (own->woken && !own->running && is_sleep(im, own->state)) SET(im, own->row - 1, woken, true);
    tl_thread_state_row *row = enter(im, own, ts, utid, all->running_name, true);
    if (!row) return;
    row->cpu = (int16_t)cpu;
    own->running = true;
    own->done = tl_import_is_past_horizon(im, ts);
    own->blocked_row = 0;
    all->running_rows[cpu] = own->row;
}

void tl_thread_state_switch(tl_import *im, int64_t ts, int cpu, tl_utid prev, tl_string_id state,
                            tl_utid next) {
    states *all = states_with_threads(im);
    if (!all) return;
    if (prev) leave_cpu(im, &all->threads.at[prev], ts, prev, state);
    all->running_rows[cpu] = 0;
    if (next) take_cpu(im, all, ts, cpu, next);
}

void tl_thread_state_contradict(tl_import *im, tl_contradiction found) {
    states *all = states_with_threads(im);
    if (!all || !TL_PUSH(im->ctx, &all->contradictions, found)) return;
    int32_t phantom = all->running_rows[found.cpu];
    if (phantom) SET(im, phantom - 1, lossy, true);
    const thread *unseen = &all->threads.at[found.left];
    if (unseen->row && !unseen->running) SET(im, unseen->row - 1, lossy, true);
}

void tl_thread_state_wake(tl_import *im, int64_t ts, tl_utid utid, tl_utid waker, int irq_context) {
    states *all = states_with_threads(im);
    if (!all || !utid) return;
    tl_string_id runnable = all->runnable_name;
    thread *own = &all->threads.at[utid];
    if (own->running) own->woken = true;
    if (own->running || (own->row && own->state == runnable)) return;
    tl_thread_state_row *row = enter(im, own, ts, utid, runnable, true);
    if (!row) return;
    const thread *other = &all->threads.at[waker];
    row->waker_utid = waker;
    row->waker_id = other->running ? other->row - 1 : TL_NIL32;
    row->irq_context = (int8_t)irq_context;
}

void tl_thread_state_set(tl_import *im, int64_t ts, tl_utid utid, tl_string_id state, int cpu) {
    states *all = states_with_threads(im);
    if (!all || !utid) return;
    thread *own = &all->threads.at[utid];
    if (state) {
        tl_thread_state_row *row = enter(im, own, ts, utid, state, true);
        if (row && cpu >= 0) row->cpu = (int16_t)cpu;
    } else {
        end_row(im, own, ts, true);
        own->row = 0;
    }
}

/* Says why the thread last blocked, if it has not run since. */
static void on_sched_blocked_reason(tl_import *im, const tl_event *ev) {
    enum { PID, CALLER, IO_WAIT };
    tl_utid utid = tl_thread(im, (int32_t)tl_event_int(ev, PID));
    if (!tl_import_wants(im, &tl_thread_state_table)) return;
    const states *all = states_with_threads(im);
    int32_t row = all ? all->threads.at[utid].blocked_row - 1 : -1;
    if (row < 0) return;
    SET(im, row, io_wait, (int8_t)(tl_event_int(ev, IO_WAIT) != 0));
    tl_string_id function = tl_import_text(im, tl_event_str(ev, CALLER));
    if (function) SET(im, row, blocked_function, function);
}

static void close_last_rows(tl_import *im, const states *all) {
    for (tl_utid utid = 1; (size_t)utid < all->threads.len; utid++) {
        const thread *own = &all->threads.at[utid];
        end_row(im, own, TL_MAX(tl_thread_end_ts(im, utid), own->ts), false);
    }
}

/* The two steps below walk from the last row to the first, a block at a time. */

static size_t last_block(const tl_rows *rows) {
    return (rows->len - 1) / TL_CHUNK_ROWS * TL_CHUNK_ROWS;
}

#define READ(rows, member, first, cells)                                                           \
    tl_rows_read(rows, offsetof(tl_thread_state_row, member), first, cells)

static void set_next_cpus(tl_import *im, const states *all) {
    tl_rows *rows = rows_of(im);
    TL_AUTO tl_cell *next_of = tl_array(im->ctx, all->threads.len, sizeof *next_of);
    if (!next_of) return;
    for (size_t utid = 0; utid < all->threads.len; utid++) next_of[utid] = TL_NIL;

    tl_cell utids[TL_CHUNK_ROWS], cpus[TL_CHUNK_ROWS];
    for (size_t first = last_block(rows); first < rows->len; first -= TL_CHUNK_ROWS) {
        READ(rows, utid, first, utids);
        for (size_t i = READ(rows, cpu, first, cpus); i-- > 0;) {
            tl_cell own = cpus[i], next = next_of[utids[i]];
            cpus[i] = next;
            next_of[utids[i]] = own == TL_NIL ? next : own;
        }
        tl_rows_write(im->ctx, rows, offsetof(tl_thread_state_row, next_cpu), first, cpus);
    }
}

/* A thread that is not running may have run wherever a switch that names it was contradicted. */
static void flag_contradicted_rows(tl_import *im, const states *all) {
    tl_rows *rows = rows_of(im);
    size_t pending = all->contradictions.len;
    if (!pending) return;
    /* For each thread, the earliest start of its contradictions that end after the current row's.
     */
    TL_AUTO int64_t *suspect_from = tl_array(im->ctx, all->threads.len, sizeof *suspect_from);
    if (!suspect_from) return;
    for (size_t utid = 0; utid < all->threads.len; utid++) suspect_from[utid] = INT64_MAX;

    tl_cell ts[TL_CHUNK_ROWS], dur[TL_CHUNK_ROWS], utids[TL_CHUNK_ROWS], cpus[TL_CHUNK_ROWS];
    for (size_t first = last_block(rows); first < rows->len; first -= TL_CHUNK_ROWS) {
        READ(rows, ts, first, ts);
        READ(rows, dur, first, dur);
        READ(rows, utid, first, utids);
        for (size_t i = READ(rows, cpu, first, cpus); i-- > 0;) {
            while (pending && all->contradictions.at[pending - 1].to > ts[i]) {
                const tl_contradiction *each = &all->contradictions.at[--pending];
                suspect_from[each->entered] = TL_MIN(suspect_from[each->entered], each->from);
                suspect_from[each->left] = TL_MIN(suspect_from[each->left], each->from);
            }
            if (suspect_from[utids[i]] < ts[i] + dur[i] && cpus[i] == TL_NIL)
                SET(im, first + i, lossy, true);
        }
    }
}

static void finish(tl_import *im, void *state) {
    if (!rows_of(im)->len) return;
    close_last_rows(im, state);
    set_next_cpus(im, state);
    flag_contradicted_rows(im, state);
    /* A run is touched only by a gap of its own CPU. In any other state it may have run on any. */
    TL_AUTO tl_gaps *gaps = tl_gaps_new(im, &tl_thread_state_table);
    if (gaps) tl_gaps_flag_rows(im, gaps, &tl_thread_state_table);
}

static const tl_event_def events[] = {
    {"sched_blocked_reason",
     on_sched_blocked_reason,
     {"pid", "caller", "io_wait"},
     .mentions = tl_event_mentions_first,
     .mentions_unless = "thread_state"},
    {0},
};

static const tl_recipe recipes[] = {
    {"thread_state",
     "sched/sched_switch "
     "sched/sched_waking|sched/sched_wakeup "
     "sched/sched_process_free "
     "task/task_newtask "
     "task/task_rename",
     .android_events = "sched/sched_blocked_reason",
     .config = {TL_FTRACE_CONFIG("symbolize_ksyms: true\n"
                                 "compact_sched { enabled: true }")}},
    {0},
};

tl_subject tl_thread_state_subject = {
    .name = "thread_state",
    .tables = TL_TABLES(&tl_thread_state_table),
    .events = events,
    .recipes = recipes,
    .state_size = sizeof(states),
    .begin = begin,
    .finish = finish,
    .destroy = destroy,
};
