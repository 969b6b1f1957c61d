/* The stacks of slices, and the lengths of those that never ended. */
#include "parser/subjects/timeline/slices.h"

#include "parser/import/drops.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/threads.h"

extern tl_subject tl_slices_subject;

tl_table_def tl_slice_args_table = {
    .name = "slice_args",
    .doc = "The args of slices.",
    .row_size = sizeof(tl_entry_row),
    .columns = tl_entry_columns,
    .built = TL_ONLY_IF_ASKED,
    .needs = "track",
    .sources = "slice",
    .rows_from = "slice",
    .packed = true,
    .hidden = true,
};

typedef struct {
    int64_t ts, dur, self_dur;
    tl_string_id name, category, kind;
    int32_t parent_id;
    tl_track_id track_id;
    int16_t depth;
    bool open, lossy;
} tl_slice_row;

#define TL_ROW tl_slice_row
static const tl_column_def slice_columns[] = {
    TL_ROW_NUMBER_COLUMN("id", "Names the slice"),
    TL_INTERVAL_COLUMNS,
    TL_LOSSY_COLUMN,
    TL_INT_COLUMN(self_dur, "ns", "Its length less its children's"),
    TL_TEXT_COLUMN(name, "Its name"),
    TL_TEXT_COLUMN(category, "Such as `binder`, `irq` or `workqueue`"),
    TL_INT_COLUMN(depth, "", "How many slices enclose it"),
    TL_ID_COLUMN(parent_id, "The nearest of those"),
    TL_ID_COLUMN(track_id, "Its track"),
    TL_TRACK_COLUMN("track_name", TL_STRING, "", "name", "The track's name"),
    TL_TRACK_SCOPE_COLUMNS,
    TL_TEXT_COLUMN(kind, "What made it: `marker` if a program or driver marked it out; otherwise "
                         "the kernel activity, such as `syscall`, `irq`, `binder` or `workqueue`"),
    TL_LAZY_COLUMN("stack_id", TL_INT, "id", "slice_stack",
                   "Its rows in `stack_frame`, if its track event has a call stack"),
    {0},
};
#undef TL_ROW

tl_table_def tl_slice_table = {
    .name = "slice",
    .doc = "Named, nested intervals and instants: markers, interrupts, system calls and more.",
    .row_size = sizeof(tl_slice_row),
    .columns = slice_columns,
    .needs = "track",
    .sources = "ftrace_event track",
    .window = {.self_dur = "self_dur"},
    .packed = true,
    .args = &tl_slice_args_table,
};

enum { OPEN = TL_SLICE_OPEN };

static const tl_harm too_deep = {
    "slice",
    "slices nested more than 512 deep were dropped; a program may begin slices that it never ends"};
_Static_assert(TL_MAX_SLICE_DEPTH == 512, "the warning names the limit");

static const tl_harm misnested = {"slice",
                                  "slices were cut short, as a slice around them ended first"};

/* A slice stays on its stack after its end while it has open children, and an instant does so that
 * another of the same time nests in it. A complete slice has its end from the start. */
typedef struct {
    int64_t ts, end;
    const void *tag;
    tl_slice_id id;
    tl_string_id name;
    bool complete, end_seen;
    int64_t in_children; /* the time of those that have left the stack */
} frame;

typedef struct {
    TL_VEC(frame) frames;
    size_t ended;   /* how many of them */
    size_t dropped; /* open slices past the depth limit, whose ends must not end others */
} stack;

typedef struct {
    TL_VEC(stack) stacks;              /* by track */
    TL_VEC(tl_track_id) thread_tracks; /* by utid, each plus one */
    tl_string_id marker;               /* the usual kind */
    tl_slice_id count;
    int64_t stray_ends;             /* every trace starts with a few */
    void (*release)(tl_import *im); /* or NULL */
    int64_t awaited_ts;
} slice_set;

