/* What a bundle holds and which times it spans, found without decoding its events. */
#ifndef TL_FORMATS_PERFETTO_SURVEY_H
#define TL_FORMATS_PERFETTO_SURVEY_H

#include "parser/formats/perfetto/perfetto.h"

/* The bytes and times of one kind of events. */
typedef struct {
    tl_wire bytes;
    int64_t first_ts, last_ts; /* the latter is -1 without events */
    uint64_t last_ns;
} tl_surveyed_part;

typedef struct {
    tl_surveyed_part parts[TL_BUNDLE_PARTS];
    uint64_t cpu, clock, ftrace_ns, boot_ns, previous_ns, errors;
    bool has_cpu, lost_events, names_previous, names_written, has_descriptors, unparsed_pages;
    bool has_waking; /* it is only certain to be set if that was sought */
} tl_survey;

typedef struct {
    tl_ctx *ctx;
    tl_arena *scratch;
    bool seeks_waking;
    const tl_clocks *clocks; /* read only if the route has hops */
    tl_clock_route route;
} tl_surveyor;

/* The one harmless error in parsing the kernel's pages: some kernels pad a page so. */
enum { TL_ZERO_DATA_LENGTH = 12 };

/* False if the bundle is malformed, and on failure. */
bool tl_survey_bundle(const tl_surveyor *by, tl_wire bundle, tl_survey *s);

#endif
