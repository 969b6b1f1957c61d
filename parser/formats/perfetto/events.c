/* Reading a bundle's ordinary events in place. */
#include "parser/formats/perfetto/decode.h"
#include "protos/numbers.h"

typedef struct {
    uint64_t ns, pid, flags;
    bool has_ns, has_pid;
    uint32_t number; /* of the payload; 0 without one */
    tl_wire payload;
} head;

static bool read_any_head(tl_wire event, head *h) {
    *h = (head){0};
    for (tl_wire_field f; tl_wire_next(&event, &f);) {
        if (f.bytes) {
            h->number = (uint32_t)(f.tag >> 3);
            h->payload = tl_wire_inside(&f);
        } else if (f.tag == TL_VARINT_TAG(PB_FtraceEvent_timestamp)) {
            h->ns = f.value;
            h->has_ns = true;
        } else if (f.tag == TL_VARINT_TAG(PB_FtraceEvent_pid)) {
            h->pid = f.value;
            h->has_pid = true;
        } else if (f.tag == TL_VARINT_TAG(PB_FtraceEvent_common_flags)) {
            h->flags = f.value;
        }
    }
    return tl_wire_done(event);
}

/* Neighbouring times differ only in their lowest four bytes, so the others are decoded once. */
typedef struct {
    uint64_t mask, bytes; /* the bits of such a varint that stay the same, and what they are */
    uint64_t ns;          /* what those stand for */
    uint32_t low_mask;    /* the other bits */
    ptrdiff_t size;
} epoch;

/* False for a varint of more than eight bytes. */
static TL_APART bool begin_epoch(epoch *e, const uint8_t *varint) {
    const uint32_t low_bits = 0x7F7F7F7F;
    uint64_t ns;
    ptrdiff_t size = tl_varint(varint, &ns);
    if (size > 8) return false;
    uint64_t all = UINT64_MAX >> (64 - 8 * size), mask = all & ~(uint64_t)low_bits;
    *e = (epoch){mask, tl_load_le64(varint) & mask, ns >> 28 << 28, (uint32_t)all & low_bits, size};
    return true;
}

/* As every recorder writes it: the time, the thread and the payload. These take at most 21 bytes,
 * which is within the slack, so the one check of bounds is that the payload ends the event. */
TL_INLINE bool read_usual_head(tl_wire event, epoch *e, head *h) {
    const uint8_t *at = event.at;
    if (*at++ != TL_VARINT_TAG(PB_FtraceEvent_timestamp)) return false;
    uint64_t word = tl_load_le64(at);
    if (TL_UNLIKELY((word & e->mask) != e->bytes) && !begin_epoch(e, at)) return false;
    h->ns = e->ns | tl_varint_digits((uint32_t)word & e->low_mask);
    at += e->size;

    if (*at++ != TL_VARINT_TAG(PB_FtraceEvent_pid)) return false;
    uint32_t pid = tl_load_le32(at), stops = ~pid & 0x80808080U;
    if (!stops) return false;
    h->pid = tl_varint_digits(pid & (stops ^ (stops - 1)));
    at += (unsigned)__builtin_ctz(stops) / 8 + 1;

    uint32_t is_long = at[0] >> 7, tag = (at[0] & 0x7FU) | (at[1] & -is_long) << 7;
    if ((tag & (1 << 14 | 7)) != TL_WIRE_BYTES || tag < 8) return false;
    h->number = tag >> 3;
    at += 1 + is_long;

    uint32_t len = tl_load_le32(at);
    if ((len | 0x7F) == TL_WIRE_PADDED)
        at += sizeof len;
    else if (*at++ >= 0x80)
        return false;
    h->payload = (tl_wire){at, event.end};
    return event.end - at == (len & 0x7F);
}

static void set_symbol(const tl_decoding *d, tl_event *ev, int slot, uint64_t iid) {
    tl_event_set_int(ev, slot, (int64_t)iid);
    tl_event_set_str(ev, slot,
                     tl_interned_text(&d->reader->packets.interned, d->bundle->generation,
                                      PB_InternedData_kernel_symbols, iid));
}

static inline int64_t narrowed(int reading, uint64_t value) {
    static const uint64_t masks[] = {
        [TL_READ_INT32] = UINT32_MAX, [TL_READ_UINT32] = UINT32_MAX, [TL_READ_INT64] = UINT64_MAX};
    static const uint64_t signs[TL_COUNT(masks)] = {[TL_READ_INT32] = 1U << 31};
    return (int64_t)(((value & masks[reading]) ^ signs[reading]) - signs[reading]);
}

/* `arguments` counts those of a system call so far. The slots cannot tell: one may equal TL_NIL. */
static void set_field(const tl_decoding *d, const tl_layout *layout, tl_event *ev,
                      const tl_wire_field *f, int *arguments) {
    int slot = layout->fields[f->tag].slot, reading = layout->fields[f->tag].reading;
    int64_t value = (int64_t)f->value;
    switch (reading) {
    case TL_READ_NOTHING: break;
    case TL_READ_TEXT: tl_event_set_str(ev, slot, tl_wire_text(f)); break;
    case TL_READ_ZIGZAG: tl_event_set_int(ev, slot, (int64_t)(f->value >> 1) ^ -(value & 1)); break;
    case TL_READ_ARGUMENT:
        if (*arguments < TL_SYSCALL_ARGUMENTS) tl_event_set_int(ev, slot + (*arguments)++, value);
        break;
    case TL_READ_SYMBOL:
        if (slot < ev->width) set_symbol(d, ev, slot, value);
        break;
    case TL_READ_STATE:
        tl_event_set_int(ev, slot, value);
        tl_event_set_int(ev, layout->state_slot, tl_decoding_state(d, f->value));
        break;
    default: tl_event_set_int(ev, slot, narrowed(reading, f->value));
    }
}

