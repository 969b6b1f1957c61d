/* A stretch has a few dozen sorted runs and some thousand events. A radix sort of their times takes
 * the same time however the runs interleave. It is stable, so laying the runs out by queue and
 * segment settles the ties. */
#include "parser/stream/merge.h"

#include <stdlib.h>

enum {
    KEY_BITS = 32,  /* of a time, in one key; a longer stretch is sorted in two rounds */
    DIGIT_BITS = 11 /* at most; the counts of a digit then fit the first-level cache */
};

void tl_merge_free(tl_merge *merge) {
    tl_unref(merge->events.at);
    tl_unref(merge->runs.at);
    tl_unref(merge->unsorted.at);
    tl_unref(merge->queues.at);
    tl_unref(merge->keys.at);
    tl_unref(merge->spare_keys.at);
}

static int by_queue_and_segment(const void *left, const void *right) {
    const tl_segment *a = (*(const tl_run *const *)left)->batch->segment;
    const tl_segment *b = (*(const tl_run *const *)right)->batch->segment;
    if (a->queue != b->queue) return a->queue < b->queue ? -1 : 1;
    return a < b ? -1 : 1;
}

/* Lists the runs in the order of a tie, and makes room for their events. */
static bool take_runs(tl_ctx *ctx, tl_merge *merge, const tl_run *runs) {
    size_t most = 0;
    merge->runs.len = 0;
    for (const tl_run *run = runs; run; run = run->next) {
        if (!TL_PUSH(ctx, &merge->runs, run)) return false;
        most += (size_t)(run->end - run->begin) / tl_event_size(0);
    }
    if (most > UINT32_MAX) return tl_fail(ctx, TL_NO_MEMORY, "too many events overlap in time");
    if (runs) qsort(merge->runs.at, merge->runs.len, sizeof(tl_run *), by_queue_and_segment);
    return TL_RESERVE(ctx, &merge->events, most) && TL_RESERVE(ctx, &merge->unsorted, most) &&
           TL_RESERVE(ctx, &merge->queues, most) && TL_RESERVE(ctx, &merge->keys, most) &&
           TL_RESERVE(ctx, &merge->spare_keys, most);
}

static int64_t earliest_ts(const tl_merge *merge) {
    int64_t earliest = INT64_MAX;
    TL_EACH (run, &merge->runs) earliest = TL_MIN(earliest, tl_event_at((*run)->begin)->ts);
    return earliest;
}

/* Lists the events, with keys for the low bits of their time since `origin`. Returns every bit that
 * is set in any of those times. */
static uint64_t gather(tl_merge *merge, int64_t origin) {
    const tl_event **unsorted = merge->unsorted.at;
    uint32_t *queues = merge->queues.at;
    uint64_t *keys = merge->keys.at;
    uint64_t bits = 0, count = 0;
    TL_EACH (run, &merge->runs) {
        uint32_t queue = (*run)->batch->segment->queue;
        for (const char *at = (*run)->begin, *end = (*run)->end; at < end; count++) {
            uint64_t since = (uint64_t)(tl_event_at(at)->ts - origin);
            bits |= since;
            keys[count] = since << KEY_BITS | count;
            unsorted[count] = tl_event_at(at);
            queues[count] = queue;
            __builtin_prefetch(at + 512); /* each event's place depends on the one before */
            at = tl_event_after(at);
        }
    }
    merge->keys.len = count;
    return bits;
}

/* Turns each digit's count into the place of its first key. */
static void accumulate(uint32_t *counts, size_t digits) {
    uint32_t before = 0;
    for (size_t digit = 0; digit < digits; digit++) {
        uint32_t count = counts[digit];
        counts[digit] = before;
        before += count;
    }
}

