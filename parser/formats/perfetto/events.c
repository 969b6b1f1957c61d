/* Reading a bundle's ordinary events in place. */
#include "parser/formats/perfetto/decode.h"
#include "parser/stream/task_state.h"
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

/* As every recorder writes it: the time, the thread and the payload. */
TL_WIRE_INLINE bool read_head(tl_wire event, head *h) {
    tl_wire rest = event;
    tl_wire_field f;
    *h = (head){.has_ns = true, .has_pid = true};
    if (tl_wire_take_tag(&rest, TL_VARINT_TAG(PB_FtraceEvent_timestamp)) &&
        tl_wire_number(&rest, &h->ns) &&
        tl_wire_take_tag(&rest, TL_VARINT_TAG(PB_FtraceEvent_pid)) &&
        tl_wire_short(&rest, &h->pid) && tl_wire_short(&rest, &f.tag) &&
        (f.tag & ~(uint64_t)(UINT32_MAX - 7)) == TL_WIRE_BYTES && f.tag >= 8 &&
        tl_wire_length(&rest, &f.value) && f.value == (uint64_t)(rest.end - rest.at)) {
        h->number = (uint32_t)(f.tag >> 3);
        h->payload = rest;
        return true;
    }
    head any; /* apart, so that `h` can stay in registers */
    bool sound = read_any_head(event, &any);
    *h = any;
    return sound;
}