static void destroy(void *block) {
    slice_set *slices = block;
    TL_EACH (each, &slices->stacks) tl_unref(each->frames.at);
    tl_unref(slices->stacks.at);
    tl_unref(slices->thread_tracks.at);
}

static slice_set *slices_of(const tl_import *im) { return tl_state(im, &tl_slices_subject); }

static tl_rows *rows_of(const tl_import *im) { return tl_import_rows(im, &tl_slice_table); }

static bool has_row(const tl_import *im, tl_slice_id id) { return (size_t)id < rows_of(im)->len; }

#define GET(im, id, member) TL_ROW_GET(rows_of(im), tl_slice_row, id, member)
#define SET(im, id, member, value)                                                                 \
    TL_ROW_SET((im)->ctx, rows_of(im), tl_slice_row, id, member, value)

/* Strings that are interned early have small ids, so that a chunk of them takes a byte for each. */
static void begin(tl_import *im, void *state) {
    static const char *const usual[] = {"irq", "softirq", "binder", "workqueue", "syscall"};
    ((slice_set *)state)->marker = tl_slice_literal(im, "marker");
    for (size_t i = 0; i < TL_COUNT(usual); i++) tl_slice_literal(im, usual[i]);
}

static inline tl_string_id kind_of(tl_import *im, const slice_set *slices, const char *kind) {
    return kind ? tl_pool_literal(im->ctx, im->recording->pool, kind) : slices->marker;
}

TL_APART static tl_track_id add_thread_track(tl_import *im, tl_utid utid) {
    static const tl_track_def def = {"thread_execution", TL_OF_THREAD};
    slice_set *slices = slices_of(im);
    if (!TL_EXTEND(im->ctx, &slices->thread_tracks, (size_t)utid + 1)) return TL_NO_TRACK;
    tl_track_id track = tl_track(im, (tl_track_key){&def, .owner = utid});
    slices->thread_tracks.at[utid] = track + 1;
    return track;
}

tl_track_id tl_thread_track(tl_import *im, tl_utid utid) {
    if (!tl_import_has_tracks(im)) return TL_NO_TRACK;
    const slice_set *slices = slices_of(im);
    if ((size_t)utid < slices->thread_tracks.len && slices->thread_tracks.at[utid])
        return slices->thread_tracks.at[utid] - 1;
    return add_thread_track(im, utid);
}

static void set_end(frame *slice, int64_t ts) {
    slice->end = TL_MAX(ts, slice->ts);
    slice->end_seen = true;
}

TL_APART static void complete_packed_row(tl_import *im, const frame *slice, int64_t dur,
                                         int64_t self_dur) {
    SET(im, slice->id, dur, dur);
    SET(im, slice->id, self_dur, self_dur);
    SET(im, slice->id, open, !slice->end_seen);
}

/* Takes off the innermost slice, whose end is final by now, and completes its row. */
static inline void pop(tl_import *im, stack *s) {
    frame *slice = &s->frames.at[--s->frames.len];
    int64_t dur = slice->end - slice->ts, self_dur = TL_MAX(dur - slice->in_children, 0);
    if (s->frames.len) slice[-1].in_children = TL_MIN(slice[-1].in_children + dur, TL_MAX_TS);
    const tl_rows *rows = rows_of(im);
    if (tl_rows_is_struct(rows, slice->id)) {
        tl_slice_row *row = TL_ROW_AT(rows, tl_slice_row, slice->id);
        row->dur = dur;
        row->self_dur = self_dur;
        row->open = !slice->end_seen;
    } else if (has_row(im, slice->id)) {
        complete_packed_row(im, slice, dur, self_dur);
    }
}

/* Pops the ended slice at `depth`, and cuts what is still open inside it. */
static void pop_from(tl_import *im, stack *s, size_t depth) {
    int64_t end = s->frames.at[depth].end;
    if (s->frames.at[depth].ts < end) s->dropped = 0; /* they were inside it */
    while (s->frames.len > depth) {
        frame *top = &s->frames.at[s->frames.len - 1];
        if (top->end != OPEN) s->ended--;
        if (top->end == OPEN || (top->complete && top->end > end)) set_end(top, end);
        pop(im, s);
    }
}