/* Sorts the keys, stably, by the lowest `bits` bits of their time, in three passes. */
static void sort_keys(tl_merge *merge, int bits) {
    enum { PASSES = 3 };
    const int width = (bits + PASSES - 1) / PASSES;
    const uint64_t mask = (UINT64_C(1) << width) - 1;
    const size_t count = merge->keys.len;
    uint64_t *from = merge->keys.at, *to = merge->spare_keys.at;

    uint32_t places[PASSES][1 << DIGIT_BITS];
    for (int pass = 0; pass < PASSES; pass++) memset(places[pass], 0, sizeof(uint32_t) << width);
    for (size_t i = 0; i < count; i++) {
        uint64_t time = from[i] >> KEY_BITS;
        places[0][time & mask]++;
        places[1][time >> width & mask]++;
        places[2][time >> 2 * width]++;
    }
    for (int pass = 0; pass < PASSES; pass++) {
        const int shift = KEY_BITS + pass * width;
        uint32_t *place = places[pass];
        accumulate(place, mask + 1);
        for (size_t i = 0; i < count; i++) to[place[from[i] >> shift & mask]++] = from[i];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    /* Both always have the same room. */
    merge->keys.at = from;
    merge->spare_keys.at = to;
}

static uint32_t place_of(uint64_t key) { return (uint32_t)key; }

/* Replaces the part of the time in each key by the bits from `shift` on. */
static void renew_keys(tl_merge *merge, int64_t origin, int shift) {
    TL_EACH (key, &merge->keys) {
        uint64_t since = (uint64_t)(merge->unsorted.at[place_of(*key)]->ts - origin);
        *key = since >> shift << KEY_BITS | place_of(*key);
    }
}

bool tl_merge_sort(tl_ctx *ctx, tl_merge *merge, const tl_run *runs) {
    if (!take_runs(ctx, merge, runs)) return false;
    int64_t origin = earliest_ts(merge);
    int bits = 64 - __builtin_clzll(gather(merge, origin) | 1);
    if (merge->runs.len < 2) return true;
    sort_keys(merge, TL_MIN(bits, KEY_BITS));
    if (bits > KEY_BITS) {
        renew_keys(merge, origin, KEY_BITS);
        sort_keys(merge, bits - KEY_BITS);
        renew_keys(merge, origin, 0);
    }
    return true;
}

static uint32_t queue_at(const tl_merge *merge, size_t at) {
    return merge->queues.at[place_of(merge->keys.at[at])];
}

static const tl_event *event_at(const tl_merge *merge, size_t at) {
    return merge->unsorted.at[place_of(merge->keys.at[at])];
}

/* Moves the events of `last_queue` to the front of the tie in [begin, end). Returns the queue of
 * the last one then that is not aside. */
static uint32_t order_tie(tl_merge *merge, size_t begin, size_t end, uint32_t last_queue) {
    const tl_event **out = merge->events.at + begin;
    uint32_t latest = last_queue;
    for (size_t at = begin; at < end; at++)
        if (queue_at(merge, at) == last_queue) *out++ = event_at(merge, at);
    for (size_t at = begin; at < end; at++) {
        uint32_t queue = queue_at(merge, at);
        if (queue == last_queue) continue;
        *out++ = event_at(merge, at);
        if (queue != TL_QUEUE_ASIDE) latest = queue;
    }
    return latest;
}

/* The queue of the last event in [begin, end) that is not aside, or else `before`. */
static uint32_t last_queue_in(const tl_merge *merge, size_t begin, size_t end, uint32_t before) {
    for (size_t at = end; at > begin; at--)
        if (queue_at(merge, at - 1) != TL_QUEUE_ASIDE) return queue_at(merge, at - 1);
    return before;
}

bool tl_merge_finish(tl_merge *merge, bool sticky, uint32_t last_queue) {
    const size_t count = merge->keys.len;
    const uint64_t *keys = merge->keys.at;
    const tl_event **unsorted = merge->unsorted.at, **events = merge->events.at;
    size_t settled = 0; /* `last_queue` is that of the event before this one */
    for (size_t at = 0; at < count; at++) {
        events[at] = unsorted[place_of(keys[at])];
        bool may_tie = at + 1 < count && (keys[at] ^ keys[at + 1]) >> KEY_BITS == 0;
        if (!TL_UNLIKELY(may_tie && sticky)) continue;

        size_t end = at + 1;
        while (end < count && event_at(merge, end)->ts == events[at]->ts) end++;
        last_queue = last_queue_in(merge, settled, at, last_queue);
        if (last_queue == TL_QUEUE_UNKNOWN) return false;
        last_queue = order_tie(merge, at, end, last_queue);
        settled = end;
        at = end - 1;
    }
    merge->events.len = count;
    merge->last_queue = last_queue_in(merge, settled, count, last_queue);
    return true;
}
