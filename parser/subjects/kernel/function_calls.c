/* The calls that the function_graph tracer records, as rows of `function_call` and as slices. Calls
 * nest by thread, and an event's depth tells which call it ends, so a missing end shifts no other.
 */
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/threads.h"
#include "parser/subjects/timeline/slices.h"

#include <inttypes.h>

extern tl_subject tl_function_calls_subject;

typedef struct {
    int64_t ts, dur, self_dur;
    tl_utid utid;
    tl_string_id name;
    int32_t parent_id;
    int16_t cpu, depth;
    bool open, start_unseen, lossy;
} call_row;

#define TL_ROW call_row
static const tl_column_def call_columns[] = {
    TL_ROW_NUMBER_COLUMN("id", "Names the call"),
    TL_INTERVAL_COLUMNS,
    TL_FLAG_COLUMN(start_unseen, "Only its return was seen, so it has no length"),
    TL_LOSSY_COLUMN,
    TL_INT_COLUMN(self_dur, "ns", "Its length less that of the traced calls inside it"),
    TL_TEXT_COLUMN(name, "The function, or its address"),
    TL_ID_COLUMN(utid, "The thread"),
    TL_ID_COLUMN(cpu, "Where it began"),
    TL_INT_COLUMN(depth, "", "How many traced calls are around it"),
    TL_ID_COLUMN(parent_id, "The nearest call around it whose start was seen"),
    {0},
};
#undef TL_ROW

static tl_table_def call_table = {
    .name = "function_call",
    .doc =
        "Each call of a kernel function that `function_graph` traced. Its length is the one that "
        "the tracer measured, where that was recorded.",
    .row_size = sizeof(call_row),
    .columns = call_columns,
    .sources = "ftrace_event",
    .window = {.self_dur = "self_dur"},
    .packed = true,
};

#define SET(im, row, member, value)                                                                \
    TL_ROW_SET((im)->ctx, tl_import_rows(im, &call_table), call_row, row, member, value)

enum { NO_ROW = -1 };

typedef struct {
    int64_t ts;
    int64_t inside;    /* the length of the calls in it that have returned */
    tl_string_id name; /* none if its start was not seen */
    int32_t row;
    int32_t nearest_row; /* its own, or that of the nearest call around it which has one */
} frame;

/* Text prints a call with none inside it as one line, a leaf. It stays on the stack until the
 * thread's next event, which may show it to be false; see is_false_leaf. */
typedef struct {
    TL_VEC(frame) frames; /* by depth */
    tl_track_id track;
    bool begun;
    bool ends_in_leaf;
    int leaf_cpu;
    int64_t leaf_dur;
} stack;

/* A return that a false leaf took the place of. */
typedef struct {
    tl_utid utid;
    tl_string_id name; /* none if the CPU has no such return */
    int64_t dur;
} hidden_return;

typedef struct {
    TL_VEC(stack) threads;   /* by utid */
    stack idle[TL_MAX_CPUS]; /* every CPU has an idle thread of its own, and all have tid 0 */
    hidden_return hidden[TL_MAX_CPUS];
} calls;

enum { FUNC, DEPTH, DURATION, CALLTIME, RETTIME };

static void destroy(void *state) {
    calls *c = state;
    TL_EACH (s, &c->threads) tl_unref(s->frames.at);
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) tl_unref(c->idle[cpu].frames.at);
    tl_unref(c->threads.at);
}

/* Without real times, slices would have lengths that mean nothing. */
static tl_track_id track_of(tl_import *im, const tl_event *ev) {
    static const tl_track_def of_thread = {"thread_funcgraph", TL_OF_THREAD};
    static const tl_track_def of_cpu = {"cpu_funcgraph", TL_OF_CPU};
    if (im->recording->is_untimed) return TL_NO_TRACK;
    return im->emitter ? tl_track_named(im, &of_thread, TL_STR("Funcgraph"), im->emitter)
                       : tl_track_named(im, &of_cpu, TL_STR("Funcgraph"), ev->cpu);
}

