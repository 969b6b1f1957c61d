/* Nothing here uses parser/perfetto. */
#include "tests/fuzz/oracle.h"

#include "parser/base/hash.h"
#include "parser/base/limits.h"
#include "protos/ftrace.pb-c.h"
#include "protos/ftrace_events.pb-c.h"

#include <inttypes.h>

enum { FIRST_DESCRIBED = 1024, LAST_DESCRIBED_FIELD = 31 };

typedef ProtobufCMessageDescriptor message_type;
typedef ProtobufCMessageUnknownField raw_field;

void add_event(lines *out, tl_str name, uint64_t ts, int cpu, int32_t tid, uint8_t flags) {
    TL_PUSH(&out->ctx, &out->all,
            tl_format(&out->ctx, "%" PRIu64 " %.*s cpu=%d tid=%d flags=%d:", ts, TL_STR_ARGS(name),
                      cpu, tid, flags));
}

void add_field(lines *out, tl_str name, tl_field_value value) {
    if (value.num == TL_NIL) return;
    char **last = &out->all.at[out->all.len - 1];
    TL_AUTO char *before = *last;
    *last = tl_format(&out->ctx, "%s %.*s=%" PRId64 "/%" PRIx64, before, TL_STR_ARGS(name),
                      value.num, value.text ? tl_hash_bytes(value.text, value.num) : 0);
}

static tl_str text_of(ProtobufCBinaryData bytes) {
    return (tl_str){bytes.len ? (const char *)bytes.data : "", bytes.len};
}

static tl_field_value value_of(ProtobufCBinaryData bytes) {
    return (tl_field_value){(int64_t)bytes.len, text_of(bytes).at};
}

static void add_int(lines *out, const char *name, int64_t value) {
    add_field(out, tl_str_of(name), (tl_field_value){value});
}

static tl_arena arena;

static void *allocate(void *ctx, size_t size) { return tl_arena_alloc(ctx, &arena, size); }
static void keep(void *ctx, void *piece) { (void)ctx, (void)piece; }

static void *unpack(const message_type *type, ProtobufCBinaryData bytes) {
    ProtobufCAllocator allocator = {allocate, keep, &(tl_ctx){0}};
    return protobuf_c_message_unpack(type, &allocator, bytes.len, bytes.data);
}

/* As a message that declares nothing, so that each field is listed as it was written. */
static const ProtobufCMessage *unpack_raw(ProtobufCBinaryData bytes) {
    static const message_type empty = {PROTOBUF_C__MESSAGE_DESCRIPTOR_MAGIC,
                                       .sizeof_message = sizeof(ProtobufCMessage)};
    return unpack(&empty, bytes);
}

static bool is_bytes(const raw_field *field) {
    return field->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
}

static ProtobufCBinaryData content_of(const raw_field *field) {
    size_t prefix = 1;
    while (field->data[prefix - 1] & 0x80) prefix++;
    return (ProtobufCBinaryData){field->len - prefix, field->data + prefix};
}

static uint64_t number_of(const raw_field *field) {
    uint64_t number = 0;
    for (size_t i = field->len; i--;) number = number << 7 | (field->data[i] & 0x7F);
    return number;
}

/* protobuf-c would wrap such a CPU, clock or index round to a small one. The reader calls it
 * damage. */
static bool overflows(const ProtobufCFieldDescriptor *declared, const raw_field *field) {
    const char *name = declared->name;
    if (strcmp(name, "cpu") != 0 && !strstr(name, "ftrace_clock") && !strstr(name, "comm_index"))
        return false;
    for (size_t i = 0, run = 0; i < field->len; i++)
        if ((run = field->data[i] & 0x80 ? run + 1 : 0) == 4) return true;
    return false;
}

static bool suits(const ProtobufCFieldDescriptor *declared, const raw_field *field) {
    if (declared->descriptor || declared->type == PROTOBUF_C_TYPE_BYTES) return is_bytes(field);
    return field->wire_type == PROTOBUF_C_WIRE_TYPE_VARINT ||
           (is_bytes(field) && declared->flags & PROTOBUF_C_FIELD_FLAG_PACKED);
}

/* protobuf-c lets through field numbers and wire types that protobuf forbids. `type` may be NULL.
 */