/* The payload after its next field; NULL at a fault. */
static TL_APART const uint8_t *read_any_field(const tl_decoding *d, const tl_layout *layout,
                                              tl_event *ev, tl_wire payload, int *arguments) {
    tl_wire_field field;
    if (!tl_wire_next(&payload, &field)) return NULL;
    if (field.tag < TL_FIELD_TAGS) set_field(d, layout, ev, &field, arguments);
    return payload.at;
}

/* Every field is walked, needed or not, so that the same events are malformed in every pass. Plain
 * integers and short text under a tag of one byte are nearly all of them. */
TL_INLINE bool read_fields(const tl_decoding *d, const tl_layout *layout, tl_event *ev,
                           tl_wire payload) {
    const int width = ev->width;
    if (!width) return tl_wire_is_sound(payload);
    tl_event_clear(ev);
    int arguments = 0;
    while (payload.at < payload.end) {
        const uint8_t tag = payload.at[0], first = payload.at[1];
        const int slot = layout->fields[tag].slot;
        const int reading = tag < 0x80 ? layout->fields[tag].reading : TL_READ_NOTHING;
        if (reading >= TL_READ_INT32 && reading <= TL_READ_INT64 && first < 0x80) {
            if (slot < width) ev->slots[slot] = (tl_field_value){first, NULL};
            payload.at += 2;
        } else if (reading >= TL_READ_INT32 && reading <= TL_READ_INT64) {
            uint64_t value;
            payload.at++;
            if (!tl_wire_number(&payload, &value)) return false;
            if (slot < width) ev->slots[slot] = (tl_field_value){narrowed(reading, value), NULL};
        } else if (reading == TL_READ_TEXT && first < 0x80) {
            if (payload.end - payload.at < 2 + first) return false;
            if (slot < width)
                ev->slots[slot] = (tl_field_value){first, (const char *)payload.at + 2};
            payload.at += 2 + first;
        } else if (!(payload.at = read_any_field(d, layout, ev, payload, &arguments))) {
            return false;
        }
    }
    return tl_wire_done(payload);
}

static void decode_without_layout(tl_decoding *d, const head *h) {
    enum { FIRST_DESCRIBED = 65536 };
    if (!h->has_pid)
        d->incomplete++;
    else if (h->number == PB_FtraceEvent_generic)
        d->malformed += !tl_decode_generic(d, h->ns, h->pid, h->flags, h->payload);
    else
        ++*(h->number >= FIRST_DESCRIBED ? &d->undescribed : &d->unknown);
}

/* A writer may leave out a prev_state of 0. */
static inline void default_state(const tl_decoding *d, const tl_layout *layout, tl_event *ev) {
    if (layout->raw_state_slot < ev->width && ev->slots[layout->raw_state_slot].num != TL_NIL)
        return;
    if (layout->state_slot < ev->width && ev->slots[layout->state_slot].num != TL_NIL) return;
    tl_event_set_int(ev, layout->raw_state_slot, 0);
    tl_event_set_int(ev, layout->state_slot, tl_decoding_state(d, 0));
}

TL_INLINE void add_event(tl_decoding *d, const tl_layout *layout, const head *h) {
    tl_event *ev = tl_decoding_event(d, layout->type, h->ns, h->pid);
    if (!ev) return;
    ev->flags = (uint8_t)h->flags;
    if (TL_UNLIKELY(!read_fields(d, layout, ev, h->payload))) {
        tl_batch_drop(d->batch, ev);
        d->malformed++;
        return;
    }
    if (layout->has_state) default_state(d, layout, ev);
    tl_event_set_mention(ev);
}

static TL_APART void decode_any_event(tl_decoding *d, tl_wire event) {
    head h;
    if (!read_any_head(event, &h)) {
        d->malformed++;
        return;
    }
    if (!h.has_ns || !h.number) {
        d->incomplete++;
        return;
    }
    const tl_layout *layout =
        tl_layout_of(d->batch->ctx, &d->reader->layouts, d->reader->catalog, h.number);
    if (layout && (h.has_pid || !layout->needs_pid))
        add_event(d, layout, &h);
    else
        decode_without_layout(d, &h);
}

/* Decodes the next field if it is an event. Returns what follows, which is nothing after a fault.
 */
static TL_APART const uint8_t *decode_any_field(tl_decoding *d, tl_wire bundle) {
    tl_wire_field field;
    if (!tl_wire_next(&bundle, &field)) return bundle.end;
    if (field.tag == TL_BYTES_TAG(PB_FtraceEventBundle_event))
        decode_any_event(d, tl_wire_inside(&field));
    return bundle.at;
}

void tl_decode_events(tl_decoding *d, tl_wire bytes) {
    const tl_layouts *layouts = &d->reader->layouts;
    epoch times = {.bytes = 1}; /* which no time has */
    while (!tl_wire_done(bytes)) {
        tl_wire rest = bytes, event;
        head h = {0};
        const tl_layout *layout = NULL;
        if (tl_wire_take_bytes(&rest, PB_FtraceEventBundle_event, &event) &&
            read_usual_head(event, &times, &h))
            layout = tl_layout_met(layouts, h.number);
        if (TL_UNLIKELY(!layout)) {
            bytes.at = decode_any_field(d, bytes);
            continue;
        }
        add_event(d, layout, &h);
        bytes = rest;
    }
}