/* NULL on failure. */
static stack *stack_of(tl_import *im, calls *c, const tl_event *ev) {
    if (!TL_EXTEND(im->ctx, &c->threads, (size_t)im->emitter + 1)) return NULL;
    stack *s = im->emitter ? &c->threads.at[im->emitter] : &c->idle[ev->cpu];
    if (!s->begun) s->track = track_of(im, ev);
    s->begun = true;
    return s;
}

static tl_string_id name_of(tl_import *im, const tl_event *ev) {
    if (!tl_event_has(ev, FUNC)) return TL_NO_STRING;
    tl_str name = tl_event_str(ev, FUNC);
    return name.at ? tl_import_text(im, name)
                   : tl_import_format(im, "%#" PRIx64, (uint64_t)tl_event_int(ev, FUNC));
}

/* TL_NIL if the event does not tell. */
static int64_t duration_of(const tl_event *ev) {
    uint64_t dur = UINT64_MAX;
    if (tl_event_has(ev, DURATION))
        dur = tl_event_int(ev, DURATION);
    else if (tl_event_int(ev, CALLTIME) && tl_event_has(ev, RETTIME))
        dur = (uint64_t)tl_event_int(ev, RETTIME) - (uint64_t)tl_event_int(ev, CALLTIME);
    return dur <= TL_MAX_STRAY ? (int64_t)dur : TL_NIL;
}

static const void *tag_of(const tl_import *im, tl_string_id name) {
    return tl_pool_get(im->recording->pool, name).at;
}

static frame *top_of(const stack *s) {
    return s->frames.len ? &s->frames.at[s->frames.len - 1] : NULL;
}

/* Gives the call that would go on top of the stack its row, or NO_ROW. */
static int32_t add_row(tl_import *im, const stack *s, const tl_event *ev, tl_string_id name,
                       bool start_unseen) {
    call_row *row = tl_import_row(im, &call_table);
    if (!row) return NO_ROW;
    int32_t parent = s->frames.len ? top_of(s)->nearest_row : NO_ROW;
    *row = (call_row){.ts = ev->ts,
                      .utid = im->emitter,
                      .name = name,
                      .parent_id = parent == NO_ROW ? TL_NIL32 : parent,
                      .cpu = (int16_t)ev->cpu,
                      .depth = (int16_t)s->frames.len,
                      .start_unseen = start_unseen};
    return (int32_t)tl_import_len(im, &call_table) - 1;
}

static void push(tl_import *im, stack *s, int64_t ts, tl_string_id name, int32_t row) {
    int32_t nearest = row == NO_ROW && s->frames.len ? top_of(s)->nearest_row : row;
    TL_PUSH(im->ctx, &s->frames, (frame){ts, 0, name, row, nearest});
}

/* Takes the top call off, having lasted `dur`. Its caller is told of `known` of that. */
static void pop(tl_import *im, stack *s, int64_t dur, int64_t known) {
    const frame *call = &s->frames.at[--s->frames.len];
    if (call->row != NO_ROW) {
        SET(im, call->row, dur, dur);
        SET(im, call->row, self_dur, TL_MAX(dur - call->inside, 0));
    }
    frame *caller = top_of(s);
    if (caller) caller->inside = TL_MIN(caller->inside + known, TL_MAX_STRAY);
}

static void end_top(tl_import *im, stack *s, int64_t ts, int64_t dur) {
    const frame *call = top_of(s);
    if (call->name) tl_slice_end(im, s->track, ts, tag_of(im, call->name));
    pop(im, s, dur, dur);
}

/* The same for a call whose return has no time of its own, and came before `ts`. */
static void end_top_by(tl_import *im, stack *s, int64_t ts, int64_t dur) {
    end_top(im, s, TL_MIN(top_of(s)->ts + dur, ts), dur);
}

