/* Clocks are the nodes of a graph, and two that were read together have a link each way. */
#include "parser/perfetto/clocks.h"

typedef struct tl_clock {
    uint64_t unit;
    uint64_t snapshot, latest; /* its last reading, and the last time of an incremental one */
    bool incremental, ran_backwards;
    int32_t newest_link; /* or -1 */
} tl_clock;

typedef struct {
    uint64_t from, to;
} pair;

typedef struct tl_clock_link {
    int32_t to, older_link;
    TL_VEC(pair) pairs; /* ascending, unless the clock ran backwards */
} tl_clock_link;

void tl_clocks_free(tl_clocks *clocks) {
    TL_EACH (link, &clocks->links) tl_unref(link->pairs.at);
    tl_unref(clocks->links.at);
    tl_unref(clocks->clocks.at);
    tl_map_free(&clocks->clock_index);
    tl_map_free(&clocks->link_index);
}

/* The clock's index, or -1 on failure. */
static int32_t take_reading(tl_ctx *ctx, tl_clocks *clocks, const tl_clock_reading *reading) {
    int32_t index = tl_map_get(&clocks->clock_index, reading->clock, (int32_t)clocks->clocks.len);
    if ((size_t)index == clocks->clocks.len &&
        !(TL_PUSH(ctx, &clocks->clocks, (tl_clock){.newest_link = -1}) &&
          tl_map_put(ctx, &clocks->clock_index, reading->clock, index)))
        return -1;
    tl_clock *clock = &clocks->clocks.at[index];
    clock->unit = reading->unit ? reading->unit : 1;
    clock->incremental = reading->incremental;
    clock->latest = reading->value * clock->unit;
    clock->ran_backwards |= clock->latest < clock->snapshot;
    clock->snapshot = clock->latest;
    return index;
}

static bool add_pair(tl_ctx *ctx, tl_clocks *clocks, int32_t from, int32_t to) {
    tl_clock *source = &clocks->clocks.at[from];
    uint64_t key = tl_map_key(from, to);
    int32_t index = tl_map_get(&clocks->link_index, key, (int32_t)clocks->links.len);
    if ((size_t)index == clocks->links.len) {
        if (!TL_PUSH(ctx, &clocks->links, (tl_clock_link){to, source->newest_link}) ||
            !tl_map_put(ctx, &clocks->link_index, key, index))
            return false;
        source->newest_link = index;
    }
    return TL_PUSH(ctx, &clocks->links.at[index].pairs,
                   (pair){source->snapshot, clocks->clocks.at[to].snapshot});
}

bool tl_clocks_add(tl_ctx *ctx, tl_clocks *clocks, const tl_clock_reading *readings, size_t count) {
    int32_t indexes[TL_MAX_SNAPSHOT_CLOCKS];
    for (size_t i = 0; i < count; i++)
        if ((indexes[i] = take_reading(ctx, clocks, &readings[i])) < 0) return false;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            if (indexes[i] != indexes[j] && !add_pair(ctx, clocks, indexes[i], indexes[j]))
                return false;
    return true;
}

uint64_t tl_clocks_read(tl_clocks *clocks, tl_clock_key key, uint64_t timestamp) {
    int32_t index = tl_map_get(&clocks->clock_index, key, -1);
    if (index < 0) return timestamp;
    tl_clock *clock = &clocks->clocks.at[index];
    return clock->incremental ? clock->latest += timestamp * clock->unit : timestamp * clock->unit;
}

typedef struct {
    int32_t clock;
    tl_clock_route route;
} visit;

static visit step(const tl_clocks *clocks, visit from, int32_t link) {
    from.clock = clocks->links.at[link].to;
    from.route.hop[from.route.hops].link = link;
    from.route.hop[from.route.hops++].snapshots = (uint32_t)clocks->links.at[link].pairs.len;
    return from;
}

static bool visited(const visit *visits, size_t count, int32_t clock) {
    for (size_t i = 0; i < count; i++)
        if (visits[i].clock == clock) return true;
    return false;
}

/* Breadth first, and only so far, since a shared clock may have a link to every sequence's own. */
static bool search(const tl_clocks *clocks, int32_t from, int32_t to, tl_clock_route *route) {
    enum { MOST_VISITS = 32 };
    visit visits[MOST_VISITS];
    visits[0] = (visit){from};
    for (size_t next = 0, count = 1; next < count; next++) {
        const tl_clock *clock = &clocks->clocks.at[visits[next].clock];
        if (clock->ran_backwards || visits[next].route.hops == TL_MAX_CLOCK_HOPS) continue;
        int32_t link = tl_map_get(&clocks->link_index, tl_map_key(visits[next].clock, to), -1);
        if (link >= 0) return *route = step(clocks, visits[next], link).route, true;
        for (link = clock->newest_link; link >= 0 && count < MOST_VISITS;
             link = clocks->links.at[link].older_link)
            if (!visited(visits, count, clocks->links.at[link].to))
                visits[count++] = step(clocks, visits[next], link);
    }
    return false;
}

bool tl_clocks_route(tl_clocks *clocks, tl_clock_key from, tl_clock_route *route) {
    tl_clock_key primary = clocks->primary ? clocks->primary : TL_CLOCK_BOOTTIME;
    clocks->settled = true;
    *route = (tl_clock_route){0};
    if (from == primary) return true;
    int32_t source = tl_map_get(&clocks->clock_index, from, -1);
    int32_t target = tl_map_get(&clocks->clock_index, primary, -1);
    return source >= 0 && target >= 0 && search(clocks, source, target, route);
}

uint64_t tl_clocks_follow(const tl_clocks *clocks, const tl_clock_route *route, uint64_t ns) {
    for (int i = 0; i < route->hops; i++) {
        const pair *pairs = clocks->links.at[route->hop[i].link].pairs.at;
        uint32_t low = 0, high = route->hop[i].snapshots;
        while (high - low > 1) {
            uint32_t middle = low + (high - low) / 2;
            *(pairs[middle].from <= ns ? &low : &high) = middle;
        }
        ns += pairs[low].to - pairs[low].from;
    }
    return ns;
}
