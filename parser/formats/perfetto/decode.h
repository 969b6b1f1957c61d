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
    int cpu;
    const tl_bundle *bundle;
    int64_t first_ts;
    int64_t earliest, data_start; /* events before the one are dropped, before the other `early` */
    uint64_t plain_from, plain_span; /* the times that need none of that, and no conversion */

    /* Events that were left out. */
    int64_t leftovers, timeless, incomplete, unknown, undescribed, malformed, compact_errors;
} tl_decoding;

tl_decoding tl_decoding_of(tl_perfetto *reader, const tl_bundle *bundle, const tl_bundle_part *part,
                           tl_batch *batch);

/* Adds records that count the events which were left out. */
void tl_decoding_report(const tl_decoding *d);

/* As tl_decoding_event, for any time. */
tl_event *tl_decoding_any_event(tl_decoding *d, tl_event_type *type, uint64_t ns, uint64_t tid);

/* Appends an event with that time of ftrace's clock, and slots that are not initialised. NULL if it
 * is left out, and on failure. */
TL_INLINE tl_event *tl_decoding_event(tl_decoding *d, tl_event_type *type, uint64_t ns,
                                      uint64_t tid) {
    if (TL_UNLIKELY(ns - d->plain_from >= d->plain_span))
        return tl_decoding_any_event(d, type, ns, tid);
    return tl_batch_bare_event(d->batch, type, (int64_t)ns, d->cpu, (int32_t)tid);
}

static inline uint32_t tl_decoding_state(const tl_decoding *d, uint64_t bits) {
    const tl_perfetto *reader = d->reader;
    if (bits < TL_COUNT(reader->end_states)) return reader->end_states[bits];
    return tl_state_of_bits((int64_t)bits, reader->packets.kernel);
}

/* `bytes` are a bundle's fields, from its first event to its last. */
void tl_decode_events(tl_decoding *d, tl_wire bytes);

/* An event in the old style, which spells out its name and those of its fields. False if it is
 * malformed. */
bool tl_decode_generic(tl_decoding *d, uint64_t ns, uint64_t tid, uint64_t flags, tl_wire payload);

/* A CompactSched that is being decoded. Its switches and its wakings share it. Zeros at first. */
typedef struct {
    tl_compact message;
    const tl_field_value *names; /* NULL until it is open */
} tl_compact_sched;

/* `bytes` are a CompactSched, and `kind` is TL_SWITCHES or TL_WAKINGS. */
void tl_decode_compact(tl_decoding *d, tl_bundle_part_kind kind, tl_wire bytes,
                       tl_compact_sched *compact);

#endif