/* Takes off the stack what is over by `ts`. */
static void settle(tl_import *im, stack *s, int64_t ts, bool for_instant) {
    bool open_inside = false;
    for (size_t depth = s->frames.len; s->ended && depth-- > 0;) {
        const frame *slice = &s->frames.at[depth];
        if (slice->end == OPEN || (slice->complete && slice->end > ts)) {
            open_inside = true;
        } else if (slice->end < ts || (!open_inside && !(for_instant && slice->ts == ts))) {
            if (open_inside)
                tl_discard_many(im, slice->end, "misplaced_end_event", TL_DATA_LOSS, 1, misnested);
            pop_from(im, s, depth);
            open_inside = false;
        }
    }
}

void tl_slices_await(tl_import *im, int64_t ts, void (*release)(tl_import *im)) {
    slices_of(im)->release = release;
    slices_of(im)->awaited_ts = ts;
}

TL_APART static stack *prepare_stack(tl_import *im, tl_track_id track, int64_t ts,
                                     bool for_instant) {
    void (*release)(tl_import * im) = slices_of(im)->release;
    if (release && ts > slices_of(im)->awaited_ts) {
        slices_of(im)->release = NULL;
        release(im);
    }
    if (track < 0 || !TL_EXTEND(im->ctx, &slices_of(im)->stacks, (size_t)track + 1)) return NULL;
    stack *s = &slices_of(im)->stacks.at[track];
    if (s->ended) settle(im, s, ts, for_instant);
    return s;
}

/* The track's stack, without what is over by `ts`. NULL for no track, and on failure. */
static inline stack *stack_at(tl_import *im, tl_track_id track, int64_t ts, bool for_instant) {
    const slice_set *slices = slices_of(im);
    if (!slices->release && (size_t)track < slices->stacks.len && !slices->stacks.at[track].ended)
        return &slices->stacks.at[track];
    return prepare_stack(im, track, ts, for_instant);
}

TL_APART static tl_slice_id drop_too_deep(tl_import *im, stack *s, int64_t ts, bool open) {
    tl_discard(im, ts, "slice_max_depth_exceeded", too_deep);
    if (open) s->dropped++;
    return TL_NO_SLICE;
}

tl_slice_id tl_slice_push(tl_import *im, tl_track_id track, int64_t ts, int64_t end,
                          const tl_slice *slice) {
    slice_set *slices = slices_of(im);
    bool open = end == OPEN;
    tl_import_offer(im, &tl_slice_table);
    stack *s = stack_at(im, track, ts, end == ts);
    if (!s || slices->count == TL_MAX_ROWS) return TL_NO_SLICE;
    size_t depth = s->frames.len;
    if (depth >= TL_MAX_SLICE_DEPTH) return drop_too_deep(im, s, ts, open);
    tl_slice_id id = slices->count++;
    if (!TL_PUSH(im->ctx, &s->frames,
                 (frame){ts, end, slice->tag, id, slice->name, end > ts, !open}))
        return TL_NO_SLICE;
    s->ended += !open;
    tl_slice_row *row = tl_import_row(im, &tl_slice_table);
    if (row)
        *row = (tl_slice_row){.ts = ts,
                              .name = slice->name,
                              .category = slice->category,
                              .kind = kind_of(im, slices, slice->kind),
                              .parent_id = depth ? s->frames.at[depth - 1].id : TL_NIL32,
                              .track_id = track,
                              .depth = (int16_t)depth};
    return id;
}

/* The end of the innermost slice that is known to go on past `ts`, or TL_MAX_TS. */
static int64_t end_around(tl_import *im, tl_track_id track, int64_t ts) {
    const stack *s = stack_at(im, track, ts, false);
    for (size_t depth = s ? s->frames.len : 0; depth-- > 0;)
        if (s->frames.at[depth].end > ts) return s->frames.at[depth].end;
    return TL_MAX_TS;
}

