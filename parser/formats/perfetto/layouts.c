/* Event types and layouts, from protobuf-c's descriptors or from the trace's own. */
#include "parser/formats/perfetto/layouts.h"

#include "protos/ftrace.pb-c.h"
#include "protos/numbers.h"

#include <pthread.h>

/* Declared here, since its header is huge. */
extern const ProtobufCMessageDescriptor pb__ftrace_event__descriptor;

enum { MOST_FIELDS = TL_FIELD_TAGS / 8 + TL_SYSCALL_ARGUMENTS };

/* An event on its way to a type and a layout. */
typedef struct {
    tl_str name;
    int count;
    tl_event_field fields[MOST_FIELDS];
    uint8_t tags[MOST_FIELDS], readings[MOST_FIELDS];
} outline;

static void add_field(outline *event, const char *name, uint32_t number, tl_field_reading reading) {
    if (number >= TL_FIELD_TAGS / 8 || event->count == MOST_FIELDS) return;
    tl_field_kind kind = TL_FIELD_INT;
    if (reading == TL_READ_TEXT) kind = TL_FIELD_STRING;
    if (reading == TL_READ_SYMBOL) kind = TL_FIELD_SYMBOL;
    event->tags[event->count] = number << 3 | (reading == TL_READ_TEXT ? TL_WIRE_BYTES : 0);
    event->readings[event->count] = reading;
    event->fields[event->count++] = (tl_event_field){name, kind};
}

static void add_end_state(outline *event) {
    add_field(event, "end_state", 0, TL_READ_NOTHING);
    event->fields[event->count - 1].kind = TL_FIELD_DERIVED;
}

static bool is_symbol(uint32_t event, const char *field) {
    switch (event) {
    case PB_FtraceEvent_sched_blocked_reason: return strcmp(field, "caller") == 0;
    case PB_FtraceEvent_workqueue_activate_work:
    case PB_FtraceEvent_workqueue_execute_end:
    case PB_FtraceEvent_workqueue_execute_start:
    case PB_FtraceEvent_workqueue_queue_work:
    case PB_FtraceEvent_hrtimer_expire_entry: return strcmp(field, "function") == 0;
    case PB_FtraceEvent_funcgraph_entry:
    case PB_FtraceEvent_funcgraph_exit: return strcmp(field, "func") == 0;
    case PB_FtraceEvent_mm_shrink_slab_start: return strcmp(field, "shrink") == 0;
    default: return false;
    }
}

static tl_field_reading reading_of(uint32_t event, const ProtobufCFieldDescriptor *field) {
    if (is_symbol(event, field->name)) return TL_READ_SYMBOL;
    if (event == PB_FtraceEvent_sched_switch && strcmp(field->name, "prev_state") == 0)
        return TL_READ_STATE;
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT32: return TL_READ_INT32;
    case PROTOBUF_C_TYPE_UINT32: return TL_READ_UINT32;
    case PROTOBUF_C_TYPE_BYTES: return TL_READ_TEXT;
    default: return TL_READ_INT64;
    }
}

/* Whether a field of FtraceEvent is the payload of one kind of event. */
static bool is_payload(const ProtobufCFieldDescriptor *field) {
    return field && field->descriptor && field->id != PB_FtraceEvent_generic;
}

/* False for a field that is no payload. */
static bool outline_known(const ProtobufCFieldDescriptor *payload, outline *event) {
    static const char *const arguments[TL_SYSCALL_ARGUMENTS] = {"args[0]", "args[1]", "args[2]",
                                                                "args[3]", "args[4]", "args[5]"};
    if (!is_payload(payload)) return false;
    const ProtobufCMessageDescriptor *message = payload->descriptor;
    event->name = tl_str_of(payload->name);
    event->count = 0;
    for (unsigned i = 0; i < message->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->fields[i];
        const char *name = strcmp(field->name, "base_") == 0 ? "base" : field->name;
        if (field->label != PROTOBUF_C_LABEL_REPEATED)
            add_field(event, name, field->id, reading_of(payload->id, field));
        else
            for (int k = 0; k < TL_SYSCALL_ARGUMENTS; k++)
                add_field(event, arguments[k], k ? 0 : field->id, TL_READ_ARGUMENT);
    }
    if (payload->id == PB_FtraceEvent_sched_switch) add_end_state(event);
    return true;
}

static tl_event_type *type_of(tl_ctx *ctx, tl_catalog *catalog, const outline *event) {
    return tl_catalog_type(ctx, catalog, event->name, event->fields, event->count);
}

static void make_known(tl_ctx *ctx, tl_catalog *catalog, const char *name) {
    const ProtobufCFieldDescriptor *payload =
        protobuf_c_message_descriptor_get_field_by_name(&pb__ftrace_event__descriptor, name);
    outline event;
    if (outline_known(payload, &event)) type_of(ctx, catalog, &event);
}

static bool list_known(tl_ctx *ctx, tl_catalog *catalog) {
    catalog->make_listed = make_known;
    for (unsigned i = 0; i < pb__ftrace_event__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &pb__ftrace_event__descriptor.fields[i];
        if (is_payload(field) && !TL_PUSH(ctx, &catalog->listed, field->name)) return false;
    }
    return true;
}

static bool of_hypervisor(tl_str name) {
    static const char *const prefixes[] = {"hyp", "host_", "iommu_idmap", "psci_mem_protect"};
    for (size_t i = 0; i < TL_COUNT(prefixes); i++)
        if (tl_str_starts(name, tl_str_of(prefixes[i]))) return true;
    return false;
}

