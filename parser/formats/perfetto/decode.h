/* Decoding the three parts of a bundle. */
#ifndef TL_FORMATS_PERFETTO_DECODE_H
#define TL_FORMATS_PERFETTO_DECODE_H

#include "parser/formats/perfetto/compact.h"
#include "parser/formats/perfetto/perfetto.h"
#include "parser/stream/task_state.h"

/* One part under way. */
typedef struct {
    tl_perfetto *reader;
    tl_batch *batch;
    tl_clock_route route; /* these two are the bundle's, kept at hand */
    int cpu;
    const tl_bundle *bundle;
    int64_t first_ts;
    int64_t earliest, data_start; /* events before the one are dropped, before the other `early` */

    /* Events that were left out. */
    int64_t leftovers, timeless, incomplete, unknown, undescribed, malformed, compact_errors;
} tl_decoding;

static inline void tl_decoding_leave_out(tl_decoding *d, int64_t ts) {
    ++*(ts < 0 ? &d->timeless : ts < d->first_ts ? &d->malformed : &d->leftovers);
}

/* Appends an event with that time of ftrace's clock. NULL if it is left out, and on failure. */
TL_WIRE_INLINE tl_event *tl_decoding_event(tl_decoding *d, tl_event_type *type, uint64_t ns,
                                           uint64_t tid, uint64_t flags) {
    int64_t ts = tl_clocks_convert(&d->reader->packets.clocks, &d->route, ns);
    if (TL_UNLIKELY(ts < d->earliest)) {
        tl_decoding_leave_out(d, ts);
        return NULL;
    }
    tl_event *ev = tl_batch_event(d->batch, type, ts, d->cpu, (int32_t)tid);
    if (!ev) return NULL;
    ev->flags = (uint8_t)flags;
    if (TL_UNLIKELY(ts < d->data_start)) tl_event_set_early(ev);
    return ev;
}

static inline uint32_t tl_decoding_state(const tl_decoding *d, uint64_t bits) {
    const tl_perfetto *reader = d->reader;
    if (bits < TL_COUNT(reader->end_states)) return reader->end_states[bits];
    return tl_state_of_bits((int64_t)bits, reader->packets.kernel);
}

/* `bytes` are a bundle's fields, from its first event to its last. */
void tl_decode_events(tl_decoding *d, tl_wire bytes);

/* A CompactSched that is being decoded. Its switches and its wakings share it. Zeros at first. */
typedef struct {
    tl_compact message;
    const tl_str *names; /* NULL until it is open */
} tl_compact_sched;

/* `bytes` are a CompactSched, and `kind` is TL_SWITCHES or TL_WAKINGS. */
void tl_decode_compact(tl_decoding *d, tl_bundle_part_kind kind, tl_wire bytes,
                       tl_compact_sched *compact);

#endif