bool tl_slice_fits(tl_import *im, tl_track_id track, int64_t ts, int64_t dur) {
    return !dur || ts + dur <= end_around(im, track, ts);
}

tl_slice_id tl_slice_complete(tl_import *im, tl_track_id track, int64_t ts, int64_t dur,
                              tl_slice slice) {
    if (tl_slice_fits(im, track, ts, dur)) return tl_slice_push(im, track, ts, ts + dur, &slice);
    tl_discard_many(im, ts, "misplaced_end_event", TL_DATA_LOSS, 1, misnested);
    return tl_slice_push(im, track, ts, end_around(im, track, ts), &slice);
}

static frame *innermost(const stack *s, const void *tag) {
    for (size_t depth = s->frames.len; depth-- > 0;) {
        frame *slice = &s->frames.at[depth];
        if (slice->end == OPEN && (!tag || slice->tag == tag)) return slice;
    }
    return NULL;
}

tl_slice_id tl_slice_around(const tl_import *im, tl_track_id track, int64_t ts) {
    if ((size_t)track >= slices_of(im)->stacks.len) return TL_NO_SLICE;
    const stack *s = &slices_of(im)->stacks.at[track];
    for (size_t depth = s->frames.len; depth-- > 0;) {
        const frame *slice = &s->frames.at[depth];
        if (slice->end == OPEN || slice->end >= ts) return slice->id;
    }
    return TL_NO_SLICE;
}

tl_slice_id tl_slice_find(const tl_import *im, tl_track_id track, const void *tag) {
    if ((size_t)track >= slices_of(im)->stacks.len) return TL_NO_SLICE;
    const frame *slice = innermost(&slices_of(im)->stacks.at[track], tag);
    return slice ? slice->id : TL_NO_SLICE;
}

static frame *innermost_named(const stack *s, const void *tag, tl_string_id name) {
    for (size_t depth = s->frames.len; name && depth-- > 0;) {
        frame *slice = &s->frames.at[depth];
        if (slice->end == OPEN && slice->name == name && (!tag || slice->tag == tag)) return slice;
    }
    return innermost(s, tag);
}

/* Nearly every end is of the innermost slice. */
tl_slice_id tl_slice_end(tl_import *im, tl_track_id track, int64_t ts, const void *tag) {
    stack *s = stack_at(im, track, ts, false);
    frame *top = s && s->frames.len && !s->dropped ? &s->frames.at[s->frames.len - 1] : NULL;
    if (!top || top->end != OPEN || (tag && top->tag != tag))
        return tl_slice_end_named(im, track, ts, tag, TL_NO_STRING);
    set_end(top, ts);
    pop(im, s);
    return top->id;
}

tl_slice_id tl_slice_end_named(tl_import *im, tl_track_id track, int64_t ts, const void *tag,
                               tl_string_id name) {
    stack *s = stack_at(im, track, ts, false);
    if (s && s->dropped) {
        s->dropped--;
        tl_drops_add(im, ts, 0, too_deep);
        return TL_NO_SLICE;
    }
    frame *slice = s ? innermost_named(s, tag, name) : NULL;
    if (!slice) {
        slices_of(im)->stray_ends++;
        return TL_NO_SLICE;
    }
    set_end(slice, ts);
    if (slice == &s->frames.at[s->frames.len - 1])
        pop(im, s);
    else
        s->ended++;
    return slice->id;
}

void tl_slice_abandon(tl_import *im, tl_track_id track, int64_t ts, const void *tag) {
    stack *s = stack_at(im, track, ts, false);
    if (!s || !s->frames.len || s->dropped) return;
    frame *slice = &s->frames.at[s->frames.len - 1];
    if (slice->end != OPEN || slice->tag != tag) return;
    slice->end = TL_MAX(ts, slice->ts);
    pop(im, s);
}

