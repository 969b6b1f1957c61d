/* Decoding the three kinds of segment that a bundle makes. */
#ifndef TL_PERFETTO_DECODE_H
#define TL_PERFETTO_DECODE_H

#include "parser/perfetto/perfetto.h"

/* One segment under way. */
typedef struct {
    tl_perfetto *reader;
    tl_batch *batch;
    const tl_bundle *bundle;
    int64_t first_ts;
    int64_t earliest, data_start; /* events before the one are dropped, before the other `early` */

    /* Events that were left out. */
    int64_t leftovers, timeless, incomplete, unknown, undescribed, malformed, compact_errors;
} tl_decoding;

/* An event's time, or -1 if it is to be left out. */
static inline int64_t tl_decoding_time(tl_decoding *d, uint64_t ns) {
    int64_t ts = tl_clocks_convert(&d->reader->clocks, &d->bundle->route, ns);
    if (ts >= d->earliest) return ts;
    ++*(ts < 0 ? &d->timeless : ts < d->first_ts ? &d->malformed : &d->leftovers);
    return -1;
}

static inline tl_event *tl_decoding_event(tl_decoding *d, tl_event_type *type, int64_t ts,
                                          int32_t tid) {
    tl_event *ev = tl_batch_event(d->batch, type, ts, d->bundle->cpu, tid);
    if (ev && TL_UNLIKELY(ts < d->data_start)) ev->early = true;
    return ev;
}

/* `bytes` are a bundle's fields, from its first event to its last. */
void tl_decode_events(tl_decoding *d, tl_wire bytes);

/* `bytes` are a CompactSched. */
void tl_decode_switches(tl_decoding *d, tl_wire bytes);
void tl_decode_wakings(tl_decoding *d, tl_wire bytes);

#endif