static bool is_plain(const message_type *type, ProtobufCBinaryData bytes) {
    const ProtobufCMessage *raw = unpack_raw(bytes);
    unsigned messages = 0, times = 0;
    for (unsigned i = 0; raw && i < raw->n_unknown_fields; i++) {
        const raw_field *field = &raw->unknown_fields[i];
        const ProtobufCFieldDescriptor *declared =
            type ? protobuf_c_message_descriptor_get_field(type, field->tag) : NULL;
        if (!field->tag || field->tag >= 1 << 29 || (declared && !suits(declared, field)))
            return false;
        bool frames =
            type == &pb__ftrace_event_bundle__descriptor || type == &pb__compact_sched__descriptor;
        if (frames && declared && overflows(declared, field)) return false;
        bool nests = declared && declared->descriptor;
        if (nests && !is_plain(declared->descriptor, content_of(field))) return false;
        if (type == &pb__ftrace_event__descriptor)
            messages += is_bytes(field), times += field->tag == 1;
        else
            messages += nests && declared->label != PROTOBUF_C_LABEL_REPEATED;
    }
    return raw && messages <= 1 && times <= 1;
}

static const message_type *switch_type(void) {
    return protobuf_c_message_descriptor_get_field_by_name(&pb__ftrace_event__descriptor,
                                                           "sched_switch")
        ->descriptor;
}

static void add_declared(lines *out, const char *message, const ProtobufCFieldDescriptor *field) {
    const void *at = message + field->offset, *quantity = message + field->quantifier_offset;
    const char *name = strcmp(field->name, "base_") == 0 ? "base" : field->name;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        for (size_t i = 0; i < TL_MIN(*(const size_t *)quantity, 6); i++)
            add_int(out, (char[]){'a', 'r', 'g', 's', '[', '0' + i, ']', 0},
                    (*(int64_t *const *)at)[i]);
    } else if (!*(const protobuf_c_boolean *)quantity) {
        const message_type *type = ((const ProtobufCMessage *)message)->descriptor;
        if (type == switch_type() && strcmp(name, "prev_state") == 0) add_int(out, name, 0);
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        add_field(out, tl_str_of(name), value_of(*(const ProtobufCBinaryData *)at));
    } else {
        add_int(out, name,
                field->type == PROTOBUF_C_TYPE_INT32    ? *(const int32_t *)at
                : field->type == PROTOBUF_C_TYPE_UINT32 ? *(const uint32_t *)at
                                                        : *(const int64_t *)at);
    }
}

static bool add_generic(lines *out, const Pb__GenericEvent *event) {
    for (size_t i = 0; i < event->n_field; i++) {
        const Pb__GenericField *f = event->field[i];
        if (f->has_str_value + f->has_int_value + f->has_uint_value > 1) return false;
        if (f->has_str_value) add_field(out, text_of(f->name), value_of(f->str_value));
        if (f->has_int_value) add_field(out, text_of(f->name), (tl_field_value){f->int_value});
        if (f->has_uint_value)
            add_field(out, text_of(f->name), (tl_field_value){(int64_t)f->uint_value});
    }
    return event->n_field <= TL_MAX_EVENT_FIELDS;
}

/* By the numbers of FieldDescriptorProto.Type. */
static tl_field_value described_value(int type, const raw_field *field, tl_field_value otherwise) {
    if (type == 9 || type == 12) return is_bytes(field) ? value_of(content_of(field)) : otherwise;
    if (field->wire_type != PROTOBUF_C_WIRE_TYPE_VARINT) return otherwise;
    uint64_t n = number_of(field);
    if (type == 3 || type == 4) return (tl_field_value){(int64_t)n};
    if (type == 5 || type == 14) return (tl_field_value){(int32_t)n};
    if (type == 8 || type == 13) return (tl_field_value){(uint32_t)n};
    if (type == 17 || type == 18) return (tl_field_value){(int64_t)(n % 2 ? ~(n / 2) : n / 2)};
    return otherwise;
}

static bool add_described(lines *out, const Pb__MessageDescriptor *type, const raw_field *payload) {
    if (!is_plain(NULL, content_of(payload))) return false;
    const ProtobufCMessage *raw = unpack_raw(content_of(payload));
    for (size_t i = 0; i < type->n_field; i++) {
        const Pb__FieldDescriptor *field = type->field[i];
        if (field->number <= (i ? type->field[i - 1]->number : 0) ||
            field->number > LAST_DESCRIBED_FIELD)
            return false;
        tl_field_value value = {TL_NIL};
        for (unsigned k = 0; k < raw->n_unknown_fields; k++)
            if (raw->unknown_fields[k].tag == (uint32_t)field->number)
                value = described_value(field->type, &raw->unknown_fields[k], value);
        add_field(out, text_of(field->name), value);
    }
    return true;
}

static const Pb__MessageDescriptor *description_of(const Pb__FtraceEventBundle *bundle,
                                                   uint32_t number) {
    for (size_t i = 0; number >= FIRST_DESCRIBED && i < bundle->n_generic_event_descriptors; i++) {
        const Pb__GenericEventDescriptor *described = bundle->generic_event_descriptors[i];
        if ((uint32_t)described->field_id == number && described->event_descriptor)
            return described->event_descriptor;
    }
    return NULL;
}

