/* Stacks beyond their format's eight frames, and columns from a message's key=value pairs. */
#include "parser/formats/dat/special.h"

#include "parser/formats/text/payload.h"
#include "parser/formats/tracepoint/print.h"
#include "parser/formats/tracepoint/record.h"
#include "parser/subjects/profile/event_stacks.h"

static tl_str record_of(const tl_page *page) {
    return (tl_str){(const char *)page->record, page->len};
}

static tl_event *decode(const tl_tracepoint *format, tl_batch *batch, const tl_page *page,
                        int cpu) {
    return tl_tracing_decode(page->dat->tracing, format, batch, page->ts, cpu, page->record,
                             page->len);
}

/* The addresses run to the record's end, or as far as its `size` says. */
static tl_str addresses_of(const tl_tracepoint *format, const tl_page *page) {
    const tl_tracing *tracing = page->dat->tracing;
    const tl_raw_field *first = tl_tracepoint_named_field(format, "caller[0]"),
                       *size = tl_tracepoint_named_field(format, "size");
    if (!first) first = tl_tracepoint_named_field(format, "caller");
    if (!first || first->offset > page->len) return (tl_str){0};
    tl_str addresses = {(const char *)page->record + first->offset, page->len - first->offset};
    if (size && size->kind == TL_RAW_INT && size->offset + size->int_size <= page->len) {
        uint32_t count =
            (uint32_t)tl_raw_int(tracing, size, (const char *)page->record + size->offset);
        addresses.len = TL_MIN(addresses.len, (size_t)count * tracing->word_size);
    }
    return addresses;
}

static const tl_traced_stack *add_stack(const tl_tracepoint *format, tl_batch *batch,
                                        const tl_page *page, int cpu) {
    const tl_tracing *tracing = page->dat->tracing;
    tl_str addresses = addresses_of(format, page);
    size_t word = tracing->word_size, count = addresses.len / word;
    bool is_user = format->role == TL_ROLE_USER_STACK;
    int32_t tid = (int32_t)tl_load(page->record + TL_PID_AT, 4, tracing->big_endian);
    tl_traced_stack *stack = tl_batch_stack(batch, page->ts, cpu, tid, is_user, count);
    if (!stack) return NULL;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = tl_load(addresses.at + i * word, word, tracing->big_endian);
        const tl_kernel_symbol *symbol =
            is_user ? NULL : tl_kallsyms_find(tracing->kallsyms, address);
        tl_traced_frame frame = {(int64_t)address};
        if (symbol)
            frame = (tl_traced_frame){frame.ip, tl_str_of(symbol->name), tl_str_of(symbol->module)};
        if (!tl_traced_stack_add(stack, frame)) break;
    }
    return stack;
}

static void decode_stack(const tl_tracepoint *format, tl_batch *batch, const tl_page *page,
                         int cpu) {
    bool wanted = tl_event_stacks_wanted(page->dat->tracing->catalog);
    const tl_traced_stack *stack = wanted ? add_stack(format, batch, page, cpu) : NULL;
    tl_event *ev = decode(format, batch, page, cpu);
    if (ev && stack && format->type->text_slot)
        tl_event_set_text(ev, tl_traced_stack_text(batch, stack));
}

/* The event is made anew, of a type that has the message's keys after the record's own fields. */
static void decode_message(const tl_tracepoint *format, tl_batch *batch, const tl_page *page,
                           int cpu) {
    const tl_tracing *tracing = page->dat->tracing;
    const tl_event *plain = decode(format, batch, page, cpu);
    if (!plain || !format->type->wanted) return;
    tl_str text = tl_tracing_print(tracing, format, batch, record_of(page));
    if (!text.at) return;

    tl_pairs pairs;
    pairs.count = format->type->field_count;
    for (int i = 0; i < pairs.count; i++) {
        pairs.fields[i] = format->type->fields[i];
        pairs.values[i] = plain->slots[pairs.fields[i].slot];
    }
    tl_pairs_read(&pairs, text);
    tl_event_type *type = tl_catalog_type(batch->ctx, tracing->catalog,
                                          tl_str_of(format->type->name), pairs.fields, pairs.count);
    if (!type) return;
    tl_event head = *plain;
    tl_batch_drop(batch, plain);
    tl_event *ev = tl_batch_event(batch, type, head.ts, cpu, head.tid);
    if (!ev) return;
    ev->flags = head.flags;
    tl_event_set_early(ev); /* the other passes do not see these fields, so no handler may */
    for (int i = 0; i < pairs.count; i++) ev->slots[type->fields[i].slot] = pairs.values[i];
    tl_event_set_text(ev, text);
}

void tl_dat_decode_special(const tl_tracepoint *format, tl_batch *batch, const tl_page *page,
                           int cpu) {
    if (format->role == TL_ROLE_MESSAGE)
        decode_message(format, batch, page, cpu);
    else
        decode_stack(format, batch, page, cpu);
}
