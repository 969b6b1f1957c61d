/* Reading compact_sched's arrays side by side. */
#include "parser/formats/perfetto/compact.h"

#include "parser/formats/perfetto/decode.h"
#include "protos/numbers.h"

enum { NAME_TAG = TL_BYTES_TAG(PB_CompactSched_intern_table) };

/* Protobuf allows an array to come in several pieces, packed or not. */
static tl_wire gather(tl_ctx *ctx, tl_arena *arena, tl_wire message, uint64_t number) {
    size_t room = (size_t)(message.end - message.at) + TL_SLACK, len = 0;
    uint8_t *joined = tl_arena_alloc(ctx, arena, room);
    if (!joined) return (tl_wire){0};
    tl_wire before = message;
    for (tl_wire_field field; tl_wire_next(&message, &field); before = message) {
        if (field.tag != TL_BYTES_TAG(number) && field.tag != TL_VARINT_TAG(number)) continue;
        tl_wire_varint(&before, &field.tag);
        const uint8_t *piece = field.bytes ? field.bytes : before.at;
        memcpy(joined + len, piece, message.at - piece);
        len += message.at - piece;
    }
    memset(joined + len, 0, TL_SLACK);
    return (tl_wire){joined, joined + len};
}

bool tl_compact_open(tl_ctx *ctx, tl_arena *arena, tl_wire message, tl_compact *compact) {
    *compact = (tl_compact){0};
    uint32_t scattered = 0;
    tl_wire rest = message, before = rest;
    for (tl_wire_field field; tl_wire_next(&rest, &field); before = rest) {
        uint64_t number = field.tag >> 3;
        if (field.tag == NAME_TAG) {
            if (!compact->name_count++) compact->names = before;
            for (tl_wire name; !tl_wire_done(rest) &&
                               tl_wire_take_bytes(&rest, PB_CompactSched_intern_table, &name);)
                compact->name_count++;
        } else if (number < TL_COMPACT_FIELDS) {
            if (compact->arrays[number].at || !field.bytes)
                scattered |= 1U << number;
            else
                compact->arrays[number] = tl_wire_inside(&field);
        }
    }
    for (int number = 0; scattered >> number; number++)
        if (scattered >> number & 1) compact->arrays[number] = gather(ctx, arena, message, number);
    return tl_wire_done(rest) && ctx->status == TL_OK;
}

/* A name that keeps its address lets the importers see that it is unchanged without reading it. */
static tl_field_value shared_name(tl_batch *batch, tl_wire bytes) {
    tl_str name = {(const char *)bytes.at, (size_t)(bytes.end - bytes.at)};
    if (name.len > TL_MAX_SHARED_NAME) return (tl_field_value){TL_NIL, NULL};
    tl_string_id id = tl_pool_intern(batch->ctx, batch->names, name);
    return (tl_field_value){(int64_t)name.len, tl_pool_get(batch->names, id).at};
}

/* NULL on failure. */
static const tl_field_value *list_names(tl_batch *batch, const tl_compact *c) {
    tl_field_value *names =
        tl_arena_alloc(batch->ctx, &batch->arena, c->name_count * sizeof *names);
    tl_wire rest = c->names, name;
    for (size_t i = 0; names && i < c->name_count;) {
        tl_wire_field field;
        if (tl_wire_take_bytes(&rest, PB_CompactSched_intern_table, &name))
            names[i++] = shared_name(batch, name);
        else if (!tl_wire_next(&rest, &field))
            return NULL;
        else if (field.tag == NAME_TAG)
            names[i++] = shared_name(batch, tl_wire_inside(&field));
    }
    return names;
}

/* An absent array becomes an empty one. */
static bool open_for_decoding(tl_batch *batch, tl_wire bytes, tl_compact_sched *compact) {
    tl_compact *c = &compact->message;
    if (!tl_compact_open(batch->ctx, &batch->arena, bytes, c)) return false;
    for (int i = 0; i < TL_COMPACT_FIELDS; i++)
        if (!c->arrays[i].at) c->arrays[i] = (tl_wire){bytes.end, bytes.end};
    compact->names = list_names(batch, c);
    return compact->names;
}

/* Where a compact type's values go. Those that this pass does not need go to the spare slot after
 * the event, which is faster than asking each time. */
typedef struct {
    size_t slots[TL_SWITCH_END_STATE + 1]; /* by field */
    bool has_others;                       /* some slots get none of those */
} slot_plan;

static inline slot_plan plan_slots(const tl_event_type *type, const int *fields, size_t count) {
    slot_plan plan = {0};
    int filled = 0;
    for (size_t i = 0; i < count; i++) {
        int slot = type->fields[fields[i]].slot;
        plan.slots[fields[i]] = (size_t)TL_MIN(slot, type->width);
        filled += slot < type->width;
    }
    plan.has_others = filled < type->width;
    return plan;
}

