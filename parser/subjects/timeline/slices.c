/* The stacks of slices, and the lengths of those that never ended. */
#include "parser/subjects/timeline/slices.h"

#include "parser/import/drops.h"
#include "parser/import/facts.h"
#include "parser/import/loss.h"
#include "parser/import/threads.h"

enum { OPEN = -1 };

static const tl_harm too_deep = {
    TL_SET(TL_TABLE_SLICE),
    "slices nested more than 512 deep were dropped; a program may begin slices that it never ends"};
_Static_assert(TL_MAX_SLICE_DEPTH == 512, "the warning names the limit");

static const tl_harm misnested = {TL_SET(TL_TABLE_SLICE),
                                  "slices were cut short, as a slice around them ended first"};

/* A slice stays on its stack after its end while it has open children, and an instant does so that
 * another of the same time nests in it. */
typedef struct {
    int64_t ts, end;
    const void *tag;
    tl_slice_id id;
} frame;

typedef struct {
    TL_VEC(frame) frames;
    size_t ended;   /* how many of them */
    size_t dropped; /* open slices past the depth limit, whose ends must not end others */
} stack;

typedef struct tl_slices {
    TL_VEC(stack) stacks; /* by track */
    tl_slice_id count;
    int64_t stray_ends; /* every trace starts with a few */
} tl_slices;

static void destroy(void *block) {
    tl_slices *slices = block;
    TL_EACH (each, &slices->stacks) tl_unref(each->frames.at);
    tl_unref(slices->stacks.at);
}

bool tl_slices_begin(tl_import *im) {
    im->slices = tl_new(im->ctx, sizeof *im->slices, destroy);
    return im->slices != NULL;
}

tl_track_id tl_thread_track(tl_import *im, tl_utid utid) {
    static const tl_track_def def = {"thread_execution", TL_OF_THREAD};
    tl_task *task = tl_task_of(im, utid);
    if (task->track == TL_NO_TRACK && tl_import_has_tracks(im))
        task->track = tl_track(im, (tl_track_key){&def, .owner = utid});
    return task->track;
}

static void set_end(tl_import *im, frame *slice, int64_t ts) {
    slice->end = TL_MAX(ts, slice->ts);
    if ((size_t)slice->id >= im->rows[TL_TABLE_SLICE].len) return;
    tl_slice_row *row = (tl_slice_row *)im->rows[TL_TABLE_SLICE].at + slice->id;
    row->dur = slice->end - slice->ts;
    row->open = false;
}

/* Pops the ended slice at `depth`, and cuts what is still open inside it. */
static void pop_from(tl_import *im, stack *s, size_t depth) {
    int64_t end = s->frames.at[depth].end;
    if (s->frames.at[depth].ts < end) s->dropped = 0; /* they were inside it */
    while (s->frames.len > depth) {
        frame *top = &s->frames.at[--s->frames.len];
        if (top->end == OPEN)
            set_end(im, top, end);
        else
            s->ended--;
    }
}

/* Takes off the stack what is over by `ts`. */
static void settle(tl_import *im, stack *s, int64_t ts, bool for_instant) {
    bool open_inside = false;
    for (size_t depth = s->frames.len; s->ended && depth-- > 0;) {
        const frame *slice = &s->frames.at[depth];
        if (slice->end == OPEN) {
            open_inside = true;
        } else if (slice->end < ts || (!open_inside && !(for_instant && slice->ts == ts))) {
            if (open_inside)
                tl_discard_many(im, slice->end, "misplaced_end_event", TL_DATA_LOSS, 1, misnested);
            pop_from(im, s, depth);
            open_inside = false;
        }
    }
}

static inline stack *stack_at(tl_import *im, tl_track_id track, int64_t ts, bool for_instant) {
    if (track < 0 || !TL_EXTEND(im->ctx, &im->slices->stacks, (size_t)track + 1)) return NULL;
    stack *s = &im->slices->stacks.at[track];
    if (s->ended) settle(im, s, ts, for_instant);
    return s;
}

static inline tl_slice_id push(tl_import *im, tl_track_id track, int64_t ts, tl_slice slice,
                               bool instant) {
    im->fed |= TL_SET(TL_TABLE_SLICE);
    stack *s = stack_at(im, track, ts, instant);
    if (!s || im->slices->count == TL_MAX_ROWS) return TL_NO_SLICE;
    size_t depth = s->frames.len;
    if (depth >= TL_MAX_SLICE_DEPTH) {
        tl_discard(im, ts, "slice_max_depth_exceeded", too_deep);
        if (!instant) s->dropped++;
        return TL_NO_SLICE;
    }
    tl_slice_id id = im->slices->count++;
    if (!TL_PUSH(im->ctx, &s->frames, (frame){ts, instant ? ts : OPEN, slice.tag, id}))
        return TL_NO_SLICE;
    s->ended += instant;
    tl_slice_row *row = tl_import_row(im, TL_TABLE_SLICE);
    if (row)
        *row = (tl_slice_row){.ts = ts,
                              .dur = instant ? 0 : OPEN,
                              .name = slice.name,
                              .category = slice.category,
                              .parent_id = depth ? s->frames.at[depth - 1].id : TL_NIL32,
                              .track_id = track,
                              .depth = (int16_t)depth,
                              .open = !instant};
    return id;
}

