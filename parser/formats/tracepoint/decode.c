/* Turning a raw record into an event. */
#include "parser/formats/tracepoint/print.h"
#include "parser/formats/tracepoint/record.h"
#include "parser/stream/task_state.h"

#include <inttypes.h>
#include <stdio.h>

/* Bytes in hex and wider integers in decimal, with spaces between them. */
static tl_str list_text(const tl_tracing *tracing, const tl_raw_field *field, tl_batch *batch,
                        tl_str bytes) {
    size_t room = 4 * bytes.len + 1, len = 0;
    char *text = tl_arena_alloc(batch->ctx, &batch->arena, room);
    for (size_t at = 0; text && at + field->int_size <= bytes.len; at += field->int_size) {
        int64_t value = tl_raw_int(tracing, field, bytes.at + at);
        len += field->int_size == 1 ? snprintf(text + len, room - len, "%02x ", (uint8_t)value)
                                    : snprintf(text + len, room - len, "%" PRId64 " ", value);
    }
    return (tl_str){text, len ? len - 1 : 0};
}

/* A bit that has no letter is the one that says "preempted". */
static uint32_t end_state(const tl_tracepoint *format, int64_t bits) {
    char letters[TL_STATE_BITS + 1] = "+";
    size_t count = 1;
    if (!bits) return TL_STATE_RUNNABLE;
    for (unsigned rest = (uint16_t)bits; rest; rest &= rest - 1)
        letters[count++] = format->state_letters[__builtin_ctz(rest)];
    return tl_state_of_letters((tl_str){letters, count});
}

/* What an address stands for, if the file tells. */
static tl_str text_at(const tl_tracing *tracing, const tl_raw_field *field, const char *bytes) {
    uint64_t address = tl_load(bytes, field->int_size, tracing->big_endian);
    if (field->kind == TL_RAW_SYMBOL) {
        const tl_kernel_symbol *symbol = tl_kallsyms_find(tracing->kallsyms, address);
        return tl_str_of(symbol ? symbol->name : NULL);
    }
    return tl_tracing_string(tracing, address);
}

tl_event *tl_tracing_decode(const tl_tracing *tracing, const tl_tracepoint *format, tl_batch *batch,
                            int64_t ts, int cpu, const uint8_t *record, size_t len) {
    int32_t tid = (int32_t)tl_load(record + TL_PID_AT, 4, tracing->big_endian);
    tl_event *ev = tl_batch_event(batch, format->type, ts, cpu, tid);
    if (!ev) return NULL;
    ev->flags = record[TL_FLAGS_AT];
    const tl_raw_field *end = format->fields + format->field_count;
    for (const tl_raw_field *field = format->fields; field < end && field->slot < ev->width;
         field++) {
        tl_str bytes = tl_raw_bytes(tracing, field, (tl_str){(const char *)record, len});
        if (!bytes.at) continue;
        if (field->kind == TL_RAW_STRING) {
            tl_event_set_str(ev, field->slot, (tl_str){bytes.at, strnlen(bytes.at, bytes.len)});
        } else if (field->kind == TL_RAW_LIST) {
            tl_event_set_str(ev, field->slot, list_text(tracing, field, batch, bytes));
        } else if (bytes.len == field->int_size) {
            int64_t value = tl_raw_int(tracing, field, bytes.at);
            if (field->kind == TL_RAW_STATE) value = end_state(format, value);
            tl_event_set_int(ev, field->slot, value);
            if (field->kind == TL_RAW_SYMBOL || field->kind == TL_RAW_CONSTANT)
                tl_event_set_str(ev, field->slot, text_at(tracing, field, bytes.at));
        }
    }
    if (TL_UNLIKELY(format->type->text_slot) && format->role != TL_ROLE_MARKER)
        tl_event_set_text(
            ev, tl_tracing_print(tracing, format, batch, (tl_str){(const char *)record, len}));
    return ev;
}
