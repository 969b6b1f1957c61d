/* Turning a segment's lines into events. */
#include "parser/base/words.h"
#include "parser/base/workers.h"
#include "parser/formats/text/payload.h"
#include "parser/formats/text/stack.h"
#include "parser/formats/text/text.h"
#include "parser/formats/text/unread.h"
#include "parser/import/threads.h"
#include "parser/subjects/profile/event_stacks.h"

#include <pthread.h>
#include <stdio.h>

enum { REMEMBERED_CPUS = 32 };

typedef struct {
    tl_input *input;
    tl_text_style style;
    tl_running *running;
    tl_catalog *catalog;

    /* What reads payloads learns as it goes, so each thread borrows one for a segment. */
    pthread_mutex_t lock;
    tl_payloads *idle[TL_MAX_WORKERS];
    int idle_count;
} decoder;

static void destroy(void *block) {
    decoder *d = block;
    tl_unref(d->input);
    tl_unref(d->running);
    while (d->idle_count) tl_unref(d->idle[--d->idle_count]);
}

static tl_payloads *borrow_payloads(tl_ctx *ctx, decoder *d) {
    pthread_mutex_lock(&d->lock);
    tl_payloads *payloads = d->idle_count ? d->idle[--d->idle_count] : NULL;
    pthread_mutex_unlock(&d->lock);
    return payloads ? payloads : tl_payloads_new(ctx, d->catalog);
}

static void return_payloads(decoder *d, tl_payloads *payloads) {
    pthread_mutex_lock(&d->lock);
    d->idle[d->idle_count++] = payloads;
    pthread_mutex_unlock(&d->lock);
}

/* What a line's head says of its thread. */
typedef struct {
    int32_t tid, tgid;
    tl_str name;
} emitter;

static void import_emitter(tl_import *im, int64_t ts, const void *data) {
    (void)ts;
    const emitter *head = data;
    tl_utid utid =
        head->tgid ? tl_thread_claim(im, head->tid, head->tgid) : tl_thread(im, head->tid);
    tl_thread_name(im, utid, TL_NAME_HINT, head->name);
}

/* The head of a CPU's latest line. */
typedef struct {
    int64_t ts;
    int32_t tid, tgid;
    tl_str task;
    size_t stint; /* a hint for tl_running_at */
} latest_head;

/* The head is news unless the line before it on its CPU had the same. */
static void add_emitter(tl_batch *batch, const tl_line *line, latest_head *before) {
    bool same = line->tid == before->tid && line->tgid == before->tgid && line->ts >= before->ts &&
                (line->task.at == before->task.at || tl_str_equal(line->task, before->task));
    before->ts = line->ts;
    if (same) return;
    *before = (latest_head){line->ts, line->tid, line->tgid, line->task, before->stint};
    emitter *head =
        line->tid ? tl_batch_record(batch, line->ts, import_emitter, sizeof *head) : NULL;
    if (head) *head = (emitter){line->tid, line->tgid, tl_line_thread_name(line)};
}

/* `trace-cmd report -R` prints a name as "ARRAY[6b, 00, ...]" if any of its bytes is not printable,
 * even a stale one after its end. */
static tl_field_value spelled_out(tl_batch *batch, tl_field_value value) {
    tl_str rest = {value.text, (size_t)value.num};
    char *name = tl_take(&rest, TL_STR("ARRAY["))
                     ? tl_arena_alloc(batch->ctx, &batch->arena, rest.len)
                     : NULL;
    size_t len = 0;
    for (uint64_t byte; name && tl_take_digits(&rest, 16, &byte); tl_take(&rest, TL_STR(", ")))
        name[len++] = (char)byte;
    return name && tl_str_equal(rest, TL_STR("]"))
               ? (tl_field_value){(int64_t)strnlen(name, len), name}
               : value;
}

