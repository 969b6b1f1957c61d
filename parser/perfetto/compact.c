/* Reading compact_sched's arrays side by side. */
#include "parser/perfetto/compact.h"

#include "parser/perfetto/decode.h"
#include "parser/stream/task_state.h"
#include "protos/numbers.h"

bool tl_compact_open(tl_compact *compact, tl_wire message) {
    *compact = (tl_compact){0};
    tl_wire before = message;
    for (tl_wire_field field; tl_wire_next(&message, &field); before = message) {
        if (field.tag >> 3 >= TL_COMPACT_FIELDS) continue;
        tl_packed *array = &compact->arrays[field.tag >> 3];
        if (array->pieces_left++) continue;
        array->rest = before;
        array->number = (uint32_t)(field.tag >> 3);
    }
    return tl_wire_done(message);
}

bool tl_packed_refill(tl_packed *array) {
    tl_wire before = array->rest;
    for (tl_wire_field field; array->pieces_left && tl_wire_next(&array->rest, &field);
         before = array->rest) {
        if (field.tag >> 3 != array->number) continue;
        array->pieces_left--;
        if (field.bytes) array->piece = tl_wire_inside(&field);
        if (field.tag == TL_VARINT_TAG(array->number) && tl_wire_varint(&before, &field.tag))
            array->piece = (tl_wire){before.at, array->rest.at};
        if (!tl_wire_done(array->piece)) return true;
    }
    return false;
}

typedef struct {
    tl_str *at;
    uint64_t len;
} names;

static names read_names(tl_batch *batch, tl_packed table) {
    names list = {tl_arena_alloc(batch->ctx, &batch->arena, table.pieces_left * sizeof(tl_str))};
    tl_wire_field field;
    while (list.at && list.len < table.pieces_left && tl_wire_next(&table.rest, &field))
        if (field.tag == TL_BYTES_TAG(table.number)) list.at[list.len++] = tl_wire_text(&field);
    return list;
}

/* Arrays of unequal length end that kind's events. A recorder never writes them. */
static void expect_end(tl_decoding *d, tl_compact *compact, const int *numbers, size_t count) {
    bool even = true;
    for (size_t i = 0; i < count; i++) even &= !tl_packed_has_more(&compact->arrays[numbers[i]]);
    d->compact_errors += !even;
}

void tl_decode_switches(tl_decoding *d, tl_wire bytes) {
    enum {
        TIME = PB_CompactSched_switch_timestamp,
        STATE = PB_CompactSched_switch_prev_state,
        PID = PB_CompactSched_switch_next_pid,
        PRIO = PB_CompactSched_switch_next_prio,
        COMM = PB_CompactSched_switch_next_comm_index,
    };
    tl_compact c;
    tl_compact_open(&c, bytes);
    names comms = read_names(d->batch, c.arrays[PB_CompactSched_intern_table]);
    tl_event_type *type = d->reader->layouts.compact_switch;
    const tl_event_field *fields = type->fields;
    for (uint64_t ns = 0, delta, state, pid, prio, comm;
         tl_packed_number(&c.arrays[TIME], &delta);) {
        if (!tl_packed_next(&c.arrays[STATE], &state) || !tl_packed_number(&c.arrays[PID], &pid) ||
            !tl_packed_next(&c.arrays[PRIO], &prio) || !tl_packed_next(&c.arrays[COMM], &comm) ||
            comm >= comms.len) {
            d->compact_errors++;
            return;
        }
        int64_t ts = tl_decoding_time(d, ns += delta);
        tl_event *ev = ts >= 0 ? tl_decoding_event(d, type, ts, 0) : NULL;
        if (!ev) continue;
        tl_event_set_int(ev, fields[TL_SWITCH_STATE].slot, (int64_t)state);
        tl_event_set_int(ev, fields[TL_SWITCH_END_STATE].slot,
                         tl_state_of_bits((int64_t)state, d->reader->kernel));
        tl_event_set_int(ev, fields[TL_SWITCH_PID].slot, (int32_t)pid);
        tl_event_set_int(ev, fields[TL_SWITCH_PRIO].slot, (int32_t)prio);
        tl_event_set_str(ev, fields[TL_SWITCH_COMM].slot, comms.at[comm]);
    }
    expect_end(d, &c, (const int[]){TIME, STATE, PID, PRIO, COMM}, 5);
}

void tl_decode_wakings(tl_decoding *d, tl_wire bytes) {
    enum {
        TIME = PB_CompactSched_waking_timestamp,
        PID = PB_CompactSched_waking_pid,
        CPU = PB_CompactSched_waking_target_cpu,
        PRIO = PB_CompactSched_waking_prio,
        COMM = PB_CompactSched_waking_comm_index,
        FLAGS = PB_CompactSched_waking_common_flags, /* old recorders have none */
    };
    tl_compact c;
    tl_compact_open(&c, bytes);
    names comms = read_names(d->batch, c.arrays[PB_CompactSched_intern_table]);
    tl_event_type *type = d->reader->layouts.compact_waking;
    const tl_event_field *fields = type->fields;
    for (uint64_t ns = 0, delta, pid, cpu, prio, comm, flags;
         tl_packed_number(&c.arrays[TIME], &delta);) {
        if (!tl_packed_number(&c.arrays[PID], &pid) || !tl_packed_next(&c.arrays[CPU], &cpu) ||
            !tl_packed_next(&c.arrays[PRIO], &prio) || !tl_packed_next(&c.arrays[COMM], &comm) ||
            comm >= comms.len) {
            d->compact_errors++;
            return;
        }
        if (!tl_packed_next(&c.arrays[FLAGS], &flags)) flags = 0;
        int64_t ts = tl_decoding_time(d, ns += delta);
        tl_event *ev = ts >= 0 ? tl_decoding_event(d, type, ts, 0) : NULL;
        if (!ev) continue;
        ev->flags = (uint8_t)flags;
        tl_event_set_int(ev, fields[TL_WAKING_PID].slot, (int32_t)pid);
        tl_event_set_int(ev, fields[TL_WAKING_CPU].slot, (int32_t)cpu);
        tl_event_set_int(ev, fields[TL_WAKING_PRIO].slot, (int32_t)prio);
        tl_event_set_str(ev, fields[TL_WAKING_COMM].slot, comms.at[comm]);
    }
    expect_end(d, &c, (const int[]){TIME, PID, CPU, PRIO, COMM}, 5);
}
