/* Reading the events that spell out their own names. */
#include "parser/base/hash.h"
#include "parser/formats/perfetto/decode.h"
#include "protos/numbers.h"

/* One field more than an event may have, so that the catalog can refuse it. */
typedef struct {
    tl_str name;
    int count;
    tl_str names[TL_MAX_EVENT_FIELDS + 1];
    tl_field_value values[TL_MAX_EVENT_FIELDS + 1];
} spelled_event;

/* False if it is malformed. */
static bool read_field(tl_wire bytes, tl_str *name, tl_field_value *value) {
    *name = TL_STR("");
    *value = (tl_field_value){TL_NIL};
    for (tl_wire_field f; tl_wire_next(&bytes, &f);) {
        if (f.tag == TL_BYTES_TAG(PB_GenericField_name)) *name = tl_wire_text(&f);
        if (f.tag == TL_BYTES_TAG(PB_GenericField_str_value) ||
            f.tag == TL_VARINT_TAG(PB_GenericField_int_value) ||
            f.tag == TL_VARINT_TAG(PB_GenericField_uint_value))
            *value = (tl_field_value){(int64_t)f.value, (const char *)f.bytes};
    }
    return tl_wire_done(bytes);
}

/* A field without a value is left out. */
static bool read_event(tl_wire payload, spelled_event *event) {
    event->name = TL_STR("generic");
    int count = 0;
    for (tl_wire_field f; count <= TL_MAX_EVENT_FIELDS && tl_wire_next(&payload, &f);) {
        if (f.tag == TL_BYTES_TAG(PB_GenericEvent_event_name)) event->name = tl_wire_text(&f);
        if (f.tag != TL_BYTES_TAG(PB_GenericEvent_field)) continue;
        if (!read_field(tl_wire_inside(&f), &event->names[count], &event->values[count]))
            return false;
        count += event->values[count].num != TL_NIL;
    }
    event->count = count;
    return count > TL_MAX_EVENT_FIELDS || tl_wire_done(payload);
}

static tl_field_kind kind_of(tl_field_value value) {
    return value.text ? TL_FIELD_STRING : TL_FIELD_INT;
}

static bool has_type(const spelled_event *event, const tl_event_type *type) {
    if (type->field_count != event->count || !tl_str_equal(event->name, tl_str_of(type->name)))
        return false;
    for (int i = 0; i < event->count; i++)
        if (type->fields[i].kind != kind_of(event->values[i]) ||
            !tl_str_equal(event->names[i], tl_str_of(type->fields[i].name)))
            return false;
    return true;
}

static tl_event_type *ask_catalog(tl_decoding *d, const spelled_event *event) {
    tl_batch *batch = d->batch;
    tl_event_field fields[TL_MAX_EVENT_FIELDS + 1];
    for (int i = 0; i < event->count; i++) {
        fields[i] = (tl_event_field){tl_arena_copy(batch->ctx, &batch->arena, event->names[i]).at,
                                     kind_of(event->values[i])};
        if (!fields[i].name) return NULL;
    }
    return tl_catalog_type(batch->ctx, d->reader->catalog, event->name, fields, event->count);
}

/* The catalog takes a lock that all decoders would contend for. NULL on failure. */
static tl_event_type *type_of(tl_decoding *d, const spelled_event *event) {
    tl_perfetto *reader = d->reader;
    size_t at = tl_hash_bytes(event->name.at, event->name.len) % TL_COUNT(reader->generic_types);
    tl_event_type *type = reader->generic_types[at];
    if (type && has_type(event, type)) return type;
    type = ask_catalog(d, event);
    reader->generic_types[at] = type;
    return type;
}

bool tl_decode_generic(tl_decoding *d, uint64_t ns, uint64_t tid, uint64_t flags, tl_wire payload) {
    spelled_event event;
    if (!read_event(payload, &event)) return false;
    tl_event_type *type = type_of(d, &event);
    tl_event *ev = type ? tl_decoding_event(d, type, ns, tid) : NULL;
    if (!ev) return true;
    ev->flags = (uint8_t)flags;
    tl_event_clear(ev);
    for (int i = 0; i < event.count; i++)
        if (type->fields[i].slot < ev->width) ev->slots[type->fields[i].slot] = event.values[i];
    tl_event_set_mention(ev);
    return true;
}
