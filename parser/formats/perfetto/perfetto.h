/* The Perfetto reader: what its scan leaves for every later pass. */
#ifndef TL_FORMATS_PERFETTO_PERFETTO_H
#define TL_FORMATS_PERFETTO_PERFETTO_H

#include "parser/formats/perfetto/layouts.h"
#include "parser/packets/packets.h"

extern const tl_reader tl_perfetto_reader;

typedef struct {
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
    TL_VEC(tl_bundle) bundles;
} tl_perfetto;

#endif