static bool add_ordinary(lines *out, const Pb__FtraceEventBundle *bundle,
                         ProtobufCBinaryData bytes) {
    const message_type *type = &pb__ftrace_event__descriptor;
    const Pb__FtraceEvent *ev = is_plain(type, bytes) ? unpack(type, bytes) : NULL;
    if (!ev || !ev->has_timestamp || !ev->has_pid) return false;
    if (ev->timestamp > TL_MAX_TS) return true;
    const ProtobufCFieldDescriptor *payload =
        protobuf_c_message_descriptor_get_field(type, ev->event_case);
    if (payload) {
        bool generic = ev->event_case == PB__FTRACE_EVENT__EVENT_GENERIC;
        tl_str name = generic && ev->generic->has_event_name ? text_of(ev->generic->event_name)
                                                             : tl_str_of(payload->name);
        add_event(out, name, ev->timestamp, bundle->cpu, ev->pid, ev->common_flags);
        if (generic) return add_generic(out, ev->generic);
        const ProtobufCMessage *message = &ev->generic->base; /* all share one place */
        for (unsigned i = 0; i < message->descriptor->n_fields; i++)
            add_declared(out, (const char *)message, &message->descriptor->fields[i]);
    }
    for (unsigned i = 0; i < ev->base.n_unknown_fields; i++) {
        const raw_field *field = &ev->base.unknown_fields[i];
        const Pb__MessageDescriptor *described = description_of(bundle, field->tag);
        if (!described || !is_bytes(field)) continue;
        add_event(out, text_of(described->name), ev->timestamp, bundle->cpu, ev->pid,
                  ev->common_flags);
        return add_described(out, described, field);
    }
    return true;
}

static bool add_switches(lines *out, const Pb__CompactSched *c, int cpu) {
    size_t count = c->n_switch_timestamp;
    if (c->n_switch_prev_state != count || c->n_switch_next_pid != count ||
        c->n_switch_next_prio != count || c->n_switch_next_comm_index != count)
        return false;
    for (uint64_t i = 0, ts = 0; i < count; i++) {
        if (c->switch_next_comm_index[i] >= c->n_intern_table) return false;
        if ((ts += c->switch_timestamp[i]) > TL_MAX_TS) continue;
        add_event(out, TL_STR("sched_switch"), ts, cpu, 0, 0);
        add_int(out, "prev_state", c->switch_prev_state[i]);
        add_field(out, TL_STR("next_comm"),
                  value_of(c->intern_table[c->switch_next_comm_index[i]]));
        add_int(out, "next_pid", c->switch_next_pid[i]);
        add_int(out, "next_prio", c->switch_next_prio[i]);
    }
    return true;
}

static bool add_wakings(lines *out, const Pb__CompactSched *c, int cpu) {
    size_t count = c->n_waking_timestamp;
    if (c->n_waking_pid != count || c->n_waking_target_cpu != count || c->n_waking_prio != count ||
        c->n_waking_comm_index != count)
        return false;
    for (uint64_t i = 0, ts = 0; i < count; i++) {
        if (c->waking_comm_index[i] >= c->n_intern_table) return false;
        if ((ts += c->waking_timestamp[i]) > TL_MAX_TS) continue;
        add_event(out, TL_STR("sched_waking"), ts, cpu, 0,
                  i < c->n_waking_common_flags ? c->waking_common_flags[i] : 0);
        add_field(out, TL_STR("comm"), value_of(c->intern_table[c->waking_comm_index[i]]));
        add_int(out, "pid", c->waking_pid[i]);
        add_int(out, "prio", c->waking_prio[i]);
        add_int(out, "target_cpu", c->waking_target_cpu[i]);
    }
    return true;
}

bool oracle_read(lines *out, const uint8_t *data, size_t size) {
    tl_arena_reset(&arena);
    const message_type *type = &pb__ftrace_event_bundle__descriptor;
    ProtobufCBinaryData bytes = {size, (uint8_t *)data};
    const Pb__FtraceEventBundle *bundle = is_plain(type, bytes) ? unpack(type, bytes) : NULL;
    if (!bundle || !bundle->has_cpu || bundle->cpu >= TL_MAX_CPUS || bundle->ftrace_clock)
        return false;
    for (size_t i = 0; i < bundle->n_event; i++)
        if (!add_ordinary(out, bundle, bundle->event[i])) return false;
    for (size_t i = 0; bundle->compact_sched && i < bundle->compact_sched->n_intern_table; i++)
        if (bundle->compact_sched->intern_table[i].len > TL_MAX_SHARED_NAME) return false;
    return !bundle->compact_sched || (add_switches(out, bundle->compact_sched, bundle->cpu) &&
                                      add_wakings(out, bundle->compact_sched, bundle->cpu));
}
