/* An event's kernel and user stacks come one after the other, so each CPU gathers frames until a
 * stack of another event shows that there are no more. */
#include "parser/subjects/profile/event_stacks.h"

#include "parser/import/event_table.h"
#include "parser/import/threads.h"
#include "parser/subjects/profile/samples.h"
#include "parser/subjects/timeline/stack_ids.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

extern tl_subject tl_event_stacks_subject;

typedef struct {
    tl_kept_event event;
    tl_frame_id leaf;
    int32_t stack_id;
    int16_t cpu;
} stacked_event;

typedef struct {
    tl_kept_event event;
    TL_VEC(tl_frame_id) frames;
    bool has_user;
} gathering;

typedef struct {
    TL_VEC(gathering) cpus;
    TL_VEC(stacked_event) events;
} event_stacks;

static void destroy(void *state) {
    event_stacks *all = state;
    TL_EACH (cpu, &all->cpus) tl_unref(cpu->frames.at);
    tl_unref(all->cpus.at);
    tl_unref(all->events.at);
}

static void begin(tl_import *im, void *state) {
    (void)state;
    if (tl_stacks_wanted(im) && im->recording->recorded_tables[tl_event_stack_table.index])
        tl_event_track_latest(im);
}

void tl_event_stacks_recorded(tl_import *im) {
    tl_recording_mark(im->recording, "event_stack sample stack_frame");
    begin(im, NULL); /* the first pass began before the scan */
}

bool tl_event_stacks_wanted(const tl_catalog *catalog) {
    return tl_table_sets_meet("stack event_text", catalog->tables);
}

bool tl_traced_stack_add(tl_traced_stack *stack, tl_traced_frame frame) {
    if (!frame.symbol.at && (frame.ip == 0 || frame.ip == -1 || frame.ip == UINT32_MAX))
        return false;
    stack->frames[stack->count++] = frame;
    return true;
}

tl_str tl_traced_stack_text(tl_batch *batch, const tl_traced_stack *stack) {
    size_t room = 1, len = 0;
    for (size_t i = 0; i < stack->count; i++)
        room += sizeof " => 0xffffffffffffffff" + stack->frames[i].symbol.len;
    char *text = tl_arena_alloc(batch->ctx, &batch->arena, room);
    for (size_t i = 0; text && i < stack->count; i++) {
        const tl_traced_frame *frame = &stack->frames[i];
        const char *arrow = i ? " => " : "=> ";
        if (frame->symbol.at)
            len += snprintf(text + len, room - len, "%s%.*s", arrow, TL_STR_ARGS(frame->symbol));
        else
            len += snprintf(text + len, room - len, "%s0x%" PRIx64, arrow, (uint64_t)frame->ip);
    }
    return (tl_str){text, len};
}

static void end_gathering(tl_import *im, event_stacks *all, int cpu) {
    gathering *g = &all->cpus.at[cpu];
    if (!g->frames.len) return;
    int32_t id = tl_stack_intern(im, g->frames.at, g->frames.len);
    TL_PUSH(im->ctx, &all->events, (stacked_event){g->event, g->frames.at[0], id, (int16_t)cpu});
    g->frames.len = 0;
}

static tl_frame_id frame_of(tl_import *im, const tl_traced_frame *traced, bool is_user) {
    tl_frame frame = TL_UNKNOWN_FRAME;
    frame.ip = traced->ip;
    frame.symbol = tl_import_text(im, traced->symbol);
    if (!is_user && frame.symbol)
        frame.dso =
            tl_import_text(im, traced->module.at ? traced->module : TL_STR("[kernel.kallsyms]"));
    return tl_frame_named(im, frame);
}

/* A stack that does not fit the event before it is that of one which was lost or filtered out, or
 * which an interrupt's event came after. */
static void import_stack(tl_import *im, int64_t ts, const void *data) {
    (void)ts;
    const tl_traced_stack *stack = data;
    if (!tl_stacks_wanted(im)) return;
    event_stacks *all = tl_state(im, &tl_event_stacks_subject);
    tl_kept_event event = tl_event_latest(im, stack->cpu);
    if (!event.name || event.utid != tl_thread_find(im, stack->tid)) return;
    if (!TL_EXTEND(im->ctx, &all->cpus, (size_t)stack->cpu + 1)) return;

    gathering *g = &all->cpus.at[stack->cpu];
    if (g->event.row != event.row) end_gathering(im, all, stack->cpu);
    if (g->frames.len && (g->has_user || !stack->is_user)) return;
    g->event = event;
    g->has_user = stack->is_user;
    for (size_t i = 0; i < stack->count; i++)
        TL_PUSH(im->ctx, &g->frames, frame_of(im, &stack->frames[i], stack->is_user));
}

tl_traced_stack *tl_batch_stack(tl_batch *batch, int64_t ts, int cpu, int32_t tid, bool is_user,
                                size_t most) {
    size_t size = sizeof(tl_traced_stack) + most * sizeof(tl_traced_frame);
    tl_traced_stack *stack = tl_batch_record(batch, ts, import_stack, size);
    if (stack) *stack = (tl_traced_stack){cpu, tid, is_user};
    return stack;
}

static int by_row(const void *left, const void *right) {
    const stacked_event *a = left, *b = right;
    return (a->event.row > b->event.row) - (a->event.row < b->event.row);
}

static void finish(tl_import *im, void *state) {
    event_stacks *all = state;
    for (size_t cpu = 0; cpu < all->cpus.len; cpu++) end_gathering(im, all, (int)cpu);
    if (!all->events.len || !tl_ctx_ok(im->ctx)) return;
    qsort(all->events.at, all->events.len, sizeof *all->events.at, by_row);
    TL_EACH (stacked, &all->events) {
        tl_stack_id_set(im, &tl_event_stack_table, stacked->event.row, stacked->stack_id);
        tl_sample_add(im, &(tl_sample){.ts = stacked->event.ts,
                                       .period = 1,
                                       .utid = stacked->event.utid,
                                       .cpu = stacked->cpu,
                                       .event = stacked->event.name,
                                       .leaf = stacked->leaf,
                                       .stack_id = stacked->stack_id});
    }
}

tl_subject tl_event_stacks_subject = {
    .name = "event_stacks",
    .state_size = sizeof(event_stacks),
    .begin = begin,
    .finish = finish,
    .destroy = destroy,
};