static void set_symbol(const tl_decoding *d, tl_event *ev, int slot, uint64_t iid) {
    tl_event_set_int(ev, slot, (int64_t)iid);
    tl_event_set_str(ev, slot,
                     tl_interned_text(&d->reader->packets.interned, d->bundle.generation,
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
        tl_event_set_int(ev, layout->state_slot,
                         tl_state_of_bits(value, d->reader->packets.kernel));
        break;
    default: tl_event_set_int(ev, slot, narrowed(reading, f->value));
    }
}

/* The payload after its next field; NULL at a fault. */
static const uint8_t *read_any_field(const tl_decoding *d, const tl_layout *layout, tl_event *ev,
                                     tl_wire payload, int *arguments) {
    tl_wire_field field;
    if (!tl_wire_next(&payload, &field)) return NULL;
    if (field.tag < TL_FIELD_TAGS) set_field(d, layout, ev, &field, arguments);
    return payload.at;
}

/* Every field is walked, needed or not, so that the same events are malformed in every pass. Plain
 * integers and text under a tag of one byte are nearly all of them. */
TL_WIRE_INLINE bool read_fields(const tl_decoding *d, const tl_layout *layout, tl_event *ev,
                                tl_wire payload) {
    int arguments = 0;
    for (const int width = ev->width; !tl_wire_done(payload);) {
        int tag = *payload.at, slot = layout->fields[tag].slot;
        int reading = tag < 0x80 ? layout->fields[tag].reading : TL_READ_NOTHING;
        uint64_t value;
        if (reading >= TL_READ_INT32 && reading <= TL_READ_INT64) {
            payload.at++;
            if (!tl_wire_varint(&payload, &value)) return false;
            if (slot < width) ev->slots[slot] = (tl_field_value){narrowed(reading, value), NULL};
        } else if (reading == TL_READ_TEXT) {
            payload.at++;
            if (!tl_wire_varint(&payload, &value) || value > (uint64_t)(payload.end - payload.at))
                return false;
            if (slot < width)
                ev->slots[slot] = (tl_field_value){(int64_t)value, (const char *)payload.at};
            payload.at += value;
        } else if (!(payload.at = read_any_field(d, layout, ev, payload, &arguments))) {
            return false;
        }
    }
    return true;
}

/* False if it is malformed. A field without a value has no name. */
static bool read_generic_field(tl_batch *batch, tl_wire bytes, tl_event_field *field,
                               tl_field_value *value) {
    tl_str name = TL_STR("");
    *value = (tl_field_value){TL_NIL};
    for (tl_wire_field f; tl_wire_next(&bytes, &f);) {
        if (f.tag == TL_BYTES_TAG(PB_GenericField_name)) name = tl_wire_text(&f);
        if (f.tag == TL_BYTES_TAG(PB_GenericField_str_value) ||
            f.tag == TL_VARINT_TAG(PB_GenericField_int_value) ||
            f.tag == TL_VARINT_TAG(PB_GenericField_uint_value))
            *value = (tl_field_value){(int64_t)f.value, (const char *)f.bytes};
    }
    *field = (tl_event_field){tl_arena_copy(batch->ctx, &batch->arena, name).at,
                              value->text ? TL_FIELD_STRING : TL_FIELD_INT};
    return tl_wire_done(bytes) && field->name;
}

/* In the old style each event spells out its name and those of its fields. */
static bool decode_generic(tl_decoding *d, const head *h) {
    tl_event_field fields[TL_MAX_EVENT_FIELDS + 1];
    tl_field_value values[TL_MAX_EVENT_FIELDS + 1];
    tl_str name = TL_STR("generic");
    int count = 0;
    tl_wire payload = h->payload;
    for (tl_wire_field f; count <= TL_MAX_EVENT_FIELDS && tl_wire_next(&payload, &f);) {
        if (f.tag == TL_BYTES_TAG(PB_GenericEvent_event_name)) name = tl_wire_text(&f);
        if (f.tag != TL_BYTES_TAG(PB_GenericEvent_field)) continue;
        if (!read_generic_field(d->batch, tl_wire_inside(&f), &fields[count], &values[count]))
            return false;
        count += values[count].num != TL_NIL;
    }
    if (count <= TL_MAX_EVENT_FIELDS && !tl_wire_done(payload)) return false;
    tl_event_type *type = tl_catalog_type(d->batch->ctx, d->reader->catalog, name, fields, count);
    tl_event *ev = type ? tl_decoding_event(d, type, h->ns, h->pid, h->flags) : NULL;
    for (int i = 0; ev && i < count; i++)
        if (type->fields[i].slot < ev->width) ev->slots[type->fields[i].slot] = values[i];
    return true;
}

static void decode_without_layout(tl_decoding *d, const head *h) {
    enum { FIRST_DESCRIBED = 65536 };
    if (!h->has_pid)
        d->incomplete++;
    else if (h->number == PB_FtraceEvent_generic)
        d->malformed += !decode_generic(d, h);
    else
        ++*(h->number >= FIRST_DESCRIBED ? &d->undescribed : &d->unknown);
}

TL_WIRE_INLINE bool next_event(tl_wire *bundle, tl_wire *event) {
    if (tl_wire_take_bytes(bundle, PB_FtraceEventBundle_event, event)) return true;
    for (tl_wire_field field; tl_wire_next(bundle, &field);)
        if (field.tag == TL_BYTES_TAG(PB_FtraceEventBundle_event)) {
            *event = tl_wire_inside(&field);
            return true;
        }
    return false;
}

/* A writer may leave out a prev_state of 0. */
static inline void default_state(const tl_decoding *d, const tl_layout *layout, tl_event *ev) {
    if (layout->raw_state_slot < ev->width && ev->slots[layout->raw_state_slot].num != TL_NIL)
        return;
    if (layout->state_slot < ev->width && ev->slots[layout->state_slot].num != TL_NIL) return;
    tl_event_set_int(ev, layout->raw_state_slot, 0);
    tl_event_set_int(ev, layout->state_slot, tl_state_of_bits(0, d->reader->packets.kernel));
}

TL_WIRE_INLINE void decode_event(tl_decoding *d, tl_wire event) {
    head h;
    if (TL_UNLIKELY(!read_head(event, &h))) return (void)d->malformed++;
    if (TL_UNLIKELY(!h.has_ns || !h.number)) return (void)d->incomplete++;
    const tl_layout *layout =
        tl_layout_of(d->batch->ctx, &d->reader->layouts, d->reader->catalog, h.number);
    if (TL_UNLIKELY(!layout || (!h.has_pid && layout->needs_pid))) {
        head copy = h;
        return decode_without_layout(d, &copy);
    }
    tl_event *ev = tl_decoding_event(d, layout->type, h.ns, h.pid, h.flags);
    if (!ev) return;
    if (TL_UNLIKELY(!read_fields(d, layout, ev, h.payload))) {
        tl_batch_drop(d->batch, ev);
        d->malformed++;
    } else if (layout->has_state) {
        default_state(d, layout, ev);
    }
}

void tl_decode_events(tl_decoding *d, tl_wire bytes) {
    for (tl_wire event; next_event(&bytes, &event);) decode_event(d, event);
}