bool tl_slice_move(tl_import *im, tl_track_id from, tl_track_id to, int64_t ts, const void *tag) {
    stack *target = stack_at(im, to, ts, false);
    if (!target || target->frames.len || !stack_at(im, from, ts, false)) return false;
    stack *source = &slices_of(im)->stacks.at[from];
    target = &slices_of(im)->stacks.at[to]; /* the stacks may have grown */
    if (!source->frames.len || source->dropped) return false;
    frame slice = source->frames.at[source->frames.len - 1];
    if (slice.end != OPEN || slice.tag != tag || !TL_PUSH(im->ctx, &target->frames, slice))
        return false;
    source->frames.len--;
    if (!has_row(im, slice.id)) return true;
    SET(im, slice.id, track_id, to);
    SET(im, slice.id, parent_id, TL_NIL32);
    SET(im, slice.id, depth, 0);
    return true;
}

void tl_slice_arg(tl_import *im, tl_slice_id slice, const char *key, int64_t value) {
    if (slice != TL_NO_SLICE && tl_slice_args_wanted(im))
        tl_entry_int(im, &tl_slice_args_table, slice, tl_str_of(key), value);
}

void tl_slice_arg_text(tl_import *im, tl_slice_id slice, const char *key, tl_str text) {
    if (slice != TL_NO_SLICE && tl_slice_args_wanted(im))
        tl_entry_text(im, &tl_slice_args_table, slice, tl_str_of(key), text);
}

int64_t tl_slice_ts(const tl_import *im, tl_slice_id slice) { return GET(im, slice, ts); }

int64_t tl_slice_dur(const tl_import *im, tl_slice_id slice) { return GET(im, slice, dur); }

bool tl_slice_is_open(const tl_import *im, tl_slice_id slice) { return GET(im, slice, open); }

void tl_slice_flag_lossy(tl_import *im, tl_slice_id slice) { SET(im, slice, lossy, true); }

void tl_slice_flag_open(tl_import *im, tl_slice_id slice) { SET(im, slice, open, true); }

void tl_slice_set_kind(tl_import *im, tl_slice_id slice, tl_string_id kind) {
    SET(im, slice, kind, kind);
}

/* A slice that never ended lasts as long as its parent; else as its thread, or the trace. */
static void empty_stack(tl_import *im, tl_track_id track) {
    stack *s = &slices_of(im)->stacks.at[track];
    if (s->dropped) tl_drops_add(im, im->end_ts, 0, too_deep);
    if (!s->frames.len) return;
    const tl_track_row *tracks = tl_import_array(im, &tl_track_table);
    tl_utid utid = tracks[track].utid;
    int64_t outer_end = utid == TL_NIL32 ? im->end_ts : tl_thread_end_ts(im, utid);
    TL_EACH (slice, &s->frames) {
        if (slice->end == OPEN) slice->end = TL_MAX(outer_end, slice->ts);
        outer_end = slice->end;
    }
    while (s->frames.len) pop(im, s);
}

static void finish(tl_import *im, void *state) {
    const slice_set *slices = state;
    if (slices->stray_ends)
        tl_tally(im, "slice_end_without_begin", TL_INFO, TL_NIL, slices->stray_ends, TL_HARMLESS);
    for (size_t track = 0; track < slices->stacks.len; track++) empty_stack(im, (tl_track_id)track);
    TL_AUTO tl_gaps *gaps = tl_gaps_new(im, &tl_slice_table);
    if (gaps) tl_gaps_flag_rows(im, gaps, &tl_slice_table);
}

static const tl_recipe recipes[] = {
    {"slice", "ftrace/print", .atrace = "am wm gfx view", .config = {{"track_event"}}},
    {0},
};

tl_subject tl_slices_subject = {
    .name = "slices",
    .tables = TL_TABLES(&tl_slice_table, &tl_slice_args_table),
    .recipes = recipes,
    .state_size = sizeof(slice_set),
    .begin = begin,
    .finish = finish,
    .destroy = destroy,
};