static void abandon_top(tl_import *im, stack *s, int64_t ts) {
    const frame *call = top_of(s);
    if (call->row != NO_ROW) SET(im, call->row, open, true);
    pop(im, s, ts - call->ts, call->inside);
}

/* Leaves `depth` calls on the stack. */
static void move_to(tl_import *im, stack *s, int64_t ts, size_t depth) {
    while (s->frames.len > depth) {
        tl_string_id name = top_of(s)->name;
        if (name) tl_slice_abandon(im, s->track, ts, tag_of(im, name));
        abandon_top(im, s, ts);
    }
    while (s->frames.len < depth && im->ctx->status == TL_OK) push(im, s, ts, TL_NO_STRING, NO_ROW);
}

/* tracefs makes a leaf of an entry and the next exit on its CPU. If the thread slept in that call,
 * woke on another CPU and later came back in the same function, the exit is the later call's. The
 * thread is then seen to go on inside the leaf, elsewhere. */
static bool is_false_leaf(const stack *s, const tl_event *ev, bool is_exit, tl_string_id name) {
    int64_t depth = tl_event_int(ev, DEPTH), leaf_depth = (int64_t)s->frames.len - 1;
    if (s->leaf_cpu == ev->cpu) return false;
    return depth > leaf_depth ||
           (is_exit && depth == leaf_depth && (!name || name == top_of(s)->name));
}

static void settle_leaf(tl_import *im, calls *c, stack *s, const tl_event *ev, bool is_exit,
                        tl_string_id name) {
    hidden_return *here = &c->hidden[ev->cpu];
    bool is_back = here->name && here->utid == im->emitter;
    bool has_returned = is_back && s->frames.len && top_of(s)->name == here->name;
    if (s->ends_in_leaf) {
        s->ends_in_leaf = false;
        if ((has_returned && s->leaf_cpu != ev->cpu) || is_false_leaf(s, ev, is_exit, name)) {
            c->hidden[s->leaf_cpu] = (hidden_return){im->emitter, top_of(s)->name, s->leaf_dur};
        } else {
            end_top_by(im, s, ev->ts, s->leaf_dur);
            has_returned = is_back && s->frames.len && top_of(s)->name == here->name;
        }
    }
    if (has_returned) end_top_by(im, s, ev->ts, here->dur);
    if (is_back) here->name = TL_NO_STRING;
}

static bool has_sound_depth(tl_import *im, const tl_event *ev, size_t depth) {
    if (depth < TL_MAX_SLICE_DEPTH) return true;
    tl_discard(im, ev->ts, "funcgraph_impossible_depth",
               TL_HARMS("function_call slice", "traced calls of an impossible depth were dropped"));
    return false;
}

static void on_funcgraph_entry(tl_import *im, const tl_event *ev) {
    calls *c = tl_state(im, &tl_function_calls_subject);
    stack *s = stack_of(im, c, ev);
    tl_string_id name = name_of(im, ev);
    if (!s) return;
    settle_leaf(im, c, s, ev, false, name);
    size_t depth = tl_event_has(ev, DEPTH) ? (size_t)tl_event_int(ev, DEPTH) : s->frames.len;
    if (!has_sound_depth(im, ev, depth)) return;
    if (!name) name = tl_import_text(im, TL_STR("[unknown]"));
    move_to(im, s, ev->ts, depth);
    push(im, s, ev->ts, name, add_row(im, s, ev, name, false));
    if (im->ctx->status != TL_OK) return;
    tl_slice_begin(im, s->track, ev->ts,
                   (tl_slice){name, .tag = tag_of(im, name), .kind = "function"});
    s->leaf_dur = duration_of(ev);
    s->leaf_cpu = ev->cpu;
    s->ends_in_leaf = s->leaf_dur != TL_NIL;
}

