/* Converting the times of other clocks to the trace's, through snapshots that read several at once.
 * A time takes the offset of the last snapshot before it; nothing is interpolated. */
#ifndef TL_PACKETS_CLOCKS_H
#define TL_PACKETS_CLOCKS_H

#include "parser/base/limits.h"
#include "parser/base/map.h"
#include "parser/base/vec.h"

enum {
    TL_CLOCK_REALTIME = 1,
    TL_CLOCK_MONOTONIC = 3,
    TL_CLOCK_MONOTONIC_RAW = 5,
    TL_CLOCK_BOOTTIME = 6,
    TL_FIRST_PRIVATE_CLOCK = 64,
};

/* A clock's id, with its sequence's if it is private to one. */
typedef uint64_t tl_clock_key;

static inline tl_clock_key tl_clock_of(uint32_t id, uint32_t sequence) {
    bool private = id >= TL_FIRST_PRIVATE_CLOCK && id < 2 * TL_FIRST_PRIVATE_CLOCK;
    return tl_map_key(private ? sequence : 0, id);
}

typedef struct {
    tl_clock_key clock;
    uint64_t value, unit; /* nanoseconds are their product */
    bool incremental;     /* each of its timestamps adds to the one before */
} tl_clock_reading;

/* Zeros are no snapshots, with BOOTTIME as the trace's clock. */
typedef struct {
    tl_clock_key primary;
    bool settled; /* a time was converted, so `primary` stays */
    uint64_t snapshots;
    TL_VEC(struct tl_clock) clocks;
    TL_VEC(struct tl_clock_link) links;
    TL_VEC(uint64_t) series; /* each clock's last reading, by sequence and set of clocks */
    tl_map clock_index, link_index, series_index;
} tl_clocks;

enum { TL_MAX_SNAPSHOT_CLOCKS = 16, TL_MAX_CLOCK_HOPS = 4 };

/* A way to the trace's clock that uses only the snapshots read when it was found. */
typedef struct {
    int hops;
    struct {
        int32_t link;
        uint32_t snapshots;
    } hop[TL_MAX_CLOCK_HOPS];
} tl_clock_route;

void tl_clocks_free(tl_clocks *clocks);

/* Adds a snapshot that `sequence` wrote. A clock that it shows to have been set back can no longer
 * be converted from. */
bool tl_clocks_add(tl_ctx *ctx, tl_clocks *clocks, uint32_t sequence,
                   const tl_clock_reading *readings, size_t count);

/* A packet's timestamp in nanoseconds of its own clock. It advances an incremental one. */
uint64_t tl_clocks_read(tl_clocks *clocks, tl_clock_key clock, uint64_t timestamp);

/* The same for many timestamps of one clock: each is `unit` nanoseconds, and adds to `*latest` if
 * that is not NULL. It is valid until the next snapshot. */
typedef struct {
    uint64_t unit;
    uint64_t *latest;
} tl_clock_scale;

tl_clock_scale tl_clocks_scale(tl_clocks *clocks, tl_clock_key clock);

/* False if no chain of snapshots leads from that clock to the trace's. */
bool tl_clocks_route(tl_clocks *clocks, tl_clock_key from, tl_clock_route *route);

/* The result of a search, which holds until the next snapshot. Zeros are none. */
typedef struct {
    tl_clock_key from;
    uint64_t snapshots;
    bool exists;
    tl_clock_route route;
} tl_known_route;

/* The same, which searches only if `known` is out of date. `from` is not 0. */
static inline bool tl_clocks_route_again(tl_clocks *clocks, tl_clock_key from,
                                         tl_known_route *known) {
    if (TL_UNLIKELY(known->from != from || known->snapshots != clocks->snapshots)) {
        known->from = from;
        known->snapshots = clocks->snapshots;
        known->exists = tl_clocks_route(clocks, from, &known->route);
    }
    return known->exists;
}

/* Makes a route that was just found give the same times after further snapshots are added. */
void tl_clocks_keep(tl_clocks *clocks, const tl_clock_route *route);

uint64_t tl_clocks_follow(const tl_clocks *clocks, const tl_clock_route *route, uint64_t ns);

/* The trace's time, or -1 if it is negative or beyond TL_MAX_TS. */
static inline int64_t tl_clocks_convert(const tl_clocks *clocks, const tl_clock_route *route,
                                        uint64_t ns) {
    if (TL_UNLIKELY(route->hops)) ns = tl_clocks_follow(clocks, route, ns);
    return ns <= TL_MAX_TS ? (int64_t)ns : -1;
}

#endif