tl_slice_id tl_slice_begin(tl_import *im, tl_track_id track, int64_t ts, tl_slice slice) {
    return push(im, track, ts, slice, false);
}

tl_slice_id tl_slice_instant(tl_import *im, tl_track_id track, int64_t ts, tl_slice slice) {
    return push(im, track, ts, slice, true);
}

static frame *innermost(const stack *s, const void *tag) {
    for (size_t depth = s->frames.len; depth-- > 0;) {
        frame *slice = &s->frames.at[depth];
        if (slice->end == OPEN && (!tag || slice->tag == tag)) return slice;
    }
    return NULL;
}

tl_slice_id tl_slice_find(const tl_import *im, tl_track_id track, const void *tag) {
    if ((size_t)track >= im->slices->stacks.len) return TL_NO_SLICE;
    const frame *slice = innermost(&im->slices->stacks.at[track], tag);
    return slice ? slice->id : TL_NO_SLICE;
}

tl_slice_id tl_slice_end(tl_import *im, tl_track_id track, int64_t ts, const void *tag) {
    stack *s = stack_at(im, track, ts, false);
    if (s && s->dropped) {
        s->dropped--;
        tl_drops_add(im, ts, 0, too_deep);
        return TL_NO_SLICE;
    }
    frame *slice = s ? innermost(s, tag) : NULL;
    if (!slice) {
        im->slices->stray_ends++;
        return TL_NO_SLICE;
    }
    set_end(im, slice, ts);
    if (slice == &s->frames.at[s->frames.len - 1])
        s->frames.len--;
    else
        s->ended++;
    return slice->id;
}

void tl_slice_abandon(tl_import *im, tl_track_id track, int64_t ts, const void *tag) {
    stack *s = stack_at(im, track, ts, false);
    if (!s || !s->frames.len || s->dropped) return;
    const frame *slice = &s->frames.at[s->frames.len - 1];
    if (slice->end != OPEN || slice->tag != tag) return;
    s->frames.len--;
    if ((size_t)slice->id >= im->rows[TL_TABLE_SLICE].len) return;
    tl_slice_row *row = (tl_slice_row *)im->rows[TL_TABLE_SLICE].at + slice->id;
    row->dur = TL_MAX(ts - slice->ts, 0);
}

void tl_slice_arg(tl_import *im, tl_slice_id slice, const char *key, int64_t value) {
    if (slice != TL_NO_SLICE && tl_slice_args_wanted(im))
        tl_entry_int(im, TL_TABLE_SLICE_ARGS, slice, tl_str_of(key), value);
}

void tl_slice_arg_text(tl_import *im, tl_slice_id slice, const char *key, tl_str text) {
    if (slice != TL_NO_SLICE && tl_slice_args_wanted(im))
        tl_entry_text(im, TL_TABLE_SLICE_ARGS, slice, tl_str_of(key), text);
}

static int64_t end_of_open(const tl_import *im, const tl_slice_row *rows, const tl_slice_row *row) {
    if (row->parent_id != TL_NIL32) return rows[row->parent_id].ts + rows[row->parent_id].dur;
    tl_utid utid = ((const tl_track_row *)im->rows[TL_TABLE_TRACK].at)[row->track_id].utid;
    return utid == TL_NIL32 ? im->end_ts : tl_thread_end_ts(im, utid);
}

void tl_slices_finish(tl_import *im) {
    if (im->slices->stray_ends)
        tl_tally(im, "slice_end_without_begin", TL_INFO, TL_NIL, im->slices->stray_ends,
                 TL_HARMLESS);
    TL_EACH (s, &im->slices->stacks)
        if (s->dropped) tl_drops_add(im, im->end_ts, 0, too_deep);
    TL_AUTO tl_gaps *gaps = tl_gaps_new(im, TL_TABLE_SLICE);
    tl_slice_row *rows = im->rows[TL_TABLE_SLICE].at;
    for (size_t i = 0; i < im->rows[TL_TABLE_SLICE].len; i++) {
        tl_slice_row *row = &rows[i];
        if (row->dur == OPEN) row->dur = TL_MAX(end_of_open(im, rows, row) - row->ts, 0);
        row->self_dur = row->dur;
        row->lossy = gaps && tl_gaps_overlap(gaps, TL_ALL_CPUS, row->ts, row->dur);
        if (row->parent_id == TL_NIL32) continue;
        tl_slice_row *parent = &rows[row->parent_id];
        parent->self_dur = TL_MAX(parent->self_dur - row->dur, 0);
    }
}