/* For a recorder that left the depth out. */
static size_t depth_by_name(const stack *s, tl_string_id name) {
    for (size_t depth = s->frames.len; depth-- > 0;)
        if (s->frames.at[depth].name == name) return depth;
    return s->frames.len;
}

static void on_funcgraph_exit(tl_import *im, const tl_event *ev) {
    calls *c = tl_state(im, &tl_function_calls_subject);
    stack *s = stack_of(im, c, ev);
    tl_string_id name = name_of(im, ev);
    if (!s) return;
    settle_leaf(im, c, s, ev, true, name);
    size_t depth =
        tl_event_has(ev, DEPTH) ? (size_t)tl_event_int(ev, DEPTH) : depth_by_name(s, name);
    if (!has_sound_depth(im, ev, depth)) return;
    move_to(im, s, ev->ts, depth + 1);
    if (im->ctx->status != TL_OK) return;

    frame call = *top_of(s);
    int64_t dur = duration_of(ev);
    bool is_timed = dur != TL_NIL || !im->recording->is_untimed;
    if (call.name && (!name || name == call.name) && is_timed) {
        end_top(im, s, ev->ts, dur == TL_NIL ? ev->ts - call.ts : dur);
        return;
    }
    move_to(im, s, ev->ts, depth);
    add_row(im, s, ev, name, true);
    frame *caller = top_of(s);
    if (caller && !call.name && dur > call.inside)
        caller->inside = TL_MIN(caller->inside + dur - call.inside, TL_MAX_STRAY);
}

/* The slices of the calls that never returned are open already. */
static void finish_stack(tl_import *im, stack *s) {
    if (s->ends_in_leaf) end_top_by(im, s, im->end_ts, s->leaf_dur);
    while (s->frames.len) abandon_top(im, s, im->end_ts);
}

static void flag_lossy_rows(tl_import *im, tl_gaps *gaps) {
    const tl_rows *rows = tl_import_rows(im, &call_table);
    for (size_t row = 0; row < rows->len; row++) {
        int64_t ts = TL_ROW_GET(rows, call_row, row, ts);
        int64_t dur = TL_ROW_GET(rows, call_row, row, dur);
        /* Lines bound no call, and one that has no traced call in it loses nothing to a gap. */
        if (im->recording->is_untimed && dur == TL_ROW_GET(rows, call_row, row, self_dur)) continue;
        if (tl_gaps_overlap(gaps, TL_ALL_CPUS, ts, dur)) SET(im, row, lossy, true);
    }
}

static void finish(tl_import *im, void *state) {
    calls *c = state;
    if (!c->threads.len) return;
    TL_EACH (s, &c->threads) finish_stack(im, s);
    for (int cpu = 0; cpu < TL_MAX_CPUS; cpu++) finish_stack(im, &c->idle[cpu]);
    TL_AUTO tl_gaps *gaps = tl_gaps_new(im, &call_table);
    if (gaps) flag_lossy_rows(im, gaps);
}

static const tl_event_def events[] = {
    {"funcgraph_entry",
     on_funcgraph_entry,
     {"func", "depth", "duration"},
     "function_call slice",
     .only_for = "function_call track"},
    {"funcgraph_exit",
     on_funcgraph_exit,
     {"func", "depth", "duration", "calltime", "rettime"},
     "function_call",
     .only_for = "function_call track"},
    {0},
};

static const tl_recipe recipes[] = {
    {"function_call",
     .config = {TL_FTRACE_CONFIG("enable_function_graph: true\nsymbolize_ksyms: true")},
     .tracer = "function_graph",
     .note =
         "choose the functions, or the tracer slows the machine several times over: trace-cmd's "
         "-g or -l, Perfetto's function_graph_roots or function_filters"},
    {0},
};

tl_subject tl_function_calls_subject = {
    .name = "function_calls",
    .tables = TL_TABLES(&call_table),
    .events = events,
    .recipes = recipes,
    .state_size = sizeof(calls),
    .finish = finish,
    .destroy = destroy,
};