static tl_layout *lay_out(tl_ctx *ctx, tl_layouts *layouts, tl_catalog *catalog,
                          const outline *event) {
    tl_event_type *type = type_of(ctx, catalog, event);
    tl_layout *layout = type ? tl_arena_alloc(ctx, &layouts->arena, sizeof *layout) : NULL;
    if (!layout) return NULL;
    *layout = (tl_layout){type, !of_hypervisor(event->name),
                          .state_slot = tl_event_slot(type, "end_state")};
    for (int i = 0; i < event->count; i++) {
        layout->fields[event->tags[i]].reading = event->readings[i];
        layout->fields[event->tags[i]].slot = type->fields[i].slot;
        if (event->readings[i] != TL_READ_STATE) continue;
        layout->has_state = true;
        layout->raw_state_slot = type->fields[i].slot;
    }
    return layout;
}

/* The derived field `compact` keeps each apart from the ordinary type of its name. */
static tl_event_type *compact_type(tl_ctx *ctx, tl_catalog *catalog, const char *name,
                                   const tl_event_field *fields, int count) {
    make_known(ctx, catalog, name); /* first, since it decides the order of the columns */
    tl_event_type *type = tl_catalog_type(ctx, catalog, tl_str_of(name), fields, count);
    if (type) type->compact = type->has_flags = true;
    return type;
}

bool tl_layouts_begin(tl_ctx *ctx, tl_layouts *layouts, tl_catalog *catalog) {
    static const tl_event_field of_switch[] = {
        {"prev_comm", TL_FIELD_STRING, .unread = true},
        {"prev_pid", .unread = true},
        {"prev_prio", .unread = true},
        [TL_SWITCH_STATE] = {"prev_state"},
        [TL_SWITCH_COMM] = {"next_comm", TL_FIELD_STRING},
        [TL_SWITCH_PID] = {"next_pid"},
        [TL_SWITCH_PRIO] = {"next_prio"},
        [TL_SWITCH_END_STATE] = {"end_state", TL_FIELD_DERIVED},
        {"compact", TL_FIELD_DERIVED}};
    static const tl_event_field of_waking[] = {
        [TL_WAKING_COMM] = {"comm", TL_FIELD_STRING, .unread = true},
        [TL_WAKING_PID] = {"pid"},
        [TL_WAKING_PRIO] = {"prio"},
        [TL_WAKING_CPU] = {"target_cpu"},
        {"compact", TL_FIELD_DERIVED}};
    if (!list_known(ctx, catalog)) return false;
    layouts->compact_switch =
        compact_type(ctx, catalog, "sched_switch", of_switch, TL_COUNT(of_switch));
    layouts->compact_waking =
        compact_type(ctx, catalog, "sched_waking", of_waking, TL_COUNT(of_waking));
    return layouts->compact_switch && layouts->compact_waking;
}

void tl_layouts_free(tl_layouts *layouts) {
    tl_unref(layouts->described.at);
    tl_map_free(&layouts->described_index);
    tl_arena_free(&layouts->arena);
}

/* By FieldDescriptorProto's numbers for types. */
static tl_field_reading reading_of_type(int32_t type) {
    enum { INT64 = 3, UINT64, INT32, BOOL = 8, STRING, BYTES = 12, UINT32, ENUM };
    enum { SINT32 = 17, SINT64 };
    switch (type) {
    case INT64:
    case UINT64: return TL_READ_INT64;
    case INT32:
    case ENUM: return TL_READ_INT32;
    case BOOL:
    case UINT32: return TL_READ_UINT32;
    case STRING:
    case BYTES: return TL_READ_TEXT;
    case SINT32:
    case SINT64: return TL_READ_ZIGZAG;
    default: return TL_READ_NOTHING;
    }
}

bool tl_layouts_describe(tl_ctx *ctx, tl_layouts *layouts, tl_catalog *catalog, tl_arena *scratch,
                         tl_wire descriptor) {
    const Pb__GenericEventDescriptor *described =
        tl_unpack(ctx, scratch, &pb__generic_event_descriptor__descriptor, descriptor);
    if (!described || !described->event_descriptor) return false;
    uint32_t number = described->field_id;
    if (tl_map_get(&layouts->described_index, number, -1) >= 0) return true;

    const Pb__MessageDescriptor *message = described->event_descriptor;
    outline event = {tl_pb_text(message->name)};
    for (size_t i = 0; i < message->n_field; i++) {
        const Pb__FieldDescriptor *field = message->field[i];
        const char *name = tl_arena_copy(ctx, scratch, tl_pb_text(field->name)).at;
        tl_field_reading reading = reading_of_type(field->type);
        if (name && reading) add_field(&event, name, field->number, reading);
    }
    tl_layout *layout = lay_out(ctx, layouts, catalog, &event);
    return layout && TL_PUSH(ctx, &layouts->described, layout) &&
           tl_map_put(ctx, &layouts->described_index, number, (int32_t)layouts->described.len - 1);
}

const tl_layout *tl_layout_find(tl_ctx *ctx, tl_layouts *layouts, tl_catalog *catalog,
                                uint32_t number) {
    if (number >= TL_KNOWN_EVENTS) {
        int32_t index = tl_map_get(&layouts->described_index, number, -1);
        return index >= 0 ? layouts->described.at[index] : NULL;
    }
    outline event;
    const ProtobufCFieldDescriptor *payload =
        protobuf_c_message_descriptor_get_field(&pb__ftrace_event__descriptor, number);
    if (!outline_known(payload, &event)) return NULL;

    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!layouts->known[number]) layouts->known[number] = lay_out(ctx, layouts, catalog, &event);
    pthread_mutex_unlock(&lock);
    return layouts->known[number];
}
