/* Reading compact_sched's arrays side by side. */
#include "parser/formats/perfetto/compact.h"

#include "parser/formats/perfetto/decode.h"
#include "parser/stream/task_state.h"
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

/* Returns the names; NULL on failure. An absent array becomes an empty one. */
static const tl_str *open_for_decoding(tl_decoding *d, tl_wire bytes, tl_compact *c) {
    tl_batch *batch = d->batch;
    if (!tl_compact_open(batch->ctx, &batch->arena, bytes, c)) {
        d->compact_errors++;
        return NULL;
    }
    for (int i = 0; i < TL_COMPACT_FIELDS; i++)
        if (!c->arrays[i].at) c->arrays[i] = (tl_wire){bytes.end, bytes.end};
    tl_str *names = tl_arena_alloc(batch->ctx, &batch->arena, c->name_count * sizeof *names);
    tl_wire_field field;
    for (size_t i = 0; names && i < c->name_count && tl_wire_next(&c->names, &field);)
        if (field.tag == NAME_TAG)
            names[i++] = field.value <= TL_MAX_SHARED_NAME ? tl_wire_text(&field) : (tl_str){0};
    return names;
}

/* In both loops, a bad index or arrays of unequal length end that kind's events. */
void tl_decode_switches(tl_decoding *d, tl_wire bytes) {
    tl_compact c;
    const tl_str *names = open_for_decoding(d, bytes, &c);
    if (!names) return;
    tl_wire times = c.arrays[PB_CompactSched_switch_timestamp],
            states = c.arrays[PB_CompactSched_switch_prev_state],
            pids = c.arrays[PB_CompactSched_switch_next_pid],
            prios = c.arrays[PB_CompactSched_switch_next_prio],
            comms = c.arrays[PB_CompactSched_switch_next_comm_index];
    tl_event_type *type = d->reader->layouts.compact_switch;
    const int state_slot = type->fields[TL_SWITCH_STATE].slot,
              end_state_slot = type->fields[TL_SWITCH_END_STATE].slot,
              pid_slot = type->fields[TL_SWITCH_PID].slot,
              prio_slot = type->fields[TL_SWITCH_PRIO].slot,
              comm_slot = type->fields[TL_SWITCH_COMM].slot;
    bool sound = true;
    for (uint64_t ns = 0, delta, state, pid, prio, comm; !tl_wire_done(times);) {
        sound = tl_wire_short(&times, &delta) && tl_wire_varint(&states, &state) &&
                tl_wire_short(&pids, &pid) && tl_wire_varint(&prios, &prio) &&
                tl_wire_varint(&comms, &comm) && comm < c.name_count;
        if (!sound) break;
        tl_event *ev = tl_decoding_event(d, type, ns += delta, 0, 0);
        if (!ev) continue;
        tl_event_set_int(ev, state_slot, (int64_t)state);
        tl_event_set_int(ev, end_state_slot,
                         tl_state_of_bits((int64_t)state, d->reader->packets.kernel));
        tl_event_set_int(ev, pid_slot, (int32_t)pid);
        tl_event_set_int(ev, prio_slot, (int32_t)prio);
        tl_event_set_str(ev, comm_slot, names[comm]);
    }
    d->compact_errors += !(sound && tl_wire_done(states) && tl_wire_done(pids) &&
                           tl_wire_done(prios) && tl_wire_done(comms));
}

void tl_decode_wakings(tl_decoding *d, tl_wire bytes) {
    tl_compact c;
    const tl_str *names = open_for_decoding(d, bytes, &c);
    if (!names) return;
    tl_wire times = c.arrays[PB_CompactSched_waking_timestamp],
            pids = c.arrays[PB_CompactSched_waking_pid],
            cpus = c.arrays[PB_CompactSched_waking_target_cpu],
            prios = c.arrays[PB_CompactSched_waking_prio],
            comms = c.arrays[PB_CompactSched_waking_comm_index],
            all_flags = c.arrays[PB_CompactSched_waking_common_flags];
    tl_event_type *type = d->reader->layouts.compact_waking;
    const int pid_slot = type->fields[TL_WAKING_PID].slot,
              cpu_slot = type->fields[TL_WAKING_CPU].slot,
              prio_slot = type->fields[TL_WAKING_PRIO].slot,
              comm_slot = type->fields[TL_WAKING_COMM].slot;
    bool sound = true;
    for (uint64_t ns = 0, delta, pid, cpu, prio, comm, flags; !tl_wire_done(times);) {
        sound = tl_wire_short(&times, &delta) && tl_wire_short(&pids, &pid) &&
                tl_wire_varint(&cpus, &cpu) && tl_wire_varint(&prios, &prio) &&
                tl_wire_varint(&comms, &comm) && comm < c.name_count;
        if (!sound) break;
        if (!tl_wire_varint(&all_flags, &flags)) flags = 0; /* old recorders have none */
        tl_event *ev = tl_decoding_event(d, type, ns += delta, 0, flags);
        if (!ev) continue;
        tl_event_set_int(ev, pid_slot, (int32_t)pid);
        tl_event_set_int(ev, cpu_slot, (int32_t)cpu);
        tl_event_set_int(ev, prio_slot, (int32_t)prio);
        tl_event_set_str(ev, comm_slot, names[comm]);
    }
    d->compact_errors += !(sound && tl_wire_done(pids) && tl_wire_done(cpus) &&
                           tl_wire_done(prios) && tl_wire_done(comms));
}
