/* Decoding the three kinds of segment that a bundle makes. */
#ifndef TL_FORMATS_PERFETTO_DECODE_H
#define TL_FORMATS_PERFETTO_DECODE_H

#include "parser/formats/perfetto/perfetto.h"

/* One segment under way. */
typedef struct {
    tl_perfetto *reader;
    tl_batch *batch;
    tl_bundle bundle;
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
    int64_t ts = tl_clocks_convert(&d->reader->packets.clocks, &d->bundle.route, ns);
    if (TL_UNLIKELY(ts < d->earliest)) {
        tl_decoding_leave_out(d, ts);
        return NULL;
    }
    tl_event *ev = tl_batch_event(d->batch, type, ts, d->bundle.cpu, (int32_t)tid);
    if (!ev) return NULL;
    ev->flags = (uint8_t)flags;
    if (TL_UNLIKELY(ts < d->data_start)) tl_event_set_early(ev);
    return ev;
}

/* `bytes` are a bundle's fields, from its first event to its last. */
void tl_decode_events(tl_decoding *d, tl_wire bytes);

/* `bytes` are a CompactSched. */
void tl_decode_switches(tl_decoding *d, tl_wire bytes);
void tl_decode_wakings(tl_decoding *d, tl_wire bytes);

#endif