/* A system call's line is the event that a trace.dat calls sys_enter_CALL or sys_exit_CALL. */
static tl_payload payload_of(tl_payloads *payloads, tl_ctx *ctx, const tl_line *line) {
    if (!line->call) return tl_payload_read(ctx, payloads, line->event, line->payload);
    char name[sizeof "sys_enter_" + TL_LONGEST_CALL];
    snprintf(name, sizeof name, "sys_%s_%.*s", line->call == TL_CALL_ENTRY ? "enter" : "exit",
             TL_STR_ARGS(line->event));
    return tl_payload_read(ctx, payloads, tl_str_of(name), line->payload);
}

/* False if the event's handler would be misled by its payload. It then only gets a row. */
static bool add_event(tl_payloads *payloads, tl_batch *batch, const tl_line *line,
                      const tl_traced_stack *stack) {
    tl_payload payload = payload_of(payloads, batch->ctx, line);
    tl_event_type *type = payload.type;
    tl_event *ev = type ? tl_batch_event(batch, type, line->ts, line->cpu, line->tid) : NULL;
    if (!ev) return true;
    ev->flags = tl_line_flags(line);
    if (!payload.understood) tl_event_set_early(ev);
    for (int i = 0; ev->width && i < type->field_count; i++) {
        const tl_event_field *field = &type->fields[i];
        if (field->slot >= ev->width) continue;
        bool is_name = field->kind == TL_FIELD_STRING;
        ev->slots[field->slot] =
            is_name ? spelled_out(batch, payload.values[i]) : payload.values[i];
    }
    /* A marker's text is the same in every format. */
    if (TL_UNLIKELY(type->text_slot) && strcmp(type->name, "print") != 0)
        tl_event_set_text(ev,
                          stack ? tl_traced_stack_text(batch, stack) : tl_trimmed(line->payload));
    return payload.understood;
}

static void decode(void *reader, const tl_segment *segment, tl_batch *batch) {
    decoder *d = reader;
    tl_payloads *payloads = borrow_payloads(batch->ctx, d);
    if (!payloads) return;
    tl_str rest = {(char *)tl_batch_read(batch, d->input, segment->offset, segment->len),
                   segment->len};
    tl_line line;
    latest_head latest[REMEMBERED_CPUS] = {0};
    bool has_holes = rest.at && memchr(rest.at, 0, rest.len);
    bool with_stacks = tl_event_stacks_wanted(d->catalog);
    for (uint64_t number = segment->detail; rest.at && batch->ctx->status == TL_OK; number++) {
        tl_str text = tl_line_stripped(tl_str_cut(&rest, '\n'));
        tl_line_kind kind = tl_line_read(text, has_holes, &line);
        if (kind > TL_LINE_STACK || line.clock != d->style.clock) continue;
        if (line.clock == TL_UNTIMED) line.ts = (int64_t)number;
        if (line.tid == TL_UNTOLD_TID)
            tl_running_at(d->running, number, &line, &latest[line.cpu % REMEMBERED_CPUS].stint);
        const tl_traced_stack *stack = with_stacks ? tl_text_stack_read(batch, &line, rest) : NULL;
        if (kind == TL_LINE_STACK) continue;
        if (d->style.padded) line.payload = tl_trimmed(line.payload);
        add_emitter(batch, &line, &latest[line.cpu % REMEMBERED_CPUS]);
        if (!add_event(payloads, batch, &line, stack))
            tl_batch_unread(batch, number, line.ts, text);
    }
    return_payloads(d, payloads);
}

bool tl_text_decoder_begin(tl_ctx *ctx, tl_recording *recording, tl_text_style style,
                           tl_running *running) {
    decoder *d = recording->stream.reader = tl_new(ctx, sizeof *d, destroy);
    if (!d) return false;
    *d = (decoder){tl_ref(recording->input), style, tl_ref(running), &recording->catalog,
                   PTHREAD_MUTEX_INITIALIZER};
    recording->catalog.all_have_flags = style.has_flags;
    recording->stream.decode = decode;
    recording->stream.concurrent = true;
    return true;
}
