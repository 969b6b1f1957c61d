/* Clocks are the nodes of a graph, and two that were read together have a link each way. */
#include "parser/packets/clocks.h"

#include <string.h>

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
    TL_VEC(pair) pairs; /* ascending by `from` */
    uint32_t pinned;    /* so many of them are in a route that was kept, and cannot move */
} tl_clock_link;

void tl_clocks_free(tl_clocks *clocks) {
    TL_EACH (link, &clocks->links) tl_unref(link->pairs.at);
    tl_unref(clocks->links.at);
    tl_unref(clocks->clocks.at);
    tl_map_free(&clocks->clock_index);
    tl_map_free(&clocks->link_index);
    tl_map_free(&clocks->series_index);
    tl_unref(clocks->series.at);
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
    clock->snapshot = clock->latest;
    return index;
}

/* Where a pair belongs in a link; -1 if that would move pinned pairs, or too many. */
static ptrdiff_t place_of(const tl_clock_link *link, pair added) {
    enum { MOST_MOVED = 256 };
    size_t at = link->pairs.len;
    while (at > 0 && link->pairs.at[at - 1].from > added.from) {
        if (at <= link->pinned || link->pairs.len - at == MOST_MOVED) return -1;
        at--;
    }
    return (ptrdiff_t)at;
}

/* A pair that has no place in the link between its clocks starts a new one. */
static bool add_pair(tl_ctx *ctx, tl_clocks *clocks, int32_t from, int32_t to) {
    tl_clock *source = &clocks->clocks.at[from];
    pair added = {source->snapshot, clocks->clocks.at[to].snapshot};
    uint64_t key = tl_map_key(from, to);
    int32_t index = tl_map_get(&clocks->link_index, key, -1);
    ptrdiff_t at = index < 0 ? -1 : place_of(&clocks->links.at[index], added);
    if (at < 0) {
        index = (int32_t)clocks->links.len;
        if (!TL_PUSH(ctx, &clocks->links, (tl_clock_link){to, source->newest_link}) ||
            !tl_map_put(ctx, &clocks->link_index, key, index))
            return false;
        source->newest_link = index;
        at = 0;
    }
    tl_clock_link *link = &clocks->links.at[index];
    if (!TL_PUSH(ctx, &link->pairs, added)) return false;
    pair *slot = &link->pairs.at[at];
    memmove(slot + 1, slot, (link->pairs.len - 1 - at) * sizeof *slot);
    *slot = added;
    return true;
}

/* A number that stands for a sequence and a set of clocks, in any order. */
static uint64_t series_of(uint32_t sequence, const int32_t *indexes, size_t count) {
    uint64_t sum = (uint64_t)sequence << 32;
    for (size_t i = 0; i < count; i++) {
        uint64_t mixed = ((uint64_t)indexes[i] + 1) * UINT64_C(0x9E3779B97F4A7C15);
        sum += (mixed ^ mixed >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    }
    return sum;
}

/* Writers' snapshots reach the file in any order, so each is compared only with the last one of its
 * own series. If no clock advanced since, it is just older, as when recordings were joined. */
static bool find_reversals(tl_ctx *ctx, tl_clocks *clocks, uint64_t series, const int32_t *indexes,
                           size_t count) {
    bool fell[TL_MAX_SNAPSHOT_CLOCKS], any_advanced = false;
    for (size_t i = 0; i < count; i++) {
        uint64_t now = clocks->clocks.at[indexes[i]].snapshot;
        uint64_t key = series + (uint64_t)indexes[i];
        int32_t last = tl_map_get(&clocks->series_index, key, (int32_t)clocks->series.len);
        if ((size_t)last == clocks->series.len &&
            !(TL_PUSH(ctx, &clocks->series, now) &&
              tl_map_put(ctx, &clocks->series_index, key, last)))
            return false;
        fell[i] = now < clocks->series.at[last];
        any_advanced |= now > clocks->series.at[last];
        clocks->series.at[last] = now;
    }
    for (size_t i = 0; i < count; i++)
        if (fell[i] && any_advanced) clocks->clocks.at[indexes[i]].ran_backwards = true;
    return true;
}

bool tl_clocks_add(tl_ctx *ctx, tl_clocks *clocks, uint32_t sequence,
                   const tl_clock_reading *readings, size_t count) {
    int32_t indexes[TL_MAX_SNAPSHOT_CLOCKS];
    clocks->snapshots++;
    for (size_t i = 0; i < count; i++)
        if ((indexes[i] = take_reading(ctx, clocks, &readings[i])) < 0) return false;
    if (!find_reversals(ctx, clocks, series_of(sequence, indexes, count), indexes, count))
        return false;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            if (indexes[i] != indexes[j] && !add_pair(ctx, clocks, indexes[i], indexes[j]))
                return false;
    return true;
}

tl_clock_scale tl_clocks_scale(tl_clocks *clocks, tl_clock_key key) {
    int32_t index = tl_map_get(&clocks->clock_index, key, -1);
    if (index < 0) return (tl_clock_scale){1};
    tl_clock *clock = &clocks->clocks.at[index];
    return (tl_clock_scale){clock->unit, clock->incremental ? &clock->latest : NULL};
}

uint64_t tl_clocks_read(tl_clocks *clocks, tl_clock_key key, uint64_t timestamp) {
    tl_clock_scale scale = tl_clocks_scale(clocks, key);
    if (!scale.latest) return timestamp * scale.unit;
    *scale.latest += timestamp * scale.unit;
    return *scale.latest;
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
        if (link >= 0) {
            *route = step(clocks, visits[next], link).route;
            return true;
        }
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

void tl_clocks_keep(tl_clocks *clocks, const tl_clock_route *route) {
    for (int i = 0; i < route->hops; i++)
        clocks->links.at[route->hop[i].link].pinned = route->hop[i].snapshots;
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
