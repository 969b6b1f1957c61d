/* What the scan of a Perfetto trace leaves for the subjects that read its packets. */
#ifndef TL_PACKETS_PACKETS_H
#define TL_PACKETS_PACKETS_H

#include "parser/import/import.h"
#include "parser/packets/clocks.h"
#include "parser/packets/namespaces.h"
#include "parser/packets/queue.h"

/* What a segment holds. Its `detail` is this, plus TL_SEGMENT_KINDS times the index of its bundle
 * or of its first run of payloads. */
typedef enum { TL_BUNDLE, TL_PACKETS, TL_SEGMENT_KINDS } tl_segment_kind;

/* The least and the greatest of some times. Zeros are none. */
typedef struct {
    bool any;
    int64_t first_ts, last_ts;
} tl_time_range;

static inline void tl_time_range_reach(tl_time_range *range, int64_t ts) {
    range->first_ts = range->any ? TL_MIN(range->first_ts, ts) : ts;
    range->last_ts = TL_MAX(range->last_ts, ts);
    range->any = true;
}

/* One recording. A file holds several if they were joined end to end. */
typedef struct {
    int64_t started;    /* earlier kernel events are leftovers, and are dropped */
    int64_t data_start; /* before this some CPU's events were overwritten, so all are `early` */
    bool keeps_leftovers, has_config;
    bool disabled; /* it has `tracing_disabled` */
    bool has_ftrace_stats, has_trace_stats;
    bool damaged;
    tl_time_range kernel_events, payloads;
    tl_generation
        descriptors; /* of its rails, GPU counters and tracks; 0 for the first recording */
} tl_session;

/* Packets that one writer wrote in one recording, with none missing between them. */
typedef struct {
    uint32_t session;
    int32_t trusted_pid;       /* the writer's, as the host numbers it; or 0 */
    int64_t first_ts, last_ts; /* of its payloads; the latter is -1 without any */
    bool ends_in_drop;         /* the packets after it were lost */
} tl_stretch;

typedef struct {
    uint32_t khz;
    int cpu;
    bool leads; /* its CPU is the first of a cluster */
} tl_listed_frequency;

typedef struct {
    tl_clocks clocks;
    tl_interned interned;
    TL_VEC(tl_session) sessions;
    TL_VEC(tl_stretch) stretches;
    tl_payload_queue queues[2]; /* by whether their payloads are aside */
    tl_namespaces namespaces;

    /* Of the machine. */
    bool knows_boot; /* `from_boot` leads from BOOTTIME to the trace's clock */
    tl_clock_route from_boot;
    int kernel;
    int64_t page_size, ticks_per_second;
    TL_VEC(tl_listed_frequency) frequencies; /* every CPU's, end to end */
} tl_packets;

#endif