static tl_field_value integer(int64_t value) { return (tl_field_value){value, NULL}; }

/* In both loops, a bad index or arrays of unequal length end that kind's events, and give false. */
static bool decode_switches(tl_decoding *d, const tl_compact *c, const tl_field_value *names) {
    tl_wire times = c->arrays[PB_CompactSched_switch_timestamp],
            states = c->arrays[PB_CompactSched_switch_prev_state],
            pids = c->arrays[PB_CompactSched_switch_next_pid],
            prios = c->arrays[PB_CompactSched_switch_next_prio],
            comms = c->arrays[PB_CompactSched_switch_next_comm_index];
    tl_event_type *type = d->reader->layouts.compact_switch;
    static const int fields[] = {TL_SWITCH_STATE, TL_SWITCH_END_STATE, TL_SWITCH_PID,
                                 TL_SWITCH_PRIO, TL_SWITCH_COMM};
    const slot_plan plan = plan_slots(type, fields, TL_COUNT(fields));
    for (uint64_t ns = 0, delta, state, pid, prio, comm; !tl_wire_done(times);) {
        if (!tl_wire_short(&times, &delta) || !tl_wire_tiny(&states, &state) ||
            !tl_wire_short(&pids, &pid) || !tl_wire_varint(&prios, &prio) ||
            !tl_wire_varint(&comms, &comm) || comm >= c->name_count)
            return false;
        tl_event *ev = tl_decoding_event(d, type, ns += delta, 0);
        if (!ev) continue;
        if (plan.has_others) tl_event_clear(ev);
        ev->slots[plan.slots[TL_SWITCH_STATE]] = integer((int64_t)state);
        ev->slots[plan.slots[TL_SWITCH_END_STATE]] = integer(tl_decoding_state(d, state));
        ev->slots[plan.slots[TL_SWITCH_PID]] = integer((int32_t)pid);
        ev->slots[plan.slots[TL_SWITCH_PRIO]] = integer((int32_t)prio);
        ev->slots[plan.slots[TL_SWITCH_COMM]] = names[comm];
    }
    return tl_wire_done(states) && tl_wire_done(pids) && tl_wire_done(prios) && tl_wire_done(comms);
}

static bool decode_wakings(tl_decoding *d, const tl_compact *c, const tl_field_value *names) {
    tl_wire times = c->arrays[PB_CompactSched_waking_timestamp],
            pids = c->arrays[PB_CompactSched_waking_pid],
            cpus = c->arrays[PB_CompactSched_waking_target_cpu],
            prios = c->arrays[PB_CompactSched_waking_prio],
            comms = c->arrays[PB_CompactSched_waking_comm_index],
            all_flags = c->arrays[PB_CompactSched_waking_common_flags];
    tl_event_type *type = d->reader->layouts.compact_waking;
    static const int fields[] = {TL_WAKING_PID, TL_WAKING_CPU, TL_WAKING_PRIO, TL_WAKING_COMM};
    const slot_plan plan = plan_slots(type, fields, TL_COUNT(fields));
    for (uint64_t ns = 0, delta, pid, cpu, prio, comm, flags; !tl_wire_done(times);) {
        if (!tl_wire_short(&times, &delta) || !tl_wire_short(&pids, &pid) ||
            !tl_wire_varint(&cpus, &cpu) || !tl_wire_varint(&prios, &prio) ||
            !tl_wire_varint(&comms, &comm) || comm >= c->name_count)
            return false;
        if (!tl_wire_varint(&all_flags, &flags)) flags = 0; /* old recorders have none */
        tl_event *ev = tl_decoding_event(d, type, ns += delta, 0);
        if (!ev) continue;
        ev->flags = (uint8_t)flags;
        if (plan.has_others) tl_event_clear(ev);
        ev->slots[plan.slots[TL_WAKING_PID]] = integer((int32_t)pid);
        ev->slots[plan.slots[TL_WAKING_CPU]] = integer((int32_t)cpu);
        ev->slots[plan.slots[TL_WAKING_PRIO]] = integer((int32_t)prio);
        ev->slots[plan.slots[TL_WAKING_COMM]] = names[comm];
        tl_event_set_mention(ev);
    }
    return tl_wire_done(pids) && tl_wire_done(cpus) && tl_wire_done(prios) && tl_wire_done(comms);
}

void tl_decode_compact(tl_decoding *d, tl_bundle_part_kind kind, tl_wire bytes,
                       tl_compact_sched *compact) {
    bool sound = compact->names || open_for_decoding(d->batch, bytes, compact);
    if (sound && kind == TL_SWITCHES) sound = decode_switches(d, &compact->message, compact->names);
    if (sound && kind == TL_WAKINGS) sound = decode_wakings(d, &compact->message, compact->names);
    d->compact_errors += !sound;
}
