/* The Perfetto reader: what its scan leaves for every later pass. */
#ifndef TL_FORMATS_PERFETTO_PERFETTO_H
#define TL_FORMATS_PERFETTO_PERFETTO_H

#include "parser/formats/perfetto/layouts.h"
#include "parser/packets/packets.h"

extern const tl_reader tl_perfetto_reader;

/* A bundle's kinds of events, each of which has a queue for each CPU. They stand in the order in
 * which trace_processor makes its queues, which decides ties. */
typedef enum { TL_SWITCHES, TL_WAKINGS, TL_EVENTS, TL_BUNDLE_PARTS } tl_bundle_part_kind;

typedef struct {
    int64_t first_ts;
    uint32_t queue;       /* 0 if the bundle has no such part */
    uint32_t offset, len; /* within its segment */
} tl_bundle_part;

typedef struct {
    tl_bundle_part parts[TL_BUNDLE_PARTS];
    uint64_t place; /* of its packet in the file, for messages */
    tl_clock_route route;
    tl_generation generation;
    uint32_t session;
    int cpu;
} tl_bundle;

typedef struct tl_perfetto {
    const tl_input *file;
    tl_input *inflated; /* may be NULL */
    tl_catalog *catalog;
    tl_packets packets;
    tl_layouts layouts;
    _Atomic(tl_event_type *) generic_types[256]; /* the latest, by a hash of the name */
    TL_VEC(tl_bundle) bundles;
    uint32_t end_states[512]; /* by prev_state, for nearly every switch */
} tl_perfetto;

#endif
